// A sandbox in a folder with an awkward name, whose programs are stand_in_windows.cpp.
#pragma once

#include "sandbox.hpp"

namespace gpubuild::test {

struct Windows : Sandbox {
  Windows() : Sandbox("my work (\xd0\xb6\xe6\x97\xa5\xf0\x9f\x99\x82) & more") {
    env["STAND_IN_LOG"] = (root / "log").string();
    env["STAND_IN_JOBS"] = (root / "jobs").string();
    for (const char* name : {"show", "cc", "cmake", "cpack", "ninja"})
      stand_in(root / "bin" / name);
    std::filesystem::copy_file(std::filesystem::absolute(GPUBUILD_BINARY),
                               root / "bin/gpubuild.exe");
  }

  static void stand_in(Path program) {
    make_folder(program.parent_path());
    std::filesystem::copy_file(std::filesystem::absolute(GPUBUILD_STAND_IN),
                               program.concat(".exe"));
  }
};

}  // namespace gpubuild::test
