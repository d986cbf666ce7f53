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

bool is_gpu_pass(const Words& job) {
  return is_hip_pass(job) && contains(job, "-fcuda-is-device") &&
         word_after(job, "-triple").ends_with("-amd-amdhsa");
}

// From clang 23 on, the triple may name the processor, as amdgpu9.0a-amd-amdhsa does.
std::string gpu_of(const Words& job) {
  const std::string triple = word_after(job, "-triple");
  std::string gpu = word_after(job, "-target-cpu");
  if (gpu.empty())
    gpu = replace_all(replace_all(split_once(triple, "-").first, "amdgpu", "gfx"), ".", "");
  for (const char* feature : {"sramecc", "xnack"}) {
    for (const char* sign : {"+", "-"}) {
      if (contains(job, format("{}{}", sign, feature))) gpu += format(":{}{}", feature, sign);
    }
  }
  return gpu;
}

Step clang_step(const Words& job, const Path& stem) {
  const Pass pass = clang_pass(job, stem);
  return {.passes = {pass},
          .commands = {listing_headers(job, pass.depfile)},
          .outputs = {word_after(job, "-o")},
          .has_manifest = true};
}

Halves halves_of(const Words& job, const Words& link, const Path& stem) {
  const std::string bitcode = stem.string() + ".bc";
  const Words front = replaced(job, word_after(job, "-o"), bitcode);
  Words back = without(job, "-mlink-builtin-bitcode", 2);
  back.resize(back.size() - std::min<size_t>(back.size() - 1, 3));
  return {inserted(replaced(front, "-emit-obj", "-emit-llvm-bc"), 2,
                   {"-emit-llvm-uselists", "-disable-llvm-passes"}),
          {.commands = {with(back, {"-x", "ir", bitcode}), link},
           .intermediates = {bitcode},
           .outputs = {word_after(link, "-o")}}};
}

// The linker wrapper makes each GPU's code apart, so each part can run it on a package of its own.
void add_code_steps(const Words& packager, const Words& wrapper, SplitPlan& plan) {
  const std::string package = word_after(packager, "-o");
  for (Part& part : plan.parts) {
    const Path bitcode = part.steps[0].outputs[0];
    const std::string* image = find_where(packager, [&](const std::string& word) {
      return word.starts_with(format("--image=file={},", bitcode.string()));
    });
    if (image == nullptr) continue;
    part.gpu = split_once(split_once(*image, ",arch=").second, ",").first;
    const std::string own_package = bitcode.string() + ".out";
    const std::string bundle = bitcode.string() + ".hipfb";
    Words link =
        replaced(replaced(wrapper, package, own_package), word_after(wrapper, "-o"), bundle);
    std::erase_if(link, [&](const std::string& word) {
      return word.starts_with("--compress") ||
             (word.starts_with("--should-extract=") && split_once(word, "=").second != part.gpu);
    });
    part.steps.push_back({.commands = {{packager[0], "-o", own_package, *image}, link},
                          .intermediates = {bitcode},
                          .outputs = {bundle}});
    plan.bundles[part.gpu] = bundle;
  }
}

// The passes for the GPUs come first, each with its link if it has one. All else is the host's.
std::optional<SplitPlan> split_hip(const Jobs& jobs, const Path& folder, bool can_halve) {
  SplitPlan plan;
  auto job = jobs.begin();
  for (; job != jobs.end() && is_gpu_pass(*job); ++job) {
    // Without an ID, clang names a relocatable unit's symbols by the source's inode.
    const auto is_id = [](const std::string& word) { return word.starts_with("-cuid="); };
    if (contains(*job, "-fgpu-rdc") && !find_where(*job, is_id)) return std::nullopt;
    const Path stem = folder / format("part-{}", plan.parts.size());
    Part& part = plan.parts.emplace_back(Part{gpu_of(*job), {clang_step(*job, stem)}});
    Step& step = part.steps[0];
    if (job + 1 != jobs.end() && program_name(job[1][0]).ends_with("lld") &&
        contains(job[1], step.outputs[0].string())) {
      if (can_halve && contains(*job, "-emit-obj")) part.halves = halves_of(job[0], job[1], stem);
      step.commands.push_back(*++job);
      step.outputs = {word_after(*job, "-o")};
    }
    append(plan.host.intermediates, step.outputs);
  }
  Jobs rest(job, jobs.end());
  const auto passes = std::count_if(rest.begin(), rest.end(), is_clang_pass);
  Words* own = find_where(rest, is_hip_pass);
  if (plan.parts.empty() || rest.empty() || passes != (own != nullptr ? 1 : 0)) return std::nullopt;
  if (rest.size() > 1 && is_linker_wrapper(rest[1]) && contains(rest[1], "--emit-fatbin-only"))
    add_code_steps(rest[0], rest[1], plan);

  if (own == rest.data() && rest.size() > 1) {
    plan.front = clang_step(*own, folder / "host");
    append(plan.host.intermediates, plan.front->outputs);
    rest.erase(rest.begin());
  } else if (own != nullptr) {
    plan.host.passes = {clang_pass(*own, folder / "host")};
    *own = listing_headers(*own, plan.host.passes[0].depfile);
  }
  plan.host.commands = rest;
  return plan;
}

