# .gitlab-ci.yml: a child pipeline with one job for each GPU family, the fat package, and its tests. The
# runners have gpubuild, ccache and the GPU toolchain. Set GPUBUILD_REMOTE_CACHE as a masked variable.
stages: [plan, build]

# Only a merge request's pipeline has labels, and GitLab makes none without a rule for it.
workflow:
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
    - if: $CI_PIPELINE_SOURCE == "push" && $CI_COMMIT_BRANCH && $CI_OPEN_MERGE_REQUESTS
      when: never
    - if: $CI_COMMIT_BRANCH || $CI_COMMIT_TAG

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
