#include "gpubuild/base/embedded.hpp"

#include "gpubuild/base/text.hpp"

namespace gpubuild {
namespace {

constexpr EmbeddedFile k_files[] = {
#include "embedded_files.inc"
};

}  // namespace

std::span<const EmbeddedFile> embedded_files() {
  return k_files;
}

std::string_view embedded_file(std::string_view name) {
  const EmbeddedFile* file = find_named(k_files, name);
  return file != nullptr ? file->contents : std::string_view();
}

}  // namespace gpubuild
