#include "gpubuild/config/settings/choosers.hpp"

#include "gpubuild/base/units.hpp"
#include "gpubuild/config/options/command_line.hpp"
#include "gpubuild/config/preset/load.hpp"
#include "gpubuild/model/gpu/target_spec.hpp"
#include "sandbox.hpp"

namespace gpubuild::test {
namespace {

using cmake::Use;
using host::Backend;
using preset::Fact;

// A described machine and project under the `cmake` preset. Nothing is on PATH, and nothing runs.
struct Choosing : preset::Facts {
  host::SavedHost machine{.system = {.family = "linux", .id = "debian"},
                          .limits = {{8, "the test"}, {8 * k_gibibyte, "the test"}}};
  Environment environment{{"PATH", "/no/such/folder"}};
  std::optional<std::string> project_file;  // the text of gpubuild.toml
  cmake::Project text;
  project::Findings findings;
  std::map<Fact, preset::Value> facts{{Fact::os, "linux"}, {Fact::build_type, "Release"}};
  settings::Diagnostics diagnostics;
  int times_read = 0;

  preset::Setting fact(Fact wanted) override { return {facts[wanted]}; }
  preset::Value inspect(const std::string& /*function*/, const Words& /*arguments*/,
                        bool /*from_project*/) override {
    return {};
  }

  void add_gpu(const char* name, bool integrated = false) {
    machine.gpus.push_back({gpu::parse_target_name(name).value(), integrated});
  }
  void add_toolchain(Backend kind, const Words& targets = {}) {
    machine.toolchains.push_back(
        {.backend = kind, .compiler = "/sdk/bin/compiler", .targets = targets});
  }

  // Calls the function with a scope for these arguments, the host and the project.
  template <typename Function>
  auto with(const std::string& arguments, Function choose) {
    const preset::Preset preset = preset::load_preset(
        {.preset = "cmake", .source_dir = "/project", .read = [&](const Path& /*file*/) {
           return project_file;
         }});
    const preset::GivenOptions given =
        options::given_options(options::parse_command_line(shell_split(arguments), preset), preset);
    const Path home = "/project";
    preset::Scope scope(preset, given, environment, home, *this);
    host::Host host(environment, {.recall = false, .remember = false});
    host.assume_hardware(machine);
    host.assume_toolchains(machine);
    const auto read = [&] {
      ++times_read;
      return text;
    };
    settings::KnownProject project(read, findings);
    diagnostics = {};
    return choose(scope, host, project);
  }

  settings::BackendChoice backend(const std::string& arguments = "") {
    return with(arguments, [&](auto& scope, auto& host, auto& project) {
      return settings::choose_backend(scope, host, project, diagnostics.notices);
    });
  }
  settings::ArchitectureChoice architectures(Backend kind, const std::string& arguments = "") {
    return with(arguments, [&](auto& scope, auto& host, auto& project) {
      return settings::choose_architectures(scope, host, project, {kind}, diagnostics.notices);
    });
  }
  Words names(Backend kind, const std::string& arguments = "") {
    return architectures(kind, arguments).architectures.names();
  }
  settings::Configuration configuration(const std::string& arguments) {
    return with(arguments, [&](auto& scope, auto& host, auto& project) {
      const settings::Build build{"/project", "/project/build/release", "Release"};
      return settings::choose_configuration(scope, host, project, build, diagnostics);
    });
  }
  settings::Work work(const std::string& arguments) {
    return with(arguments, [&](auto& scope, auto& host, auto& /*project*/) {
      return settings::choose_work(scope, host, "/project", false, diagnostics);
    });
  }
  settings::Cache cache(const std::string& arguments) {
    return with(arguments, [&](auto& scope, auto& host, auto& /*project*/) {
      return settings::choose_cache(scope, host, Backend::cpu, diagnostics.notices);
    });
  }

