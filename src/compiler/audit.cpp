#include "gpubuild/compiler/audit.hpp"

#include "gpubuild/base/error.hpp"
#include "gpubuild/base/os/file.hpp"
#include "gpubuild/compiler/traits.hpp"
#include "gpubuild/model/gpu/device_code.hpp"

namespace gpubuild::compiler {
namespace {

namespace fs = std::filesystem;

std::vector<gpu::Difference> differences_between(const Path& one, const Path& other,
                                                 const std::vector<gpu::Difference>& ignored) {
  return gpu::differences(os::MappedFile(one).bytes(), os::MappedFile(other).bytes(), ignored);
}

void move_file(const Path& from, const Path& to) {
  fs::copy_file(from, to, fs::copy_options::overwrite_existing);
  fs::remove(from);
}

CompileResult audit_failure(const std::string& text) {
  return {.exit = {k_exit_failed}, .err = "gpubuild: error: the audit failed: " + text};
}

}  // namespace

CompileResult audit(const Flags& flags, const Path& folder,
                    const std::function<CompileResult()>& compile_plainly) {
  const Path stem = folder / format("{}-{}", flags.output.filename(),
                                    digest(absolute_here(flags.output).string()));
  const Path ours = Path(stem).concat(".cached");
  const Path plain = Path(stem).concat(".plain");
  make_folder(folder);
  // An object can contain its own name, so the plain command must write to the same path.
  move_file(flags.output, ours);
  // Coverage notes belong to one run of the compiler.
  std::vector<Path> side_files = side_files_of(flags.output);
  std::erase_if(side_files, [](const Path& file) { return !is_file(file); });
  for (const Path& file : side_files) move_file(file, Path(stem) += file.extension());
  CompileResult run = compile_plainly();
  if (run.exit.was_killed()) return run;
  if (!run.exit.ok() || !is_file(flags.output)) {
    return audit_failure(format(
        "the plain command for {} ends with {}, yet gpubuild had an object, which is now {}\n{}",
        flags.source, run.exit.describe(), ours, run.err));
  }
  move_file(flags.output, plain);

  // Sections in which two plain compiles differ are noise. The last compile waits a second, so that
  // what depends on the time shows up as noise too.
  constexpr int k_most_further_compiles = 2;
  std::vector<gpu::Difference> noise;
  std::vector<gpu::Difference> found = differences_between(ours, plain, noise);
  for (int further = 0; further < k_most_further_compiles && !found.empty(); ++further) {
    os::sleep(std::chrono::seconds(further));
    run = compile_plainly();
    if (!run.exit.ok()) return run;
    for (const gpu::Difference& difference : differences_between(flags.output, plain, noise))
      noise.push_back(difference);
    fs::remove(flags.output);
    found = differences_between(ours, plain, noise);
  }
  if (!found.empty()) {
    const gpu::Difference& first = found.front();
    return audit_failure(
        format("{} differs from a plain compile in {} of the code for {}\n  gpubuild's object: "
               "{}\n  the plain object:  {}\n"
               "  build with --cache off --no-per-gpu, and report this as a bug\n",
               flags.source, first.section.empty() ? "the bytes" : "the section " + first.section,
               first.gpu.empty() ? "the host" : first.gpu, ours, plain));
  }
  move_file(ours, flags.output);
  for (const Path& file : side_files) move_file(Path(stem) += file.extension(), file);
  fs::remove(plain);
  return {};
}

}  // namespace gpubuild::compiler
