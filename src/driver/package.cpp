#include "common.hpp"
#include "gpubuild/base/json.hpp"
#include "gpubuild/base/secrets.hpp"
#include "gpubuild/driver/package/publish.hpp"

namespace gpubuild::steps {
namespace {

std::string manifest_facts(const settings::Settings& settings) {
  const settings::Configuration& configuration = settings.configuration;
  const std::string state = builddir::state_folder(configuration.build_dir).generic_string();
  Json facts{{"preset", settings.preset},
             {"backend", backend_name(settings.toolchain.backend)},
             {"toolchain_version", settings.toolchain.version},
             {"architectures", settings.architectures.names()},
             {"build_type", configuration.build_type},
             {"options", Json::object()}};
  if (!settings.work.package_suffix.empty()) facts["suffix"] = settings.work.package_suffix;
  for (const settings::Variable& variable : configuration.variables) {
    if (!variable.name.starts_with("GPUBUILD_") && !has_text(variable.value, state))
      facts["options"][variable.name] = redacted_value(variable.name, variable.value);
  }
  return json_line(facts);
}

class PackageStep : public Step {
public:
  PackageStep(const os::Command& cpack, const action::Publish& publish)
      : Step({"package", {cpack, {action::Remove{{publish.folder.generic_string()}}}, {publish}}}),
        m_publish(publish) {}

  bool is_needed(Execution& execution) const override {
    if (!package::packages_are_current(m_publish.build_dir, m_publish.fingerprint)) return true;
    list_packages(execution);
    return false;
  }

  void run(Execution& execution) const override {
    execution.execute(listing().recipe);
    list_packages(execution);
  }

private:
  void list_packages(const Execution& execution) const {
    execution.outcome().packages = package::current_packages(m_publish.build_dir);
  }

  action::Publish m_publish;
};

}  // namespace

// CPack works in a folder of its own, and only finished packages are moved out of it.
StepPointer package_step(const SharedSettings& settings) {
  const settings::Configuration& configuration = settings->configuration;
  const Path folder = builddir::state_folder(configuration.build_dir) / "packaging";
  const Words argv = with(
      {configuration.program("cpack"), "-G", upper(join(settings->work.package_formats, ";")),
       "--config", configuration.our_file("cpack").generic_string(), "-B", folder.generic_string()},
      build_type_option(*settings, "-C"));
  const std::string facts = manifest_facts(*settings);
  os::Command cpack = in_build_dir(*settings, argv);
  if (const std::string& suffix = settings->work.package_suffix; !suffix.empty())
    cpack.env["GPUBUILD_PACKAGE_SUFFIX"] = package::name_suffix(suffix);
  return std::make_shared<PackageStep>(
      cpack, action::Publish{folder, configuration.build_dir, configuration.program("cmake"), facts,
                             digest(join(argv, "\n") + facts)});
}

}  // namespace gpubuild::steps
