#include "gpubuild/commands/commands.hpp"

int main(int argc, char** argv) {
  return gpubuild::commands::dispatch({argv + 1, argv + argc});
}
