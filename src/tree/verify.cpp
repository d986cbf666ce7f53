#include "gpubuild/tree/verify.hpp"

#include "gpubuild/gpu/device_code.hpp"
#include "gpubuild/os/file.hpp"

namespace gpubuild::tree {
namespace {

Words without(Words words, const Words& unwanted) {
  std::erase_if(words, [&](const std::string& word) { return contains(unwanted, word); });
  return words;
}

std::vector<Verdict> verify_files(const std::vector<Path>& files, const Words& requested) {
  const bool project_chose = requested.empty() || requested == Words{"all"};
  std::vector<Verdict> verdicts;
  for (const Path& file : files) {
    if (!path_exists(file)) continue;  // not part of `all`, or of --target
    Verdict verdict{file};
    try {
      verdict.found =
          gpu::target_names(gpu::read_device_code(os::MappedFile(file).bytes()).targets);
      if (verdict.found.empty()) continue;
      std::sort(verdict.found.begin(), verdict.found.end());
      if (!project_chose) {
        verdict.missing = without(requested, verdict.found);
        verdict.unrequested = without(verdict.found, requested);
      }
    } catch (const Error& error) {
      verdict.unreadable = error.what();
    }
    verdicts.push_back(verdict);
  }
  return verdicts;
}

}  // namespace

std::string Verdict::describe() const {
  if (!unreadable.empty()) return "cannot be checked: " + unreadable;
  Words faults;
  if (!missing.empty()) faults.push_back(format("lacks {}", join(missing, " ")));
  if (!unrequested.empty())
    faults.push_back(format("holds {}, which was not requested", join(unrequested, " ")));
  return faults.empty() ? format("holds {}", join(found, " ")) : join(faults, ", and ");
}

std::vector<Verdict> verify(const Configured& configured) {
  auto verdicts = verify_files(configured.libraries, configured.architectures);
  return verdicts.empty() ? verify_files(configured.programs, configured.architectures) : verdicts;
}

std::string link_stamp(const Configured& configured) {
  std::string stamps;
  for (const auto* files : {&configured.libraries, &configured.programs}) {
    for (const Path& file : *files) stamps += os::file_stamp(file) + ";";
  }
  return digest(stamps);
}

}  // namespace gpubuild::tree
