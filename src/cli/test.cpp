// Runs the tests of an earlier build. Its settings are worked out again from its options, on this
// machine, and whatever the machine lacks for building is ignored.
#include "carry_out.hpp"
#include "gpubuild/cli/report/messages.hpp"
#include "gpubuild/driver/verify.hpp"
#include "gpubuild/model/gpu/target.hpp"

namespace gpubuild::cli {
namespace {

// The build directory that the options choose; else empty.
Path named_build(const options::Invocation& typed) {
  const bool names_one = typed.typed("debug") != nullptr ||
                         typed.typed("relwithdebinfo") != nullptr || typed.has("build_dir") ||
                         typed.has("cmake_preset") || typed.has("preset") || typed.has("profile");
  return names_one ? stack::Stack(typed, settings::Purpose::plan).home() : Path();
}

void warn_of_other_gpus(host::Host& host, const gpu::Targets& built, Notices& notices) {
  if (built.empty()) return;
  gpu::Targets here;
  for (const gpu::Vendor vendor : {gpu::Vendor::amd, gpu::Vendor::nvidia}) {
    for (const host::Gpu& gpu : host.gpus(vendor).gpus) here.push_back(gpu.target);
  }
  if (find_where(here, [&](const gpu::Target& gpu) { return can_run(gpu, built); })) return;
  notices.warn(format("the build holds code for {}, and this machine has {}; tests that need a GPU "
                      "cannot pass here",
                      gpu::describe_targets(built),
                      here.empty() ? "no GPU" : gpu::describe_targets(here)));
}

settings::Settings test_settings(const options::Invocation& project, const Words& arguments,
                                 settings::Purpose purpose) {
  settings::Resolver resolver = resolver_for(project, purpose);
  const Path build_dir = resolver.build_dir();
  const auto configured = builddir::read_state(build_dir)->configured;
  if (!configured && project.membership.is_selected) {
    throw failure(format("nothing has been built in {}", build_dir),
                  "build first, as with -c; or give the -g, -k or --build_dir of that build. A "
                  "tree from another machine must keep its path and its .gpubuild folders");
  }
  // In a build directory that has moved, CTest's list still names the programs at the old path.
  if (const Path made_in = builddir::owner_of(build_dir).build_dir;
      configured && !made_in.empty() && real_path(made_in) != real_path(build_dir)) {
    throw failure(
        format("the build in {} was made in {}", build_dir, made_in),
        "its tests run only at that path; move the tree there, or make that a link to it");
  }
  settings::Settings settings = resolver.resolve();
  settings::Work& work = settings.work;
  work.only_tests = true;
  work.dependencies.reset();
  settings.notices = {};
  if (!work.test || !configured) {
    settings.skip = "it is only needed by another member";
    return settings;
  }
  if (work.testing.problem) throw Error(*work.testing.problem);
  append(work.testing.arguments, arguments);
  const gpu::Targets built =
      gpu::parse_target_names(driver::found_in(driver::verify(build_dir, *configured)));
  settings.architectures = {built};
  // For the overview, which should name what was built.
  if (!built.empty()) settings.toolchain.backend = host::backend_for(built[0].vendor);
  warn_of_other_gpus(resolver.host(), built, settings.notices);
  if (driver::last_build_failed(build_dir, *configured))
    settings.notices.warn("the last build did not finish, so the tests may be out of date");
  settings.notices.add(project.notices);
  return settings;
}

void turn_tests_on(options::Invocation& project) {
  project.given[preset::Key("core.test").text()] = {true, {preset::Strength::command_line, "test"}};
  for (const preset::Key key : {preset::Key("core.configure_only"), {"core.file"}, {"core.fresh"}})
    project.given.erase(key.text());
}

}  // namespace

int test(const options::Invocation& typed) {
  options::Invocation invocation = options::on_top_of_build(typed, named_build(typed));
  turn_tests_on(invocation);
  for (options::Invocation& member : invocation.members) {
    if (member.membership.is_selected) turn_tests_on(member);
  }
  if (invocation.has("dry_run")) {
    return print_plan(invocation, [&](const options::Invocation& project) {
      settings::Settings settings =
          test_settings(project, typed.passed_on, settings::Purpose::plan);
      report::print_notices(settings.notices);
      return settings;
    });
  }
  const auto resolve = [&](const options::Invocation& project, const auto& /*findings*/) {
    return test_settings(project, typed.passed_on, settings::Purpose::build);
  };
  return carry_out(invocation, resolve, [](const Path&) {});
}

}  // namespace gpubuild::cli
