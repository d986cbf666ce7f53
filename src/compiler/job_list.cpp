#include "gpubuild/compiler/job_list.hpp"

#include "gpubuild/base/format.hpp"
#include "gpubuild/base/shell_words.hpp"

namespace gpubuild::compiler {
namespace {

constexpr size_t k_most_jobs = 1024;

std::optional<JobList> parse_gcc_or_clang(std::string_view text) {
  JobList list{.driver = has_text(text, "COLLECT_GCC=") ? Driver::gcc : Driver::clang};
  for (const std::string_view line : lines(text)) {
    if (line.starts_with(list.driver == Driver::gcc ? " " : " \"")) {
      if (list.jobs.emplace_back(shell_split(line)).empty() || list.jobs.size() > k_most_jobs)
        return std::nullopt;
    } else if (line.starts_with("COLLECT_GCC=")) {
      list.program = split_once(line, "=").second;
    } else if (line.starts_with("Reading specs from ")) {
      list.configuration_files.emplace_back(split_once(line, " from ").second);
    } else if (line.starts_with("Configuration file: ")) {
      list.configuration_files.emplace_back(split_once(line, ": ").second);
    } else if (has_text(line, "error: ")) {
      return std::nullopt;
    } else if (has_text(line, "warning: ")) {
      list.messages += format("{}\n", line);
    }
  }
  if (list.driver == Driver::clang) {
    const Words* own = find_where(
        list.jobs, [](const Words& job) { return job.size() > 1 && job[1].starts_with("-cc1"); });
    if (own != nullptr) list.program = own->front();
  }
  return list;
}

// Splits one of nvcc's shell lines into words; nothing if a shell would do more than unquote it.
std::optional<Words> nvcc_job(std::string_view line, const Environment& environment) {
  constexpr std::string_view k_cicc = "\"$CICC_PATH";
  const bool is_cicc = line.starts_with(k_cicc);
  if (line.find_first_of("$`", is_cicc ? k_cicc.size() : 0) != std::string_view::npos)
    return std::nullopt;
  Words job;
  for (ShellWord& word : scan_shell_words(line, Quoting::posix)) {
    const bool is_bare = word.end - word.begin == word.text.size();
    if (is_bare && word.text.find_first_of("<>|&;*?(~") != std::string::npos) return std::nullopt;
    job.push_back(std::move(word.text));
  }
  if (job.empty()) return std::nullopt;
  if (is_cicc) job[0].replace(0, k_cicc.size() - 1, lookup(environment, "CICC_PATH"));
  return job;
}

std::optional<JobList> parse_nvcc(std::string_view text) {
  JobList list{.driver = Driver::nvcc};
  for (std::string_view line : lines(text)) {
    if (!line.starts_with("#$ ")) {
      list.messages += format("{}\n", line);
      continue;
    }
    line.remove_prefix(3);
    const auto [name, value] = split_once(line, "=");
    if (name != line && std::all_of(name.begin(), name.end(), is_name_character)) {
      list.environment[std::string(name)] = value;
    } else if (!line.starts_with("rm ")) {
      auto job = nvcc_job(line, list.environment);
      if (!job || list.jobs.size() == k_most_jobs) return std::nullopt;
      list.jobs.push_back(std::move(*job));
    }
  }
  list.program = lookup(list.environment, "_HERE_") + "/nvcc";
  return list;
}

}  // namespace

std::optional<JobList> parse_job_list(std::string_view text) {
  auto list = has_text(text, "#$ _HERE_=") ? parse_nvcc(text) : parse_gcc_or_clang(text);
  return list && !list->program.empty() && !list->jobs.empty() ? list : std::nullopt;
}

Jobs rename_temporaries(Jobs jobs, const Path& folder,
                        const std::function<std::string(std::string_view, size_t)>& rename) {
  const std::string start = folder.string();
  std::map<std::string, size_t> numbers;
  for (Words& job : jobs) {
    for (std::string& word : job) {
      for (size_t at = 0; (at = word.find(start, at)) != std::string::npos;) {
        const size_t first = at + start.size() + 1;
        if (word[first - 1] != '/' && word[first - 1] != '\\') {
          ++at;
          continue;
        }
        const std::string name = word.substr(first, word.find(',', first) - first);
        const std::string renamed =
            rename(name, numbers.try_emplace(name, numbers.size()).first->second);
        word.replace(at, first - at + name.size(), renamed);
        at += renamed.size();
      }
    }
  }
  return jobs;
}

}  // namespace gpubuild::compiler
