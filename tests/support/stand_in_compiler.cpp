// A compiler that only takes time and memory, for tests and benchmarks of the scheduler. The first
// line of a source file tells it what to do: "// MILLISECONDS MEBIBYTES [fail|killed-once]".
// Anything else goes to cc. It appends "+NAME" and "-NAME" to the file in STAND_IN_LOG as it starts
// and ends.
#include <cstdio>
#include <cstdlib>
#include <cstring>

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

namespace {

void log(char sign, const char* source) {
  if (const char* file = std::getenv("STAND_IN_LOG")) {
    const char* slash = std::strrchr(source, '/');
    dprintf(open(file, O_WRONLY | O_CREAT | O_APPEND, 0666), "%c%s\n", sign,
            slash != nullptr ? slash + 1 : source);
  }
}

// The memory grows during the first half of the time.
void work(long milliseconds, long mebibytes) {
  constexpr long k_tick = 10;
  const long size = mebibytes << 20;
  auto* memory =
      static_cast<volatile char*>(mmap(nullptr, static_cast<size_t>(size) + 1,
                                       PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
  for (long time = k_tick, held = 0; time <= milliseconds; time += k_tick) {
    for (; held < size && held < 2 * size * time / milliseconds; held += 4096) memory[held] = 1;
    usleep(k_tick * 1000);
  }
}

const char* value_of(const char* option, char** argv) {
  while (*++argv != nullptr && std::strcmp(*argv, option) != 0) continue;
  return *argv != nullptr ? argv[1] : nullptr;
}

}  // namespace

int main(int /*argc*/, char** argv) {
  const char* source = value_of("-c", argv);
  FILE* input = source != nullptr ? std::fopen(source, "r") : nullptr;
  long milliseconds = 0;
  long mebibytes = 0;
  char fate[16] = "";
  if (input == nullptr ||
      std::fscanf(input, "// %ld %ld %15s", &milliseconds, &mebibytes, fate) < 2) {
    argv[0] = const_cast<char*>("cc");
    return execvp(argv[0], argv);
  }

  log('+', source);
  work(milliseconds, mebibytes);
  log('-', source);
  if (std::strcmp(fate, "fail") == 0) {
    std::fprintf(stderr, "%s:1:1: error: Killed signal terminated program\n", source);
    return 1;
  }
  if (std::strcmp(fate, "killed-once") == 0 && open("was-killed", O_CREAT | O_EXCL, 0666) >= 0) {
    std::fputs("cc: fatal error: Killed signal terminated program cc1\n", stderr);
    return 1;
  }
  const char* object = value_of("-o", argv);
  if (const char* depfile = value_of("-MF", argv))
    std::fprintf(std::fopen(depfile, "w"), "%s: %s\n", object, source);
  return std::fopen(object, "w") == nullptr ? 1 : 0;
}
