# .gitlab-job.yml: what every generated job extends, and what follows them.

# Without a rule, a child pipeline has no jobs under a merge request.
workflow:
  rules:
    - if: $CI_PIPELINE_SOURCE == "parent_pipeline"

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
  after_script:
    # The tests need no command line or download script, which may hold a secret.
    - tar --exclude='*.o' --exclude='*.deb' --exclude=CMakeFiles --exclude=CMakeCache.txt --exclude=.cmake --exclude=build.ninja --exclude=compile_commands.json --exclude=.git --exclude='*-subbuild' --exclude='*-stamp' --exclude='*-prefix/tmp' --exclude=aside -cf tree.tar build
  artifacts:
    paths: [build/release/*.deb, build/release/SHA256SUMS, build/release/manifest.json, tree.tar]

# This runner needs no compiler, but its CI_PROJECT_DIR must be the builders'.
test:
  stage: test
  needs: [fat]
  tags: [gpu]
  script:
    - tar -xf tree.tar
    - gpubuild test --tests-per-gpu 1
  artifacts:
    when: always
    reports:
      junit: build/release/test-results.xml
