// A cached project of one program that prints a text.
#pragma once

#include "gpubuild/base/os/system.hpp"
#include "sandbox.hpp"

namespace gpubuild::test {

struct Printing : Sandbox {
  Printing() {
    if (const Path ccache = os::find_program("ccache", os::environment()); !ccache.empty())
      std::filesystem::create_symlink(ccache, root / "bin/ccache");
    project("p C", "add_executable(p m.c)");
  }

  // The program prints TEXT, which `head` defines.
  void source(const std::string& head) const {
    write("m.c", "#include <stdio.h>\n" + head + "\nint main(void) { fputs(TEXT, stdout); }\n");
  }
  Json cache(const std::string& arguments = "") const {
    return Json::parse(build("--ninja --fresh --json " + arguments).out)["cache"];
  }
  std::string says() const { return run({path("build/release/p").string()}).out; }
  // How many records ccache has handed out since the last call.
  int64_t records_fetched() const {
    const std::string statistics = shell("ccache --print-stats && ccache --zero-stats").out;
    return parse_integer(split(split_once(statistics, "preprocessed_cache_hit").second).at(0))
        .value();
  }
  std::string freshly_says() const {
    cache();
    return says();
  }
};

}  // namespace gpubuild::test
