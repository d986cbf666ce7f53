# A new checkout of the example from the cache, where the first was and elsewhere. Configure time is left out.
# shellcheck shell=bash disable=SC2154

# Prints the seconds of all compiles together, and of the whole build step, which has the links too.
build_in() {
  rm -rf "$1"
  copy_example "$1"
  cd "$1" || return
  gpubuild -a "$architectures" -c --ninja --json 2>/dev/null >result.json
  gpubuild report --json | grep -o '"cat":"compile"[^}]*' | sed 's/.*"dur":\([0-9]*\).*/\1/' | awk '{ sum += $1 } END { printf "%.3f ", sum / 1e6 }'
  awk '/"name": "build"/ { found = 1 } found && /"seconds"/ { printf "%.3f\n", $2; found = 0 }' result.json
}

for architectures in gfx90a sm_80; do
  read -r cold_compiles cold_step < <(build_in one)
  for place in one two; do
    read -r compiles step < <(build_in $place)
    echo "a new checkout in place $place, $architectures: compiles $cold_compiles s cold, $compiles s cached:" \
      "$(calc "$cold_compiles / $compiles" 1)x; with the links $cold_step s and $step s: $(calc "$cold_step / $step" 1)x"
  done
done
