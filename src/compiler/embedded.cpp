#include "embedded.hpp"

#include "gpubuild/base/hash.hpp"
#include "gpubuild/compiler/compile.hpp"
#include "gpubuild/compiler/depfile.hpp"

namespace gpubuild::compiler {
namespace {

bool file_may_embed(const std::string& file) {
  return is_file(file) && may_embed_files(read_file(file).value_or(""));
}

// Installed headers are most of a depfile and seldom change, so a list of them that has no
// directive is remembered by its stamps.
bool installed_files_may_embed(const Words& files, const Environment& environment) {
  if (files.empty()) return false;
  const InputReader reader{Roots(), Memo()};
  Words stamps{"embed nothing"};
  for (const std::string& file : files) stamps.push_back(reader.stamp_of(file));
  const Memo memo = contains(stamps, "") ? Memo() : users_memo(environment, "digests");
  const std::string key = strong_digest(pack(stamps));
  if (memo.recall(key)) return false;
  if (find_where(files, file_may_embed)) return true;
  memo.remember(key, {});
  return false;
}

bool compile_may_embed(const Request& request, Words files) {
  const Command& command = request.command;
  const Words options =
      with(flatten(command.arguments, [](const Argument& argument) { return argument.words; }),
           flags_from_environment(command.kind, request.environment));
  const auto others = std::stable_partition(files.begin(), files.end(), [](const auto& file) {
    return file.starts_with("/usr/") || file.starts_with("/opt/");
  });
  return find_where(options, may_embed_files) || std::any_of(others, files.end(), file_may_embed) ||
         installed_files_may_embed({files.begin(), others}, request.environment);
}

// Nothing if the source cannot be preprocessed as it was compiled. A launcher that does work of its
// own must not be run a second time.
std::optional<std::vector<EmbeddedFile>> preprocess_for_embedded(Request request) {
  request = with_prefix(request, {});
  if (has_active_launcher(request.command)) return std::nullopt;
  request.cache.clear();
  if (request.unit_id.empty()) request.unit_id = "0";
  const os::PrivateFolder scratch;
  const Preparation preparation = prepare(request, {.own = scratch.path()});
  if (!preparation.prepared) return std::nullopt;
  const Compile& compile = preparation.prepared->compile;
  const std::vector<Pass> passes = plan_passes(compile.identity, compile.command, scratch.path());
  if (passes.empty()) return std::nullopt;
  std::vector<EmbeddedFile> files;
  for (const Pass& pass : passes) {
    if (!preprocess(pass, compile, {request.environment}).exit.ok() || !is_file(pass.text))
      return std::nullopt;
    append(files, embedded_files_in(os::MappedFile(pass.text).bytes()));
  }
  return files;
}

}  // namespace

// The assembler looks in the working directory first, so a file that is there is the one it reads.
// Which file any other name leads to is not known.
Words paths_of_embedded(std::vector<EmbeddedFile> files) {
  Words paths;
  std::set<Path> assembled;
  while (!files.empty()) {
    const EmbeddedFile file = std::move(files.back());
    files.pop_back();
    const Path path = absolute_here(".") / file.name;
    if (!is_file(path)) {
      append_new(paths, k_unknown_input);
      continue;
    }
    append_new(paths, path.generic_string());
    if (file.is_assembled && assembled.insert(path).second)
      append(files, embedded_files_in(read_file(path).value_or("")));
  }
  return paths;
}

void add_embedded_to_depfile(const Request& request) try {
  const Flags& flags = request.command.flags;
  // Compilers write no depfile for assembly that they do not preprocess.
  Words files = flags.source.extension() == ".s" ? Words{flags.source.string()}
                : is_file(flags.depfile)         ? read_prerequisites(flags.depfile)
                                                 : Words();
  if (flags.depfile.empty() || files.empty() || !compile_may_embed(request, files)) return;
  const auto embedded = preprocess_for_embedded(request);
  const Words paths = embedded ? paths_of_embedded(*embedded) : Words{k_unknown_input};
  for (const std::string& path : paths) append_new(files, path);
  if (!paths.empty()) write_depfile(request.command, files);
} catch (const std::filesystem::filesystem_error&) {
  return;  // on Windows, a depfile in the ANSI code page cannot be understood, and is left alone
}

}  // namespace gpubuild::compiler
