#include "gpubuild/driver/actions.hpp"

#include <boost/mp11/algorithm.hpp>

#include "gpubuild/base/os/system.hpp"
#include "gpubuild/builddir/install.hpp"
#include "gpubuild/builddir/outputs.hpp"
#include "gpubuild/builddir/single_files.hpp"
#include "gpubuild/builddir/stage.hpp"
#include "gpubuild/builddir/state.hpp"
#include "gpubuild/builddir/tidy.hpp"
#include "gpubuild/builddir/unfinished.hpp"
#include "gpubuild/driver/package/publish.hpp"
#include "gpubuild/driver/slurm/slurm.hpp"
#include "gpubuild/driver/testing/gpus.hpp"
#include "gpubuild/model/cmake/project.hpp"
#include "live_build.hpp"

namespace gpubuild::steps {
namespace {

void show(Words& words, const std::string& text) {
  words.push_back(text);
}
void show(Words& words, const Path& path) {
  words.push_back(path.generic_string());
}
void show(Words& words, builddir::Reset reset) {
  words.push_back(reset_name(reset));
}
void show(Words& words, const Words& rest) {
  append(words, rest);
}

struct ArgumentReader {
  Words::const_iterator next;
  Words::const_iterator end;

  std::string word() { return next == end ? "" : *next++; }
  void read(std::string& text) { text = word(); }
  void read(Path& path) { path = word(); }
  void read(builddir::Reset& reset) { reset = builddir::parse_reset(word()); }
  void read(Words& rest) { rest.assign(std::exchange(next, end), end); }
};

// With the name.
size_t required_words(std::string_view usage) {
  return split(split_once(usage, "[").first).size();
}

}  // namespace

Words action_words(const Action& action) {
  return std::visit(
      [](const auto& kind) {
        Words words{split(kind.k_usage)[0]};
        std::apply([&](const auto&... field) { (show(words, field), ...); }, kind.fields(kind));
        while (words.size() > required_words(kind.k_usage) && words.back().empty() &&
               kind.k_usage.ends_with(']'))
          words.pop_back();
        return words;
      },
      action);
}

Action parse_action(const Words& words) {
  const std::string name = words.empty() ? "" : words[0];
  Words names;
  std::optional<Action> action;
  boost::mp11::mp_for_each<Action>([&](auto kind) {
    if (names.emplace_back(split(kind.k_usage)[0]) != name) return;
    if (words.size() < required_words(kind.k_usage))
      throw usage_error(format("usage: gpubuild action {}", kind.k_usage));
    ArgumentReader reader{words.begin() + 1, words.end()};
    std::apply([&](auto&... field) { (reader.read(field), ...); }, kind.fields(kind));
    action = kind;
  });
  if (!action) throw usage_error(format("unknown action '{}'", name), did_you_mean(name, names));
  return *action;
}

void perform(const Action& action, const Say& say) {
  try {
    std::visit([&](const auto& kind) { kind.perform(say); }, action);
  } catch (const std::filesystem::filesystem_error& error) {
    throw failure(format("{}: {}", error.path1(), error.code().message()));
  }
}

namespace action {

// Checks again, because the action can be pasted into a shell long after it was planned.
void Prepare::perform(const Say& say) const {
  const Path build = std::filesystem::absolute(build_dir);
  const Path source = std::filesystem::absolute(source_dir);
  builddir::check_ownership(build, source,
                            cmake::read_project(source, cmake::Depth::top_file).name);
  const std::vector<Path> spared = builddir::prepare(build, source, reset);
  if (!spared.empty()) say(builddir::describe_spared(spared, build));
}

void NoteConfigure::perform(const Say& /*say*/) const {
  builddir::record_pasted_configure(absolute_here(build_dir), build_type, fingerprint,
                                    os::environment());
}

void WriteContext::perform(const Say& /*say*/) const {
  write_file(planned_context_file(build_dir), context_text(planned_context(*this)));
  builddir::begin_build(absolute_here(build_dir), absolute_here(source_dir));
}

// Ninja's log tells what has finished. Make is taken at its word, as it is without gpubuild.
void NoteBuild::perform(const Say& /*say*/) const {
  builddir::end_build(absolute_here(build_dir), absolute_here(source_dir),
                      {.has_succeeded = !path_exists(build_dir / "build.ninja")});
}

void Compile::perform(const Say& /*say*/) const {
  const Path folder = absolute_here(build_dir);
  for (const Words& arguments :
       builddir::runs_to_compile(folder, {sources.begin(), sources.end()})) {
    const os::Exit exit = os::run({with({tool}, arguments), folder}, {});
    if (!exit.ok()) throw failure(format("{} failed ({})", tool, exit.describe()));
  }
}

void Discard::perform(const Say& /*say*/) const {
  builddir::discard_unfinished(absolute_here(build_dir));
}

void BeginInstall::perform(const Say& /*say*/) const {
  builddir::begin_install(absolute_here(build_dir), {destdir});
}

void Prune::perform(const Say& say) const {
  builddir::finish_install(absolute_here(build_dir), absolute_here(build_root), {destdir}, say);
}

void Stage::perform(const Say& say) const {
  builddir::stage(absolute_here(build_dir), cmake, build_type, say);
}

void ShareGpus::perform(const Say& /*say*/) const {
  testing::share_gpus(test_dir, gpus, parse_integer(per_gpu).value_or(1));
}

void OnGpu::perform(const Say& say) const {
  testing::run_on_gpu(gpus, command, say);
}

void CleanUp::perform(const Say& say) const {
  builddir::remove_intermediates(build_dir, patterns, say);
}

void CompileShare::perform(const Say& say) const {
  slurm::compile_share(list, say);
}

void Publish::perform(const Say& say) const {
  package::publish(folder, build_dir, cmake, facts, say);
  if (!fingerprint.empty()) package::record_packages(build_dir, fingerprint);
}

void SystemInstall::perform(const Say& say) const {
  package::install_on_system(build_dir, extension, command, say);
}

}  // namespace action
}  // namespace gpubuild::steps
