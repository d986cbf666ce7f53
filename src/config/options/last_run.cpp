#include "gpubuild/config/options/last_run.hpp"

#include "gpubuild/base/error.hpp"
#include "gpubuild/base/files.hpp"
#include "gpubuild/base/json.hpp"
#include "gpubuild/base/os/loop.hpp"
#include "gpubuild/base/os/system.hpp"
#include "gpubuild/model/cmake/cache.hpp"

namespace gpubuild::options {
namespace {

using preset::Key;

constexpr int k_last_run_format = 1;

Path build_record(const Path& build_dir) {
  return build_dir / os::k_state_folder / "run.json";
}

Path last_run_file(const Path& folder, const Environment& environment) {
  const Path cache = os::cache_folder(environment);
  return cache.empty() ? cache : cache / "last" / (digest(folder.generic_string()) + ".json");
}

// The next run may start in another folder.
std::string anchored(const preset::Option& option, const std::string& value) {
  if (option.type == preset::OptionType::path || option.key == Key("core.with").text())
    return preset::convert({.type = preset::OptionType::path}, value,
                           std::filesystem::current_path())
        .text();
  if (option.key == Key("core.cmake_arg").text()) {
    const Words arguments = cmake::split_arguments(value, os::quoting());
    const Words absolute = cmake::with_absolute_files(arguments);
    if (absolute == arguments) return value;
    return os::quoting() == Quoting::posix ? shell_join(absolute)
                                           : format("\"{}\"", join(absolute, "\" \""));
  }
  const bool names_place = (option.key == Key("core.preset").text() && is_file(value)) ||
                           (option.key == Key("core.remote_cache").text() && is_folder(value));
  return names_place ? absolute_here(value).generic_string() : value;
}

Json record_of(const Invocation& invocation, const Path& build_dir, std::vector<Key> left_out) {
  std::vector<Flag> flags = invocation.flags;
  for (Flag& flag : flags)
    flag.value = anchored(invocation.preset.options[flag.option], flag.value);
  append(left_out, {"core.again", "core.fresh", "core.reconfigure", "core.configure_only",
                    "core.file", "core.dry_run", "core.json"});
  Words words = canonical_words(flags, invocation.preset, left_out);
  const Words omitted = take_out_secrets(words);
  return {{"format", k_last_run_format},
          {"home", invocation.home.generic_string()},
          {"words", words},
          {"omitted", omitted},
          {"build_dir", build_dir.generic_string()}};
}

std::optional<LastRun> parse_record(const Json& json) {
  try {
    if (json.at("format") == k_last_run_format) {
      return LastRun{json.at("words"), json.at("home").get<std::string>(),
                     json.value("omitted", Words()), json.value("build_dir", "")};
    }
  } catch (const Json::exception&) {
    // Missing or damaged.
  }
  return std::nullopt;
}

}  // namespace

void remember_run(const Invocation& invocation, const Path& build_dir) {
  try {
    if (!invocation.has("configure_only") && !invocation.has("file")) {
      // The tests' machine has its own.
      Json record =
          record_of(invocation, build_dir, {"core.jobs", "core.host_file", "core.memory"});
      record["source_dir"] = invocation.source_dir.generic_string();
      record["time"] = os::Seconds(std::chrono::system_clock::now().time_since_epoch()).count();
      write_file(build_record(build_dir), json_text(record));
    }
    const std::string text = json_text(record_of(invocation, build_dir, {}));
    for (const Path& folder : {invocation.source_dir, real_path(invocation.home)}) {
      const Path file = last_run_file(folder, invocation.environment);
      if (!file.empty() && read_file(file) != text) write_file(file, text);
    }
  } catch (const Error&) {
    // A build does not need a home that can be written to.
  }
}

LastRun recall_run(const Invocation& invocation) {
  if (auto run =
          parse_record(read_json(last_run_file(invocation.source_dir, invocation.environment))))
    return *run;
  throw usage_error(format("no earlier run is known in {}", invocation.source_dir),
                    "give the options once, without --again")
      .at("--again");
}

std::optional<LastRun> recall_build(const Invocation& invocation, const Path& build_dir) {
  if (!build_dir.empty()) return parse_record(read_json(build_record(build_dir)));
  const auto last_here =
      parse_record(read_json(last_run_file(invocation.source_dir, invocation.environment)));
  std::vector<Path> files;
  if (last_here) files.push_back(build_record(last_here->build_dir));
  for (const char* depth : {"*", "*/*", "*/*/*"})
    append(files, glob(build_record(invocation.source_dir / depth)));
  Json newest{{"time", 0}};
  for (const Path& file : files) {
    Json json = read_json(file);
    if (parse_record(json) && json["source_dir"] == invocation.source_dir.generic_string() &&
        json["time"] > newest["time"]) {
      newest = json;
    }
  }
  // The first release left no record in the directory.
  return newest.contains("words") ? parse_record(newest) : last_here;
}

std::vector<Flag> flags_to_keep(std::vector<Flag> earlier, const std::vector<Flag>& typed,
                                const preset::Preset& preset) {
  const auto is_build_type = [](const preset::Option& option) {
    return option.key == Key("core.debug").text() ||
           option.key == Key("core.relwithdebinfo").text();
  };
  std::erase_if(earlier, [&](const Flag& old) {
    const preset::Option& option = preset.options[old.option];
    return find_where(typed, [&](const Flag& flag) {
      if (flag.option == old.option) return option.type != preset::OptionType::arguments;
      return is_build_type(option) && is_build_type(preset.options[flag.option]);
    });
  });
  return earlier;
}

}  // namespace gpubuild::options
