# A second checkout of the example from the cache, against the first. Configure time is left out.
# shellcheck shell=bash disable=SC2154

build_seconds() {
  rm -rf "$1"
  copy_example "$1"
  (cd "$1" && gpubuild -a "$architectures" -c --ninja --json 2>/dev/null) |
    awk '/"name": "build"/ { found = 1 } found && /"seconds"/ { print $2 + 0; found = 0 }'
}
cold() { rm -rf "$CCACHE_DIR" && build_seconds one; }
cached() { build_seconds two; }

for architectures in gfx90a gfx906,gfx90a,gfx1030 sm_80 sm_80,sm_86,sm_90; do
  side_by_side 3 cold cached
  echo "second checkout, $architectures: cold $(calc "$first") s, cached $(calc "$second") s: $(calc "$first / $second" 1)x"
done
