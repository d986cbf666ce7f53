# .gitlab-job.yml: what every generated job extends.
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
