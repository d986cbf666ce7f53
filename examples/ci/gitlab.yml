# .gitlab-ci.yml: a child pipeline with one job for each GPU family. The runners have gpubuild, ccache
# and the GPU toolchain.
stages: [plan, build]

plan:
  stage: plan
  script:
    - >-
      gpubuild matrix -a 'gfx90a,gfx942,gfx110X' -c --ninja --package
      --ci_labels="$CI_MERGE_REQUEST_LABELS" --split family --format gitlab --output jobs.yml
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
