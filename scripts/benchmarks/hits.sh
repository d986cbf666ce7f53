# What a hit costs beside plain ccache's, as a project grows. "In a build" has a build's context, in
# which the compiler's job list and ccache's settings are known already.
# shellcheck shell=bash disable=SC2154

printf '#include <%s>\n' map string vector own.h >ordinary.cpp
echo 'int answer(const std::map<std::string, int>& all) { return all.at("a") + OWN; }' >>ordinary.cpp
mkdir few many macros run
for folder in few many macros; do echo '#define OWN 1' >$folder/own.h; done
(cd many && seq -f 'unrelated-%g.h' 50000 | xargs touch)
seq 20000 | sed 's|.*|#define NAME_& "folder/file-&.h"|' >>macros/own.h
echo 'char bytes[200 << 20] = {1};' >large.c
printf '{"format": 2, "run_folder": "%s"}' "$PWD/run" >run/context
# ccache does not store what was written just now.
sleep 2

# NAME INCLUDE_FOLDER
hit() {
  local compile="g++ -O2 -I$2 -MD -MF o.d -c ordinary.cpp -o o.o" round
  theirs() { milliseconds "ccache $compile" && echo; }
  alone() { milliseconds "gpubuild launch ccache $compile" && echo; }
  in_build() { GPUBUILD_CONTEXT=$PWD/run/context alone; }
  side_by_side 3 theirs in_build
  round="$1: ccache $first ms; in a build $second ms, $(calc "$ratio" 2)x"
  side_by_side 3 theirs alone
  echo "$round; the launcher alone $second ms, $(calc "$ratio" 2)x"
}
hit "a hit on an ordinary file" few
hit "with 50,000 files in an include folder" many
hit "with 20,000 macros in a header" macros

# The largest process, which may be ccache's or the compiler's.
mebibytes() { /usr/bin/time -f %M "$@" 2>&1 | awk 'END { printf "%.0f", $1 / 1024 }'; }
compile=(gcc -c large.c -o large.o)
echo "a 200 MB object: the compiler alone $(mebibytes "${compile[@]}") MiB;" \
  "ccache $(mebibytes ccache "${compile[@]}") MiB on a miss and $(mebibytes ccache "${compile[@]}") on a hit;" \
  "gpubuild $(mebibytes gpubuild launch ccache "${compile[@]}") and $(mebibytes gpubuild launch ccache "${compile[@]}")"
