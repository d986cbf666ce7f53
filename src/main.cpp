#include "gpubuild/commands/commands.hpp"
#include "gpubuild/os/system.hpp"

int main(int argc, char** argv) {
  return gpubuild::commands::dispatch(gpubuild::os::arguments(argc, argv));
}
