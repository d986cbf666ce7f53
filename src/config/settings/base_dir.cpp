#include "gpubuild/config/settings/base_dir.hpp"

#include "gpubuild/base/os/system.hpp"

namespace gpubuild::settings {
namespace {

// The text of the files in which any release of ccache may find the user's and the system's
// settings.
std::string ccache_configuration(const Path& ccache, const Environment& environment) {
  const auto variable = [&](const char* name) { return Path(lookup(environment, name)); };
  std::string text;
  for (const Path& file :
       {variable("CCACHE_CONFIGPATH"), variable("CCACHE_CONFIGPATH2"),
        variable("CCACHE_DIR") / "ccache.conf", variable("HOME") / ".ccache/ccache.conf",
        variable("HOME") / ".config/ccache/ccache.conf",
        variable("XDG_CONFIG_HOME") / "ccache/ccache.conf",
        variable("USERPROFILE") / ".ccache/ccache.conf",
        variable("LOCALAPPDATA") / "ccache/ccache.conf", variable("APPDATA") / "ccache/ccache.conf",
        variable("ALLUSERSPROFILE") / "ccache/ccache.conf", Path("/etc/ccache.conf"),
        Path("/usr/local/etc/ccache.conf"),
        real_path(ccache).parent_path().parent_path() / "etc/ccache.conf"}) {
    if (is_file(file)) text += format("{}\n{}\n", file, read_file(file).value_or(""));
  }
  return text;
}

// The nearest folder at or above this one that has a ccache.conf; empty if there is none.
Path folder_with_ccache_conf(Path folder) {
  for (; folder.has_relative_path(); folder = folder.parent_path()) {
    if (is_file(folder / "ccache.conf")) return folder;
  }
  return {};
}

// Only ccache knows which of its files wins. But starting it takes longer than the rest of an
// up-to-date build's checks, so it is asked only if something names the setting, and its answer is
// remembered under all those files and the variables that they may use.
std::string ask_for_base_dir(const Path& ccache, const Path& working_dir, host::Prober& prober) {
  const Environment& environment = prober.environment();
  const Words argv{ccache.string(), "--get-config", "base_dir"};
  const auto answer = [](const os::Captured& reply) {
    return reply.exit.ok() ? std::string(trim(reply.output)) : "";
  };
  // From 4.13 on, ccache looks for a project's file from where it runs, which the prober cannot
  // set.
  if (const Path folder = folder_with_ccache_conf(working_dir);
      !folder.empty() && has_text(read_file(folder / "ccache.conf").value_or(""), "base_dir"))
    return answer(os::capture({argv, folder, environment, false}, std::chrono::seconds(10)));

  const std::string files = ccache_configuration(ccache, environment);
  const std::string own = lookup(environment, "CCACHE_BASEDIR");
  if (own.empty() && !has_text(files, "base_dir") && !has_text(files, "cache_dir")) return {};
  std::string circumstances = files;
  for (const auto& [name, value] : environment) {
    const auto is_used_in = [&name = name](const std::string& text) {
      return has_text(text, "$" + name) || has_text(text, "${" + name);
    };
    if (name.starts_with("CCACHE_") || is_used_in(files) || is_used_in(own))
      circumstances += format("{}={}\n", name, value);
  }
  return answer(prober.ask({.argv = argv,
                            .circumstances = circumstances,
                            .patience = host::Prober::Patience::waits_and_retries}));
}

}  // namespace

bool can_be_mapped(std::string_view folder) {
  return folder.find_first_of("=\"$`\\\n") == std::string_view::npos;
}

bool base_dir_covers_checkout(const Settings& settings, host::Host& host) {
  const Path& ccache = settings.cache.program;
  const Path& source_dir = settings.configuration.source_dir;
  const Path& build_dir = settings.configuration.build_dir;
  if (ccache.empty() || host::is_sccache(ccache) || host.is_saved()) return false;
  for (const Path& folder : {source_dir, build_dir, settings.membership.stack_dir}) {
    if (!can_be_mapped(folder.generic_string())) return false;
  }
  const Path& working_dir = is_within(build_dir, source_dir) ? build_dir : source_dir;
  const std::vector<Path> folders =
      os::search_path(ask_for_base_dir(ccache, working_dir, host.prober()));
  return find_where(folders,
                    [&](const Path& folder) { return is_within(source_dir, real_path(folder)); });
}

}  // namespace gpubuild::settings
