# .github/workflows/build.yml: one job for each GPU family. The runners have gpubuild, ccache and the
# GPU toolchain.
name: build
on: [push, pull_request]

jobs:
  plan:
    runs-on: [self-hosted, linux]
    outputs:
      matrix: ${{ steps.plan.outputs.matrix }}
    steps:
      - uses: actions/checkout@v4
      - id: plan
        env:
          # Through the environment, so that a label is never part of the script.
          LABELS: ${{ join(github.event.pull_request.labels.*.name, ';') }}
        run: |
          matrix=$(gpubuild matrix -a 'gfx90a,gfx942,gfx110X' -c --ninja --package --ci_labels="$LABELS" --split family --format github)
          echo "matrix=$matrix" >>"$GITHUB_OUTPUT"

  build:
    needs: plan
    name: ${{ matrix.name }}
    runs-on: [self-hosted, linux]
    strategy:
      fail-fast: false
      matrix: ${{ fromJSON(needs.plan.outputs.matrix) }}
    env:
      # ccache and the scheduler's history both live here.
      XDG_CACHE_HOME: ${{ github.workspace }}/.cache
      CCACHE_DIR: ${{ github.workspace }}/.cache/ccache
    steps:
      - uses: actions/checkout@v4
      - uses: actions/cache@v4
        with:
          path: .cache
          key: gpubuild-${{ matrix.name }}-${{ github.sha }}
          restore-keys: gpubuild-${{ matrix.name }}-
      - name: Build
        env:
          # Optional. Only pushes may write to it.
          GPUBUILD_REMOTE_CACHE: ${{ secrets.REMOTE_CACHE }}
          GPUBUILD_REMOTE_CACHE_READ_ONLY: ${{ github.event_name != 'push' }}
        run: gpubuild ${{ matrix.args }}
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.name }}
          path: |
            build/release/*.deb
            build/release/SHA256SUMS
            build/release/manifest.json
