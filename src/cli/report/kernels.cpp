#include "gpubuild/cli/report/kernels.hpp"

#include "gpubuild/base/secrets.hpp"
#include "gpubuild/base/shell_words.hpp"
#include "gpubuild/cli/report/messages.hpp"
#include "gpubuild/model/gpu/kernel_names.hpp"

namespace gpubuild::report {
namespace {

using gpu::Figure;
using Rows = std::vector<const ComparedKernel*>;

struct FigureName {
  const char* key;
  std::array<std::string_view, 2> heading;
};

// In the order of the enumerators.
constexpr FigureName k_figure_names[] = {
    {"registers", {"", "registers"}},           {"scalar_registers", {"scalar", "regs"}},
    {"vector_registers", {"vector", "regs"}},   {"accumulator_registers", {"accum", "regs"}},
    {"spill_store_bytes", {"spill", "stores"}}, {"spill_load_bytes", {"spill", "loads"}},
    {"scalar_spills", {"scalar", "spills"}},    {"vector_spills", {"vector", "spills"}},
    {"local_bytes", {"local", "bytes"}},        {"scratch_bytes", {"scratch", "bytes"}},
    {"shared_bytes", {"shared", "bytes"}},      {"occupancy", {"occu-", "pancy"}}};

const FigureName& name_of(Figure figure) {
  return k_figure_names[static_cast<size_t>(figure)];
}

bool is_new(const ComparedKernel& kernel, const GpuKernels& gpu) {
  return gpu.is_compared && !kernel.before;
}

// Up to half of the rows are kept for kernels that have changed, so that an edit always shows.
Rows choose_rows(const GpuKernels& gpu, size_t most) {
  std::vector<bool> is_chosen(gpu.kernels.size());
  size_t count = 0;
  const auto choose = [&](size_t limit, const auto& passes) {
    for (size_t at = 0; at < gpu.kernels.size() && count < limit; ++at) {
      if (is_chosen[at] || !passes(gpu.kernels[at])) continue;
      is_chosen[at] = true;
      ++count;
    }
  };
  const auto is_news = [&](const auto& kernel) {
    return kernel.has_changed() || is_new(kernel, gpu);
  };
  choose(most / 2, is_news);
  choose(most, [](const auto& kernel) { return kernel.now.spills() > 0; });
  choose(most, is_news);
  choose(most, [](const auto& /*kernel*/) { return true; });
  Rows rows;
  for (size_t at = 0; at < gpu.kernels.size(); ++at) {
    if (is_chosen[at]) rows.push_back(&gpu.kernels[at]);
  }
  return rows;
}

std::string value_text(const gpu::Kernel& kernel, Figure figure) {
  const auto found = kernel.figures.find(figure);
  if (found == kernel.figures.end() || !found->second) return "?";
  const bool is_stack = figure == Figure::local_memory || figure == Figure::scratch_memory;
  return format("{}{}", is_stack && kernel.has_dynamic_stack ? ">=" : "", *found->second);
}

std::string change_text(const ComparedKernel& kernel, Figure figure) {
  const int64_t change = kernel.change(figure).value_or(0);
  return change == 0 ? "" : format(" ({:+})", change);
}

// Adds the column to two lines of headings and a line for each row. Returns its width.
size_t add_column(Figure figure, const Rows& rows, os::Channel channel, Words& table) {
  const auto& heading = name_of(figure).heading;
  size_t values = std::max(heading[0].size(), heading[1].size());
  size_t changes = 0;
  for (const ComparedKernel* row : rows) {
    values = std::max(values, value_text(row->now, figure).size());
    changes = std::max(changes, change_text(*row, figure).size());
  }
  auto line = table.begin();
  for (const std::string_view word : heading)
    *line++ += format("  {:>{}}{}", word, values, std::string(changes, ' '));
  for (const ComparedKernel* row : rows) {
    const std::string change = change_text(*row, figure);
    const bool is_worse = (row->change(figure) > 0) != (figure == Figure::occupancy);
    *line++ +=
        format("  {:>{}}{}{}", value_text(row->now, figure), values,
               change.empty() ? "" : paint(channel, is_worse ? Colour::red : Colour::green, change),
               std::string(changes - change.size(), ' '));
  }
  return 2 + values + changes;
}

std::string counts_of(const GpuKernels& gpu) {
  Words parts{counted(gpu.kernels.size(), "kernel")};
  const auto add = [&](const char* what, const auto& passes) {
    if (const auto count = std::ranges::count_if(gpu.kernels, passes); count > 0)
      parts.push_back(format("{} {}", count, what));
  };
  add("with spills", [](const auto& kernel) { return kernel.now.spills() > 0; });
  const size_t without_news = parts.size();
  add("changed", [](const auto& kernel) { return kernel.has_changed(); });
  add("new", [&](const auto& kernel) { return is_new(kernel, gpu); });
  if (!gpu.removed.empty()) parts.push_back(format("{} gone", gpu.removed.size()));
  if (gpu.is_compared && parts.size() == without_news) parts.emplace_back("no figure changed");
  return join(parts, ", ");
}

// The rows' names, as they fit into that width.
Words names_in(const Rows& rows, const GpuKernels& gpu, size_t width) {
  constexpr std::string_view k_new = " (new)";
  const bool has_new =
      std::ranges::any_of(rows, [&](const auto* row) { return is_new(*row, gpu); });
  Words all;
  for (const ComparedKernel& kernel : gpu.kernels) all.push_back(kernel.now.name);
  all = gpu::short_names(all, width - (has_new ? k_new.size() : 0));
  Words names;
  for (const ComparedKernel* row : rows) {
    names.push_back(all[static_cast<size_t>(row - gpu.kernels.data())]);
    if (is_new(*row, gpu)) names.back() += k_new;
  }
  return names;
}

std::string table_of(const GpuKernels& gpu, size_t most_rows, const TableStyle& style) {
  constexpr size_t k_indent = 4;
  constexpr size_t k_least_for_names = 12;
  constexpr size_t k_enough_for_names = 70;
  std::string text =
      format("  {}: {}\n", paint(style.channel, Colour::bold, gpu.name), counts_of(gpu));
  const Rows rows = choose_rows(gpu, most_rows);
  if (rows.empty()) return text;
  Words table(2 + rows.size(), "  ");
  size_t used = k_indent;
  for (const auto& [figure, value] : rows[0]->now.figures)
    used += add_column(figure, rows, style.channel, table);

  // Names that would have to be cut beside the figures get lines of their own.
  const size_t room = style.width - std::min(used, style.width);
  Words names = room < k_least_for_names ? Words() : names_in(rows, gpu, room);
  const bool is_beside =
      room >= k_enough_for_names || (!names.empty() && !has_text(join(names, " "), "..."));
  if (is_beside) {
    table[1] += "  kernel";
  } else {
    names = names_in(rows, gpu, style.width - k_indent);
  }
  for (size_t at = 0; at < rows.size(); ++at) {
    std::string& line = table[2 + at];
    line = is_beside ? format("{}  {}", line, names[at])
                     : format("{}{}\n{}", std::string(k_indent, ' '), names[at], line);
  }
  for (const std::string& line : table)
    text += line.substr(0, line.find_last_not_of(' ') + 1) + "\n";
  if (const size_t rest = gpu.kernels.size() - rows.size(); rest > 0)
    text += format("    and {} more; --verbose and --json have all\n", rest);
  return text;
}

bool has_unknown_spills(const GpuKernels& gpu) {
  return find_where(gpu.kernels, [](const ComparedKernel& kernel) {
    const auto found = kernel.now.figures.find(Figure::spill_stores);
    return found != kernel.now.figures.end() && !found->second;
  });
}

Path from_here(const Path& file) {
  const Path here = absolute_here(".");
  return is_within(file, here) ? file.lexically_relative(here) : file;
}

std::string describe_file(const FileReport& file, const TableStyle& style) {
  constexpr size_t k_rows_for_a_file = 30;
  constexpr size_t k_least_rows = 4;
  const bool is_compared = find_where(file.gpus, [](const auto& gpu) { return gpu.is_compared; });
  std::string text = format(
      "{}{}{}{}\n", paint(style.channel, Colour::bold, from_here(file.source).generic_string()),
      file.target.empty() ? "" : " in " + file.target,
      file.flags.empty() ? "" : " with " + redacted(shell_join(file.flags)),
      !is_compared                                        ? ""
      : file.baseline == FileReport::Baseline::own_object ? ", beside the build's own object"
                                                          : ", beside the last time");
  for (const GpuKernels& gpu : file.gpus) {
    const size_t most = std::max(k_least_rows, k_rows_for_a_file / file.gpus.size());
    text += table_of(gpu, style.lists_all ? gpu.kernels.size() : most, style);
  }
  if (find_where(file.gpus, has_unknown_spills))
    text +=
        "  note: ? is in the code only from CUDA 12.8 and sm_70 on; `-- -Xptxas -v` prints it\n";
  for (const std::string& note : file.notes) text += format("  note: {}\n", note);
  if (!file.flags.empty()) text += format("  object: {}\n", from_here(file.object));
  for (const AssemblyFile& assembly : file.assembly)
    text += format("  {}: {}\n", assembly.name, from_here(assembly.file));
  return text;
}

Json kernel_json(const ComparedKernel& kernel) {
  const auto or_null = [](const std::optional<int64_t>& value) {
    return value ? Json(*value) : Json();
  };
  Json json{{"name", kernel.now.name}, {"symbol", kernel.now.symbol}};
  for (const auto& [figure, value] : kernel.now.figures) json[name_of(figure).key] = or_null(value);
  json["dynamic_stack"] = kernel.now.has_dynamic_stack;
  json["compared_with"] = kernel.before ? Json(kernel.before->name) : Json();
  Json& change = json["change"];
  for (const auto& [figure, value] : kernel.now.figures) {
    if (kernel.before) change[name_of(figure).key] = or_null(kernel.change(figure));
  }
  return json;
}

}  // namespace

std::string describe_files(const std::vector<FileReport>& files, const TableStyle& style) {
  std::string text;
  for (const FileReport& file : files) text += describe_file(file, style);
  return text;
}

Json files_json(const std::vector<FileReport>& files) {
  Json list = Json::array();
  for (const FileReport& file : files) {
    const Json baselines[] = {nullptr, "last_shown", "own_object"};
    Words flags;
    for (const std::string& flag : file.flags) flags.push_back(redacted(flag));
    Json& json =
        list.emplace_back(Json{{"source", file.source.generic_string()},
                               {"object", file.object.generic_string()},
                               {"flags", flags},
                               {"compared_with", baselines[static_cast<size_t>(file.baseline)]},
                               {"notes", file.notes},
                               {"assembly", Json::array()},
                               {"gpus", Json::array()}});
    for (const AssemblyFile& assembly : file.assembly)
      json["assembly"].push_back(
          {{"gpu", assembly.name}, {"path", assembly.file.generic_string()}});
    for (const GpuKernels& gpu : file.gpus) {
      json["gpus"].push_back(
          {{"name", gpu.name}, {"removed", gpu.removed}, {"kernels", Json::array()}});
      Json& kernels = json["gpus"].back()["kernels"];
      for (const ComparedKernel& kernel : gpu.kernels) kernels.push_back(kernel_json(kernel));
    }
  }
  return list;
}

}  // namespace gpubuild::report
