#include "gpubuild/config/options/last_run.hpp"

#include "gpubuild/base/error.hpp"
#include "gpubuild/base/files.hpp"
#include "gpubuild/base/os/loop.hpp"
#include "gpubuild/base/os/system.hpp"
#include "gpubuild/base/record.hpp"
#include "gpubuild/config/preset/load.hpp"
#include "gpubuild/config/settings/remote_cache.hpp"
#include "gpubuild/model/cmake/cache.hpp"

namespace gpubuild::options {
namespace {

using preset::Key;
using preset::Option;
using preset::OptionType;

// Format 1 held its strings as UTF-8, with U+FFFD for other bytes. Format 2 holds any bytes.
constexpr int k_last_run_format = 2;

Path build_record(const Path& build_dir) {
  return build_dir / os::k_state_folder / "run.json";
}

Path last_run_file(const Path& folder, const Environment& environment) {
  const Path cache = os::cache_folder(environment);
  return cache.empty() ? cache : cache / "last" / (digest(folder.generic_string()) + ".json");
}

// A remote cache's folder becomes an absolute address, whether or not it exists yet.
std::string absolute_cache_address(const std::string& value) {
  if (trim(value).empty() || value.starts_with("file:/") || Path(value).is_absolute()) return value;
  try {
    const settings::RemoteCache cache(value, false);
    return cache.folder().empty() ? value : cache.secret_setting();
  } catch (const Error&) {
    return value;  // not a folder
  }
}

// The value with its relative paths made absolute, since the next run may start in another folder.
std::string with_absolute_paths(const Option& option, const std::string& value) {
  if (option.type == OptionType::path || option.is("core.with"))
    return convert(Option{.type = OptionType::path}, value, std::filesystem::current_path()).text();
  if (option.is("core.remote_cache")) return absolute_cache_address(value);
  if (option.is("core.cmake_arg")) {
    const Words arguments = cmake::split_arguments(value, os::quoting());
    const Words absolute = cmake::with_absolute_files(arguments);
    if (absolute == arguments) return value;
    return os::quoting() == Quoting::posix ? shell_join(absolute)
                                           : format("\"{}\"", join(absolute, "\" \""));
  }
  const bool names_file = option.is("core.preset") &&
                          !contains(preset::built_in_presets(), lower(value)) && is_file(value);
  return names_file ? absolute_here(value).generic_string() : value;
}

// One flag, or the flags that spell one argument between them: --sbatch-arg -c --sbatch-arg 4.
struct Choice {
  const Option* option;
  std::vector<Flag> flags;
  std::string text;  // their values, with absolute paths
};

std::vector<Choice> choices_in(const std::vector<Flag>& flags, const preset::Preset& preset) {
  std::vector<Choice> choices;
  for (const Flag& flag : flags) {
    const Option& option = preset.options[flag.option];
    Choice* last = choices.empty() ? nullptr : &choices.back();
    const bool awaits_value = last != nullptr && last->option == &option &&
                              option.type == OptionType::arguments && last->text.starts_with('-') &&
                              last->text.find_first_of("= ") == std::string::npos;
    if (awaits_value && !flag.takes_back && !flag.value.starts_with('-')) {
      last->flags.push_back(flag);
      last->text += " " + flag.value;
    } else {
      choices.push_back({&option, {flag}, with_absolute_paths(option, flag.value)});
    }
  }
  return choices;
}

// What an argument for CMake sets: "-DNAME" for a variable, "-G" for the generator, and so on.
std::string cmake_subject(const std::string& argument) {
  std::string letter = argument.substr(0, 2);
  if (letter == "-G" || letter == "-A" || letter == "-T") return letter;
  const auto definition =
      letter == "-D" ? cmake::parse_definition(argument.substr(2)) : std::nullopt;
  return definition ? "-D" + definition->name : argument;
}

// Names for all that the choice sets. Equal names mean the same thing.
Words subjects_of(const Choice& choice) {
  const Option& option = *choice.option;
  if (option.type != OptionType::arguments || choice.flags[0].takes_back) return {option.key};
  if (option.is("core.cmake_darg"))
    return {cmake_subject(choice.text.starts_with("-D") ? choice.text : "-D" + choice.text)};
  if (!option.is("core.cmake_arg")) return {format("{}={}", option.key, choice.text)};
  Words subjects = cmake::split_arguments(choice.text, os::quoting());
  for (std::string& argument : subjects) argument = cmake_subject(argument);
  return subjects;
}

bool chooses_build_type(const Choice& choice) {
  return (choice.option->is("core.debug") || choice.option->is("core.relwithdebinfo")) &&
         choice.text == "true";
}

bool is_replaced(const Choice& old, const std::vector<Choice>& later) {
  Words remaining = subjects_of(old);
  for (const Choice& choice : later) {
    if (choice.flags[0].takes_back && choice.option->key == old.option->key) return true;
    if (chooses_build_type(choice) && chooses_build_type(old)) return true;
    for (const std::string& subject : subjects_of(choice)) std::erase(remaining, subject);
  }
  return remaining.empty();
}

// The choices after the one at `index` that can replace it. Within one command line, one option
// does not replace another, the items of a list add up, and a preset's own arguments may repeat on
// purpose.
std::vector<Choice> rivals_of(size_t index, const std::vector<Choice>& choices) {
  const Option& option = *choices[index].option;
  const bool keeps_all = option.type == OptionType::list ||
                         (option.type == OptionType::arguments && !option.is_core());
  std::vector<Choice> rivals;
  for (size_t later = index + 1; later < choices.size(); ++later) {
    const Choice& choice = choices[later];
    if (choice.option->key == option.key && (!keeps_all || choice.flags[0].takes_back))
      rivals.push_back(choice);
  }
  return rivals;
}

Json record_of(const Invocation& invocation, const Path& build_dir,
               const std::vector<Key>& left_out) {
  std::vector<Flag> flags = flags_to_keep(invocation.flags, {}, invocation.preset);
  for (Flag& flag : flags)
    flag.value = with_absolute_paths(invocation.preset.options[flag.option], flag.value);
  Words words = canonical_words(flags, invocation.preset, left_out);
  const Words omitted = take_out_secrets(words);
  return {{"format", k_last_run_format},       {"home", to_record(invocation.home)},
          {"words", to_record(words)},         {"omitted", to_record(omitted)},
          {"build_dir", to_record(build_dir)}, {"member_here", to_record(invocation.member_here)}};
}

// Empty if the record lacks it.
template <typename T>
T recorded(const Json& json, const char* key) {
  if (!json.contains(key)) return {};
  return json.at("format") == 1 ? json.at(key).get<T>() : from_record<T>(json.at(key));
}

std::optional<LastRun> parse_record(const Json& json) {
  try {
    const bool is_known = json.at("format") == 1 || json.at("format") == k_last_run_format;
    if (is_known && json.contains("words") && json.contains("home")) {
      return LastRun{recorded<Words>(json, "words"), recorded<std::string>(json, "home"),
                     recorded<Words>(json, "omitted"), recorded<std::string>(json, "build_dir"),
                     recorded<std::string>(json, "member_here")};
    }
  } catch (const Json::exception&) {
    // A missing or damaged record counts as none.
  }
  return std::nullopt;
}

}  // namespace

void remember_run(const Invocation& invocation, const Path& build_dir) {
  try {
    if (!invocation.has("configure_only") && !invocation.has("file")) {
      // The machine that runs the tests has its own cores, memory and GPUs.
      Json record =
          record_of(invocation, build_dir, {"core.jobs", "core.host_file", "core.memory"});
      record["source_dir"] = to_record(invocation.source_dir);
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
  const Json json = read_json(last_run_file(invocation.source_dir, invocation.environment));
  const auto run = parse_record(json);
  // In format 2 no string holds U+FFFD itself.
  if (run && !has_text(json_line(json), "\xef\xbf\xbd")) return *run;
  throw usage_error(
      run ? "an earlier gpubuild recorded the last run, and lost the bytes in it that "
            "are not UTF-8"
          : format("no earlier run is known in {}", invocation.source_dir),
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
    if (parse_record(json) && json["source_dir"].is_string() &&
        recorded<std::string>(json, "source_dir") == invocation.source_dir.generic_string() &&
        json["time"] > newest["time"]) {
      newest = json;
    }
  }
  // A build directory that an older gpubuild made may have no record.
  return newest.contains("words") ? parse_record(newest) : last_here;
}

std::vector<Flag> flags_to_keep(const std::vector<Flag>& earlier, const std::vector<Flag>& typed,
                                const preset::Preset& preset) {
  const std::vector<Choice> choices = choices_in(earlier, preset);
  const std::vector<Choice> typed_choices = choices_in(typed, preset);
  std::vector<Flag> kept;
  for (size_t index = 0; index < choices.size(); ++index) {
    const Choice& choice = choices[index];
    // A --no-NAME that only cancelled earlier values is dropped; one that turns its option off
    // stays.
    const bool is_spent = choice.flags[0].takes_back && !choice.option->implicit;
    if (choice.option->remembered && !is_spent && !is_replaced(choice, typed_choices) &&
        !is_replaced(choice, rivals_of(index, choices)))
      append(kept, choice.flags);
  }
  return kept;
}

}  // namespace gpubuild::options