// nvcc's last job stands for its host compiler's passes too, but has the macros of the last GPU.
Jobs without_gpu_macros(Jobs jobs) {
  for (Words& job : jobs) {
    std::erase_if(job, [](const std::string& word) {
      return word == "-D" || word.starts_with("__CUDA_ARCH");
    });
  }
  return jobs;
}

// cudafe++ is made to write the module's ID. Older releases of nvcc leave that to the first cicc,
// for which every other part would have to wait.
std::optional<SplitPlan> split_cuda(const Identity& identity, const Path& folder) {
  const std::string makes_id = "--gen_module_id_file";
  SplitPlan plan{.host = {.behind = identity.host_list.jobs}};
  std::map<std::string, Pass> passes;  // by their text
  const auto step_for = [&](const Words& reader) -> std::optional<Step> {
    const auto* found =
        find_where(passes, [&](const auto& one) { return contains(reader, one.first); });
    if (found == nullptr) return std::nullopt;
    Step step{.passes = {passes.extract(found->first).mapped()},
              .commands = {without(reader, makes_id, 1)},
              .compiles_text = true,
              .has_manifest = true,
              .preprocessors = without_gpu_macros(identity.host_list.jobs)};
    step.preprocessors.push_back(step.passes[0].command);
    return step;
  };
  for (const Words& job : identity.list.jobs) {
    const std::string program = program_name(job[0]);
    const std::string output = word_after(job, "-o");
    const std::string module_id = word_after(job, "--module_id_file_name");
    if (program == "cudafe++" && !plan.front) {
      if (plan.front = step_for(job); !plan.front) return std::nullopt;
      plan.front->commands[0] = inserted(plan.front->commands[0], 1, {makes_id});
      plan.front->outputs = {word_after(job, "--gen_c_file_name"), module_id};
      plan.front->copies_markers = true;
    } else if (program == "cicc" && output.ends_with(".ptx")) {
      auto step = step_for(job);
      if (!step) return std::nullopt;
      step->intermediates = {module_id};
      step->outputs = {output, word_after(job, "--stub_file_name")};
      plan.parts.push_back({replace_all(word_after(job, "-arch"), "compute_", "sm_"), {*step}});
      append(plan.host.intermediates, step->outputs);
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
  if (!passes.empty() || !plan.front || plan.parts.empty() || plan.host.commands.size() != 2)
    return std::nullopt;
  plan.host.passes = {{.text = plan.front->outputs[0]},
                      generated_code_pass(plan.host.commands[1], folder)};
  plan.host.intermediates.push_back(plan.front->outputs[0]);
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
  const Path& object = command.flags.output;
  if (!plan || !find_where(plan->host.commands.back(),
                           [&](const std::string& word) { return names_output(word, object); }))
    return std::nullopt;
  plan->host.outputs = {object};
  return plan;
}

Jobs bundling_jobs(std::string_view dry_run, const std::map<std::string, Path>& bundles,
                   const Path& output) {
  const std::vector<std::string_view> listed = lines(trim(dry_run));
  Words bundler = listed.empty() ? Words() : split(replace_all(listed.back(), "\"", ""));
  const std::string* list =
      find_where(bundler, [](const std::string& word) { return word.starts_with("-targets="); });
  if (list == nullptr || !program_name(bundler[0]).starts_with("clang-offload-bundler")) return {};
  const Words targets = split(split_once(*list, "=").second, ",");
  Jobs jobs;
  auto target = targets.begin();
  for (std::string& word : bundler) {
    if (&word != bundler.data() && !word.starts_with('-')) return {};  // a path with a space
    if (word.starts_with("-output=")) word = "-output=" + output.string();
    if (!word.starts_with("-input=")) continue;
    if (target == targets.end()) return {};
    const std::string& name = *target++;
    if (name.starts_with("host-")) continue;
    const auto* bundle =
        find_where(bundles, [&](const auto& one) { return name.ends_with("-" + one.first); });
    if (bundle == nullptr) return {};
    const std::string code = bundle->second.string() + ".co";
    jobs.push_back({bundler[0], "-unbundle", "-type=o", "-targets=" + name,
                    "-input=" + bundle->second.string(), "-output=" + code});
    word = "-input=" + code;
  }
  if (jobs.size() != bundles.size()) return {};
  jobs.push_back(bundler);
  return jobs;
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
