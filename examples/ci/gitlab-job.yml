# .gitlab-job.yml: what every generated job extends, and what follows them.
.gpubuild:
  variables:
    # ccache and the scheduler's history both live here.
    XDG_CACHE_HOME: $CI_PROJECT_DIR/.cache
    CCACHE_DIR: $CI_PROJECT_DIR/.cache/ccache
  cache:
    key: gpubuild-$CI_JOB_NAME_SLUG
    paths: [.cache]
    when: always
  artifacts:
    paths: [build/release/*.deb, build/release/SHA256SUMS, build/release/manifest.json]

# Merged with the generated job of this name.
fat:
  artifacts:
    paths: [build]
    exclude: ['build/**/*.o']

# This runner needs no compiler, but its CI_PROJECT_DIR must be the builders'.
test:
  stage: test
  needs: [fat]
  tags: [gpu]
  script:
    - gpubuild test --tests-per-gpu 1
  artifacts:
    when: always
    reports:
      junit: build/release/test-results.xml