  std::string said() const {
    std::string all;
    for (const Notice& notice : diagnostics.notices.all()) all += notice.text + "\n";
    return all;
  }
};

}  // namespace

TEST_CASE_FIXTURE(Choosing, "a typed list names the backend, and the project is not read") {
  CHECK(backend("-a sm_90").backend == Backend::cuda);
  CHECK(backend("-a gfx90a").origin.text == "-a");
  CHECK(backend("--backend cpu").backend == Backend::cpu);
  CHECK(backend("--cmake-darg GPU_TARGETS=gfx90a").backend == Backend::hip);
  CHECK(times_read == 0);
}

TEST_CASE_FIXTURE(Choosing, "the host decides between two backends that the project has") {
  text.hip.language = text.cuda.language = Use::sometimes;
  CHECK(backend().backend == Backend::cpu);
  CHECK(said() == Has{"no GPU toolchain is installed"});
  add_toolchain(Backend::cuda);
  CHECK(backend().origin.text == "the only GPU toolchain installed");
  add_gpu("gfx1103", true);
  CHECK(backend().backend == Backend::hip);
  add_gpu("sm_86");
  CHECK(backend().backend == Backend::cuda);
}

TEST_CASE_FIXTURE(Choosing, "a project with no sign of a GPU builds on any host") {
  CHECK(backend().is_guess);
  CHECK_FALSE(backend().host_problem);
  CHECK(backend("-a auto").backend == Backend::cpu);
  CHECK(backend("-a auto").host_problem);
  findings.backend = "cuda";
  CHECK(backend().backend == Backend::cuda);
}

TEST_CASE_FIXTURE(Choosing, "without a list, the project's own holds, else this machine's cards") {
  CHECK(architectures(Backend::hip).no_architectures);
  add_gpu("gfx1103", true);
  add_gpu("gfx1100");
  CHECK(names(Backend::hip) == Words{"gfx1100"});
  CHECK(said() == Has{"leaving out the integrated GPU gfx1103"});
  text.hip.has_own_list = true;
  CHECK(names(Backend::hip).empty());
  findings.has_own_list = false;
  CHECK(names(Backend::hip) == Words{"gfx1100"});
}

TEST_CASE_FIXTURE(Choosing, "a typed target must be buildable, and `all` is what is") {
  add_toolchain(Backend::hip, {"gfx908", "gfx90a"});
  CHECK(architectures(Backend::hip, "-a gfx90a,gfx942").unbuildable.size() == 1);
  CHECK(names(Backend::hip, "-a all") == Words{"gfx908", "gfx90a"});
  CHECK(names(Backend::hip, "-a gfx908,gfx90a --ci_gfx gfx90a") == Words{"gfx90a"});
  CHECK(error_of([&] { names(Backend::hip, "-a sm_90"); }) == Has{"not a target of the hip"});
}

TEST_CASE_FIXTURE(Choosing, "the user's variables and generator beat the preset's") {
  environment["CMAKE_GENERATOR"] = "Xcode";
  CHECK(configuration("").generator.name == "Xcode");
  CHECK(configuration("--no-ninja").generator.program == "make");
  CHECK(configuration("--ninja --cmake-arg '-G Other'").generator.name == "Other");
  CHECK(configuration("").value("CMAKE_BUILD_TYPE") == "Release");
  const auto own = configuration(
      "--cmake-darg CMAKE_BUILD_TYPE=Mine --cmake-darg CMAKE_PROJECT_INCLUDE_BEFORE=mine.cmake");
  CHECK(own.value("CMAKE_BUILD_TYPE") == "Mine");
  CHECK(own.value("GPUBUILD_CHAINED_INCLUDE") == "mine.cmake");
}

TEST_CASE_FIXTURE(Choosing, "the request knows what the user has asked for and fixed") {
  const auto request = [&](const std::string& arguments) {
    const settings::Configuration configured = configuration(arguments);
    return with(arguments, [&](auto& scope, auto& /*host*/, auto& project) {
      return settings::choose_request(scope, project, {.backend = {Backend::cuda}}, {}, configured);
    });
  };
  CHECK_FALSE(request("").requested.gpu);
  CHECK(request("-a sm_90").requested.gpu);
  CHECK(request("--cmake-darg USE_CUDA=OFF").fixed.at("USE_CUDA") == "--cmake-darg");
}

TEST_CASE_FIXTURE(Choosing, "packages are of the system's own kind") {
  CHECK(work("").package_formats.empty());
  CHECK(work("--package host,zip").package_formats == Words{"deb", "zip"});
  machine.system.id = "unheard-of";
  CHECK(work("--system-install").package_formats == Words{"tgz"});
  CHECK(diagnostics.problems.size() == 1);
}

TEST_CASE_FIXTURE(Choosing, "only a cache that was asked for is missed") {
  CHECK_FALSE(cache("").problem);
  CHECK(cache("--cache ccache").problem);
  CHECK(cache("--remote-cache shared").problem);
  CHECK(error_of([&] { cache("--cache off --remote-cache shared"); }) == Has{"cannot go with"});
}

TEST_CASE_FIXTURE(Choosing, "jobs follow the memory, and a budget needs a plausible size") {
  CHECK(settings::choose_jobs({}, machine.system, machine.limits, diagnostics.notices)
            .value.number() == 4);
  const auto budget = [&](const std::string& arguments) {
    return with(arguments, [&](auto& scope, auto& host, auto& /*project*/) {
      return settings::choose_scheduling(scope, host.limits(), 4, {}, diagnostics.notices).memory;
    });
  };
  CHECK_FALSE(budget(""));
  CHECK(budget("--memory 512M") == 512 * k_mebibyte);
  CHECK(error_of([&] { budget("--memory 512"); }) == Has{"not a usable amount"});
}

TEST_CASE_FIXTURE(Choosing, "a step that copies or edits needs exactly one destination") {
  const auto arguments = [&](const std::string& fields) {
    project_file = "[[steps]]\nname = 'mine'\n" + fields;
    const settings::Work work = with("", [&](auto& scope, auto& host, auto& /*project*/) {
      return settings::choose_work(scope, host, "/project", false, diagnostics);
    });
    return work.extra_steps.at(0).arguments;
  };
  CHECK(arguments("copy = ['a', 'b']\nto = 'c'") ==
        Words{"/project/c", "/project/a", "/project/b"});
  const std::pair<std::string, const char*> refused[] = {
      {"copy = ['a', 'b']\nto = '{env.UNSET}'", "'to' of the step mine is empty"},
      {"copy = 'a'\nto = ['b', 'c']", "'to' of the step mine names several paths"},
      {"edit_json = '{env.UNSET}'\nset.a = 'b'", "'edit_json' of the step mine is empty"}};
  for (const auto& row : refused) CHECK(error_of([&] { arguments(row.first); }) == Has{row.second});
}

TEST_CASE("the stronger of -g and -k gives the build type") {
  Notices notices;
  const preset::Setting typed{true, {preset::Strength::command_line}};
  const preset::Setting from_file{true, {preset::Strength::project}};
  CHECK(settings::choose_build_type({}, {}, notices).value.text() == "Release");
  CHECK(settings::choose_build_type(from_file, typed, notices).value.text() == "RelWithDebInfo");
  CHECK(notices.all().empty());
  CHECK(settings::choose_build_type(typed, typed, notices).value.text() == "Debug");
  CHECK(notices.all().size() == 1);
}

}  // namespace gpubuild::test
