#include "gpubuild/compiler/split.hpp"

#include <set>

#include "gpubuild/base/format.hpp"

namespace gpubuild::compiler {
namespace {

// The job without any use of the option, which takes up `count` words with its values.
Words without(Words job, std::string_view option, ptrdiff_t count) {
  for (auto found = job.begin();
       job.end() - (found = std::find(found, job.end(), option)) >= count;)
    found = job.erase(found, found + count);
  return job;
}

Words replaced(Words job, const std::string& from, const std::string& to) {
  std::replace(job.begin(), job.end(), from, to);
  return job;
}

// The job with more words at index `at`, since clang wants -cc1 first and the source last.
Words inserted(Words job, size_t at, const Words& more) {
  job.insert(job.begin() + static_cast<ptrdiff_t>(std::min(at, job.size())), more.begin(),
             more.end());
  return job;
}

Words listing_headers(const Words& job, const Path& depfile) {
  return inserted(job, 2,
                  {"-dependency-file", depfile.string(), "-MT", "text", "-sys-header-deps"});
}

Pass clang_pass(Words job, const Path& stem) {
  Pass pass{.text = Path(stem).concat(".text"), .depfile = Path(stem).concat(".d")};
  for (const char* action : {"-emit-obj", "-emit-llvm-bc", "-S", "-E"})
    job = without(job, action, 1);
  pass.command = inserted(listing_headers(without(job, "-o", 2), pass.depfile), 2,
                          {"-E", "-v", "-o", pass.text.string()});
  return pass;
}

// `command` is a driver's, and already preprocesses into `text`.
Pass driver_pass(const Words& command, const Path& text) {
  const Path depfile = Path(text).concat(".d");
  return {with(command, {"-Wp,-v", "-MD", "-MF", depfile.string()}), text, depfile};
}

// gcc's driver gives cc1 variables that its job list does not show, so the command itself is run.
Pass gcc_pass(const Command& command, const Path& text) {
  const Words arguments = rewrite(command.arguments, [](const Argument& argument) {
    const bool is_left_out = is_about_depfile(argument) || argument.meaning == Meaning::output ||
                             argument.meaning == Meaning::compiles_only;
    return is_left_out ? Words() : argument.words;
  });
  return driver_pass(with(with(with(command.launchers, {command.compiler[0]}), arguments),
                          {"-E", "-o", text.string()}),
                     text);
}

// A pass over the headers that nvcc's generated code includes, host_runtime.h twice, and that none
// of nvcc's own passes reads. -dD keeps their macros, which the generated code uses.
Pass generated_code_pass(const Words& host_job, const Path& folder) {
  Words command = without(without(host_job, "-o", 2), "-c", 1);
  std::erase_if(command,
                [&](const std::string& word) { return word.starts_with(folder.string()); });
  const Path text = folder / "generated.text";
  return driver_pass(
      with(command, {"-D__CUDA_INCLUDE_COMPILER_INTERNAL_HEADERS__", "-include",
                     "crt/host_runtime.h", "-include", "crt/host_runtime.h", "-include",
                     "fatbinary_section.h", "-E", "-dD", "/dev/null", "-o", text.string()}),
      text);
}

// clang's own pass over a source, as opposed to its assembler, linker or bundler.
bool is_clang_pass(const Words& job) {
  return job.size() > 1 && job[1] == "-cc1";
}

bool is_hip_pass(const Words& job) {
  return is_clang_pass(job) && job.size() > 4 && job[job.size() - 3] == "-x" &&
         job[job.size() - 2] == "hip";
}

std::optional<Part> hip_part(const Words& job, const Words& link, const Path& stem,
                             bool can_halve) {
  const std::string object = word_after(job, "-o");
  if (!is_hip_pass(job) || !contains(job, "-fcuda-is-device") || !contains(link, object) ||
      !word_after(job, "-triple").starts_with("amdgcn") ||
      !program_name(link[0]).ends_with("lld")) {
    return std::nullopt;
  }
  const Pass pass = clang_pass(job, stem);
  const std::vector<Path> outputs{word_after(link, "-o")};
  Part part{word_after(job, "-target-cpu"),
            {{.passes = {pass},
              .commands = {listing_headers(job, pass.depfile), link},
              .outputs = outputs}}};
  for (const char* feature : {"sramecc", "xnack"}) {
    for (const char* sign : {"+", "-"}) {
      if (contains(job, format("{}{}", sign, feature))) part.gpu += format(":{}{}", feature, sign);
    }
  }
  if (!can_halve || !contains(job, "-emit-obj")) return part;

  const std::string bitcode = stem.string() + ".bc";
  Words back = without(job, "-mlink-builtin-bitcode", 2);
  back.resize(back.size() - std::min<size_t>(back.size() - 1, 3));
  part.halves = {inserted(replaced(replaced(job, object, bitcode), "-emit-obj", "-emit-llvm-bc"), 2,
                          {"-emit-llvm-uselists", "-disable-llvm-passes"}),
                 {.commands = {with(back, {"-x", "ir", bitcode}), link},
                  .intermediates = {bitcode},
                  .outputs = outputs}};
  return part;
}

std::optional<SplitPlan> split_hip(const Jobs& jobs, const Path& folder, bool can_halve) {
  const auto bundler = std::find_if(jobs.begin(), jobs.end(), [](const Words& job) {
    return program_name(job[0]).starts_with("clang-offload-bundler");
  });
  const ptrdiff_t count = bundler - jobs.begin();
  if (bundler == jobs.end() || count == 0 || count % 2 != 0 || jobs.end() - bundler > 2)
    return std::nullopt;
  SplitPlan plan{.host = {.commands = {*bundler}}};
  for (auto job = jobs.begin(); job != bundler; job += 2) {
    const auto part =
        hip_part(job[0], job[1], folder / format("part-{}", plan.parts.size()), can_halve);
    if (!part) return std::nullopt;
    plan.parts.push_back(*part);
    append(plan.host.intermediates, part->steps[0].outputs);
  }
  if (bundler + 1 == jobs.end()) return plan;
  if (!is_hip_pass(jobs.back())) return std::nullopt;
  plan.host.passes = {clang_pass(jobs.back(), folder / "host")};
  plan.host.commands.push_back(listing_headers(jobs.back(), plan.host.passes[0].depfile));
  return plan;
}

// cudafe++ is made to write the module's ID. Older releases of nvcc leave that to the first cicc,
// for which every other part would have to wait.
std::optional<SplitPlan> split_cuda(const Identity& identity, const Path& folder) {
  const std::string makes_id = "--gen_module_id_file";
  SplitPlan plan{.host = {.behind = identity.host_list.jobs}};
  std::map<std::string, Pass> passes;  // by their text
  const auto take_pass_for = [&](const Words& reader) {
    const auto* found =
        find_where(passes, [&](const auto& one) { return contains(reader, one.first); });
    return found == nullptr ? Pass() : passes.extract(found->first).mapped();
  };
  for (const Words& job : identity.list.jobs) {
    const std::string program = program_name(job[0]);
    const std::string output = word_after(job, "-o");
    if (program == "cudafe++" && plan.first_commands.empty()) {
      plan.first_pass = take_pass_for(job);
      plan.first_commands = {inserted(without(job, makes_id, 1), 1, {makes_id})};
      plan.host.intermediates.emplace_back(word_after(job, "--gen_c_file_name"));
    } else if (program == "cicc" && output.ends_with(".ptx")) {
      const Step step{.passes = {take_pass_for(job)},
                      .commands = {without(job, makes_id, 1)},
                      .intermediates = {word_after(job, "--module_id_file_name")},
                      .outputs = {output, word_after(job, "--stub_file_name")},
                      .compiles_text = true};
      if (step.passes[0].command.empty()) return std::nullopt;
      plan.parts.push_back({replace_all(word_after(job, "-arch"), "compute_", "sm_"), {step}});
      append(plan.host.intermediates, step.outputs);
    } else if (program == "ptxas") {
      Part* part = find_where(plan.parts, [&](const Part& one) {
        return contains(job, one.steps[0].outputs[0].string());
      });
      if (part == nullptr) return std::nullopt;
      part->steps.push_back(
          {.commands = {job}, .intermediates = {part->steps[0].outputs[0]}, .outputs = {output}});
      plan.host.intermediates.emplace_back(output);
    } else if (contains(job, "-E") && plan.host.commands.empty()) {
      passes[output] = driver_pass(job, output);
    } else if (program == "fatbinary" || !plan.host.commands.empty()) {
      plan.host.commands.push_back(job);
    } else {
      return std::nullopt;
    }
  }
  if (!passes.empty() || plan.first_pass.command.empty() || plan.parts.empty() ||
      plan.host.commands.size() != 2)
    return std::nullopt;
  plan.host.passes = {{{}, plan.first_pass.text, plan.first_pass.depfile},
                      generated_code_pass(plan.host.commands[1], folder)};
  plan.host.depfile = folder / "host.d";
  append(plan.host.commands[1], {"-MD", "-MF", plan.host.depfile.string()});
  return plan;
}

// Splits output into diagnostics, each with the lines that lead up to it and those that explain it.
Words diagnostics_in(std::string_view text) {
  Words blocks;
  bool is_leading_up = false;
  for (const std::string_view line : lines(text)) {
    const std::string plain = strip_escapes(line);
    const bool leads_up =
        plain.starts_with("In file included from") || (is_leading_up && plain.starts_with(' '));
    const bool is_headline =
        !plain.starts_with(' ') &&
        (has_text(plain, "warning") || has_text(plain, "error") || plain.starts_with("Remark"));
    if (blocks.empty() || ((leads_up || is_headline) && !is_leading_up)) blocks.emplace_back();
    blocks.back() += format("{}\n", line);
    is_leading_up = leads_up;
  }
  return blocks;
}

}  // namespace

std::optional<SplitPlan> plan_split(const Identity& identity, const Command& command,
                                    const Path& folder, bool can_halve) {
  if (identity.is_wrapped) return std::nullopt;
  auto plan = identity.list.driver == Driver::nvcc
                  ? split_cuda(identity, folder)
                  : split_hip(identity.list.jobs, folder, can_halve);
  if (plan) plan->host.outputs = {command.flags.output};
  return plan;
}

std::vector<Pass> plan_passes(const Identity& identity, const Command& command,
                              const Path& folder) {
  const JobList& list = identity.list;
  std::vector<Pass> passes;
  for (const Words& job : list.jobs) {
    const Path stem = folder / format("pass-{}", passes.size());
    const bool reads_source = contains(job, command.flags.source.string());
    if (list.driver == Driver::nvcc) {
      if (contains(job, "-E")) {
        passes.push_back(driver_pass(job, word_after(job, "-o")));
      } else if (&job == &list.jobs.back()) {
        // nvcc hands a file without GPU code straight to the host's compiler.
        passes.push_back(reads_source ? gcc_pass(read_command(job, {}), stem)
                                      : generated_code_pass(job, folder));
      }
    } else if (reads_source && is_clang_pass(job)) {
      passes.push_back(clang_pass(job, stem));
    } else if (reads_source && program_name(job[0]).starts_with("cc1")) {
      passes.push_back(gcc_pass(command, stem));
    } else if (reads_source) {
      passes.push_back({.text = command.flags.source});  // the assembler's
    }
  }
  return passes;
}

std::string merge_messages(const Words& texts) {
  std::set<std::string> said;
  std::string merged;
  for (const std::string& text : texts) {
    const Words blocks = diagnostics_in(text);
    const size_t size_before = merged.size();
    for (const std::string& block : blocks) {
      const bool is_count = has_text(block, " generated when compiling for ");
      if (is_count ? merged.size() > size_before : !said.contains(std::string(trim(block))))
        merged += block;
    }
    for (const std::string& block : blocks) said.emplace(trim(block));
  }
  return merged;
}

}  // namespace gpubuild::compiler
