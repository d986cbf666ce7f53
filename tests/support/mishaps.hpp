// A project that goes through every step, and can meet a mishap in the middle of any of them.
#pragma once

#include "sandbox.hpp"

namespace gpubuild::test {

struct Mishaps : Sandbox {
  // Each leaves half of its output behind before the mishap comes.
  inline static const Words k_places{"configure", "generate", "compile", "link",
                                     "test",      "install",  "package"};

  // `mishap` is a shell script. It is run once, at the place that the file ../place names.
  explicit Mishaps(const std::string& mishap) {
    tool("reach", format(R"sh(grep -sqx "$1" {0}/place || exit 0
rm {0}/place
[ -z "$2" ] || echo half >"$2"
{1})sh",
                         root, mishap));
    tool("wrap", R"sh(place=$1; shift
for word; do [ "$last" = -o ] && reach $place "$word"; last=$word; done
exec "$@")sh");
    write("main.c", "#include <stdio.h>\n#include \"word.h\"\nint main(void) { puts(WORD); }\n");
    project("p C", R"(execute_process(COMMAND reach configure COMMAND_ERROR_IS_FATAL ANY)
add_custom_command(OUTPUT word.h DEPENDS word.in
  COMMAND reach generate word.h COMMAND cp ${CMAKE_SOURCE_DIR}/word.in word.h)
add_executable(p main.c word.h)
target_include_directories(p PRIVATE ${CMAKE_BINARY_DIR})
set_target_properties(p PROPERTIES C_COMPILER_LAUNCHER "wrap;compile" C_LINKER_LAUNCHER "wrap;link")
enable_testing()
add_test(NAME t COMMAND reach test)
install(TARGETS p)
install(CODE [[
  if(CMAKE_INSTALL_PREFIX MATCHES _CPack_Packages)
    execute_process(COMMAND reach package ${CMAKE_INSTALL_PREFIX}/bin/p COMMAND_ERROR_IS_FATAL ANY)
  else()
    execute_process(COMMAND reach install ${CMAKE_INSTALL_PREFIX}/bin/p COMMAND_ERROR_IS_FATAL ANY)
  endif()]]))");
  }

  static std::string everything(std::string_view generator) {
    return format("gpubuild {} --test --install --prefix build/out --package=tgz", generator);
  }

  // A script that makes the programs say the word from now on, and CMake run again.
  static std::string edit(const std::string& word) {
    return format(R"(echo '#define WORD "{0}"' >word.in; echo '# {0}' >>CMakeLists.txt)", word);
  }

  // A script that runs the installed and the packaged program.
  static constexpr std::string_view k_use = R"(build/out/bin/p
rm -rf ../unpacked; mkdir ../unpacked; cd ../unpacked; cmake -E tar xf ../project/build/release/*.tar.gz
./*/bin/p; cd ../project)";
};

}  // namespace gpubuild::test
