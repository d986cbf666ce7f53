# .github/workflows/build.yml: one job for each GPU family, then the fat package from their cached
# parts, then its tests. The build runners have gpubuild, ccache and the GPU toolchain. The test runner
# has gpubuild, CTest and GPUs, and its workspace is at the same path.
name: build
on:
  push:
  pull_request:
    types: [opened, synchronize, reopened, labeled, unlabeled]

env:
  # The fat job gets the others' parts through it. Only pushes may write to it.
  GPUBUILD_REMOTE_CACHE: ${{ secrets.REMOTE_CACHE }}
  GPUBUILD_REMOTE_CACHE_READ_ONLY: ${{ github.event_name != 'push' }}
  # ccache and the scheduler's history both live here.
  XDG_CACHE_HOME: ${{ github.workspace }}/.cache
  CCACHE_DIR: ${{ github.workspace }}/.cache/ccache

jobs:
  plan:
    runs-on: [self-hosted, linux]
    outputs:
      jobs: ${{ steps.plan.outputs.jobs }}
    steps:
      - uses: actions/checkout@v4
      - id: plan
        env:
          # Through the environment, so that a label is never part of the script.
          LABELS: ${{ join(github.event.pull_request.labels.*.name, ';') }}
        run: |
          jobs=$(gpubuild matrix -a 'gfx90a,gfx942,gfx110X' -c --ninja --portable-paths --package --ci_labels="$LABELS" --split family --fat --format github)
          echo "jobs=$jobs" >>"$GITHUB_OUTPUT"

  build:
    needs: plan
    name: ${{ matrix.name }}
    runs-on: [self-hosted, linux]
    strategy:
      fail-fast: false
      matrix: ${{ fromJSON(needs.plan.outputs.jobs).matrix }}
    steps:
      - uses: actions/checkout@v4
      - uses: actions/cache@v4
        with:
          path: .cache
          key: gpubuild-${{ matrix.name }}-${{ github.sha }}
          restore-keys: gpubuild-${{ matrix.name }}-
      - run: gpubuild ${{ matrix.args }}
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.name }}
          path: |
            build/release/*.deb
            build/release/SHA256SUMS
            build/release/manifest.json
          if-no-files-found: error

  fat:
    needs: [plan, build]
    runs-on: [self-hosted, linux]
    steps:
      - uses: actions/checkout@v4
      - run: gpubuild ${{ fromJSON(needs.plan.outputs.jobs).fat.args }}
      # An artifact keeps neither links nor modes. The tests need no command line or download script, which may hold a secret.
      - run: tar --exclude='*.o' --exclude='*.deb' --exclude=CMakeFiles --exclude=CMakeCache.txt --exclude=.cmake --exclude=build.ninja --exclude=compile_commands.json --exclude=.git --exclude='*-subbuild' --exclude='*-stamp' --exclude='*-prefix/tmp' --exclude=aside -cf tree.tar build
      - uses: actions/upload-artifact@v4
        with:
          name: fat
          path: |
            build/release/*.deb
            build/release/SHA256SUMS
            build/release/manifest.json
          if-no-files-found: error
      - uses: actions/upload-artifact@v4
        with:
          name: tree
          path: tree.tar
          retention-days: 1

  test:
    needs: fat
    runs-on:
      group: gpu
    steps:
      - uses: actions/checkout@v4
      - uses: actions/download-artifact@v4
        with:
          name: tree
      - run: tar -xf tree.tar && gpubuild test --tests-per-gpu 1
      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with:
          name: test-results
          path: build/release/test-results.xml
