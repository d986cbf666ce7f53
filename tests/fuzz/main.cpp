// libFuzzer's entry points. The variable PARSER names one of parsers.cpp; without it, they are
// listed. The seeds are written into the last argument, which is the corpus.
#include <cstdio>

#include "gpubuild/base/os/system.hpp"
#include "parsers.hpp"

using namespace gpubuild;

namespace {

const test::Parser* g_parser = nullptr;

}  // namespace

extern "C" int LLVMFuzzerInitialize(const int* argc, char*** argv) {
  g_parser = find_named(test::parsers(), lookup(os::environment(), "PARSER"));
  if (g_parser == nullptr) {
    std::puts(join(names_of(test::parsers()), "\n").c_str());
    std::exit(0);
  }
  for (const std::string& seed : g_parser->seeds)
    write_file(Path((*argv)[*argc - 1]) / digest(seed), seed);
  return 0;
}

extern "C" int LLVMFuzzerTestOneInput(const char* bytes, size_t size) {
  g_parser->feed({bytes, size});
  return 0;
}
