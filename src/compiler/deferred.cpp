#include "gpubuild/compiler/deferred.hpp"

#include "gpubuild/base/shell_words.hpp"

namespace gpubuild::compiler {

Path deferral_file(const Path& folder, const Path& output) {
  return folder / (digest(output.string()) + ".compile");
}

void write_deferred(const Path& file, const DeferredCompile& compile) {
  Words words{compile.cwd.string(), compile.output.string(), std::to_string(compile.architectures),
              compile.gpu};
  append(words, compile.words);
  write_file(file, shell_join(words));
}

std::optional<DeferredCompile> read_deferred(const Path& file) {
  const Words words = shell_split(read_file(file).value_or(""));
  if (words.size() < 5) return std::nullopt;
  return DeferredCompile{
      words[0],
      words[1],
      static_cast<int>(std::max<int64_t>(1, parse_integer(words[2]).value_or(1))),
      words[3],
      {words.begin() + 4, words.end()}};
}

}  // namespace gpubuild::compiler
