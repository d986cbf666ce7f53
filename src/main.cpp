#include "gpubuild/base/os/system.hpp"
#include "gpubuild/cli/commands.hpp"

int main(int argc, char** argv) {
  return gpubuild::cli::dispatch(argc > 0 ? argv[0] : "", gpubuild::os::arguments(argc, argv));
}
