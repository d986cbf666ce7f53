# .gitlab-ci.yml: a child pipeline with one job for each GPU family, the fat package, and its tests. The
# runners have gpubuild, ccache and the GPU toolchain. Set GPUBUILD_REMOTE_CACHE as a masked variable.
stages: [plan, build]

plan:
  stage: plan
  script:
    - >-
      gpubuild matrix -a 'gfx90a,gfx942,gfx110X' -c --ninja --portable-paths --package
      --ci_labels="$CI_MERGE_REQUEST_LABELS" --split family --fat --format gitlab --output jobs.yml
  artifacts:
    paths: [jobs.yml]

build:
  stage: build
  trigger:
    strategy: depend
    include:
      - local: .gitlab-job.yml
      - artifact: jobs.yml
        job: plan
