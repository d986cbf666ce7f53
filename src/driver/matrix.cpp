#include "gpubuild/driver/matrix.hpp"

#include <numeric>

#include "gpubuild/base/error.hpp"
#include "gpubuild/base/json.hpp"
#include "gpubuild/base/shell_words.hpp"
#include "gpubuild/schedule/history.hpp"

namespace gpubuild::driver {
namespace {

struct Share {
  std::string name;
  gpu::Targets targets;
};

std::string processor_name(const gpu::Target& target) {
  return gpu::Target{target.vendor, target.processor}.name();
}

// An AMD GPU's family as TheRock names it, or an NVIDIA GPU's generation.
std::string family_name(const gpu::Target& target) {
  const bool is_amd = target.vendor == gpu::Vendor::amd;
  for (const gpu::Group& group : is_amd ? gpu::table().families : gpu::table().generations) {
    if (contains(group.processors, target.processor) && (!is_amd || group.name.starts_with("gfx")))
      return std::string(split_once(group.name, "-").first);
  }
  return processor_name(target);
}

std::vector<Share> grouped(const gpu::Targets& targets,
                           std::string (*name_of)(const gpu::Target&)) {
  std::vector<Share> shares;
  for (const gpu::Target& target : targets) {
    Share* share = find_named(shares, name_of(target));
    (share != nullptr ? *share : shares.emplace_back(Share{name_of(target)}))
        .targets.push_back(target);
  }
  return shares;
}

std::vector<Share> balanced(const std::vector<Share>& processors, size_t count,
                            const schedule::History& history) {
  // A processor that was never built is taken to cost the mean of those that were.
  std::vector<double> costs;
  for (const Share& processor : processors) {
    const auto found = history.find(schedule::processor_entry(processor.targets[0].processor));
    costs.push_back(found != history.end() ? found->second.seconds : 0);
  }
  const auto known = static_cast<double>(
      std::count_if(costs.begin(), costs.end(), [](double cost) { return cost > 0; }));
  std::replace(costs.begin(), costs.end(), 0.0,
               known > 0 ? std::accumulate(costs.begin(), costs.end(), 0.0) / known : 1.0);
  for (size_t at = 0; at < costs.size(); ++at)
    costs[at] *= static_cast<double>(gpu::cmake_names(processors[at].targets).size());

  std::vector<Share> shares;
  for (std::vector<size_t> members : schedule::partition(costs, count)) {
    std::sort(members.begin(), members.end());
    Share& share = shares.emplace_back();
    for (const size_t member : members) {
      share.name += (share.name.empty() ? "" : "-") + processors[member].name;
      append(share.targets, processors[member].targets);
    }
  }
  return shares;
}

}  // namespace

std::vector<MatrixJob> split_build(const gpu::Targets& targets, const std::string& how,
                                   const schedule::History& history, const Words& args) {
  std::vector<Share> shares = grouped(targets, how == "family" ? family_name : processor_name);
  if (const int64_t count = parse_integer(how).value_or(0); count > 0) {
    shares = balanced(shares, static_cast<size_t>(count), history);
  } else if (how != "architecture" && how != "family") {
    throw usage_error(format("cannot split by '{}'", how),
                      "give architecture, family, or a number of jobs")
        .at("--split");
  }
  if (shares.empty()) return {{"build", {}, args}};

  std::vector<MatrixJob> jobs;
  for (const Share& share : shares) {
    MatrixJob& job =
        jobs.emplace_back(MatrixJob{share.name, gpu::target_names(share.targets), args});
    // Commas, because a semicolon would not survive an unquoted expansion in a pipeline's script.
    job.args.push_back("--architecture=" + join(job.architectures, ","));
  }
  return jobs;
}

std::string matrix_text(const std::vector<MatrixJob>& jobs, const std::optional<MatrixJob>& fat,
                        const std::string& style) {
  const auto as_json = [&](const MatrixJob& job) {
    // A workflow can put only a string into a command line.
    return Json{{"name", job.name},
                {"architectures", job.architectures},
                {"args", style == "github" ? Json(shell_join(job.args)) : Json(job.args)}};
  };
  Json include = Json::array();
  for (const MatrixJob& job : jobs) include.push_back(as_json(job));
  // GitHub takes every key of a matrix for a dimension.
  Json json = style == "json" ? Json{{"schema", 1}, {"include", include}}
              : fat           ? Json{{"matrix", {{"include", include}}}}
                              : Json{{"include", include}};
  if (fat) json["fat"] = as_json(*fat);
  if (style == "json") return json_text(json);
  if (style == "github") return json_line(json) + "\n";

  // The parent pipeline adds its image and cache to the hidden job. A JSON string is valid YAML.
  const auto entry = [&](const MatrixJob& job, const std::string& more) {
    const std::string command = "gpubuild " + shell_join(job.args);
    return style == "gitlab" ? format("\n{}:\n  extends: .gpubuild\n{}  script:\n    - {}\n",
                                      json_line(job.name), more, json_line(command))
                             : format("{:<12}{}\n", job.name + " ", command);
  };
  std::string text = style == "gitlab" ? ".gpubuild:\n  stage: build\n" : "";
  Json needs = Json::array();
  for (const MatrixJob& job : jobs) {
    text += entry(job, "");
    needs.push_back({{"job", job.name}, {"artifacts", false}});
  }
  return text + (fat ? entry(*fat, format("  needs: {}\n", json_line(needs))) : "");
}

}  // namespace gpubuild::driver
