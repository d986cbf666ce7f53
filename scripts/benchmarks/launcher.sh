# What the launcher adds to one compile: a compiler that does nothing, and a real depfile of nvcc's.
# shellcheck shell=bash disable=SC2154

printf '#include <vector>\n#line 1 "grammar.y"\n' >k.cu
nvcc -MD -MF original.d -c k.cu -o k.o
mkdir bin
# The stand-in puts the unrepaired depfile back each time.
cat >stand-in.c <<'END'
#include <stdio.h>
int main(void) {
  static char text[1 << 20];
  size_t size = fread(text, 1, sizeof text, fopen("original.d", "r"));
  return fwrite(text, 1, size, fopen("k.d", "w")) != size;
}
END
cc -O2 stand-in.c -o bin/nvcc
compile='bin/nvcc -MD -MF k.d -c k.cu -o k.o'
alone=$(milliseconds "$compile")
launched=$(milliseconds "gpubuild launch $compile")
echo "launcher (simulated compiler): $alone ms alone, $launched ms with the repair of $(wc -l <original.d) names: +$(calc "$launched - $alone" 2) ms"
