# The cost of each file in large projects, with a stand-in compiler that does nothing.
# shellcheck shell=bash disable=SC2154

make_project() {
  mkdir "$1" && cd "$1" || return
  for ((file = 0; file < $1; file++)); do echo "// $2 0" >"$file.c"; done
  stand_in_project scale '*.c'
}
plain() { ninja -C plain -t clean >/dev/null && seconds ninja -C plain -j "$(nproc)"; }
ours() { ninja -C build/release -t clean >/dev/null && seconds gpubuild --ninja --cache off; }

# Proportional set size, in which a page that processes share counts once.
mebibytes_of_ours() {
  local process kibibytes=0 line
  for process in $(pgrep -s 0 -f 'gpubuild'); do
    line=$(grep '^Pss:' "/proc/$process/smaps_rollup" 2>/dev/null) && kibibytes=$((kibibytes + ${line//[^0-9]/}))
  done
  echo $((kibibytes / 1024))
}

for files in 1000 10000; do
  (
    make_project "$files" 0
    cmake -B plain -G Ninja >/dev/null
    gpubuild --ninja --cache off >/dev/null
    side_by_side 3 plain ours
    ninja -C build/release -t clean >/dev/null
    sed -i 's|// 0 |// 500 |' ./*.c
    gpubuild --ninja --cache off >/dev/null 2>&1 &
    sleep 4
    memory=$(mebibytes_of_ours)
    kill $!
    wait || true
    echo "$files files (simulated): ninja $(calc "$first * 1000 / $files" 2) ms a file, gpubuild $(calc "$second * 1000 / $files" 2):" \
      "+$(calc "($second - $first) * 1000 / $files" 2) ms; gpubuild, launchers and their shells $memory MiB"
  )
done
