#include "parsers.hpp"

#include "../support/job_lists.hpp"
#include "gpubuild/base/embedded.hpp"
#include "gpubuild/base/files.hpp"
#include "gpubuild/base/os/file.hpp"
#include "gpubuild/base/record.hpp"
#include "gpubuild/base/secrets.hpp"
#include "gpubuild/base/shell_words.hpp"
#include "gpubuild/base/unescaped.hpp"
#include "gpubuild/base/units.hpp"
#include "gpubuild/builddir/state.hpp"
#include "gpubuild/compiler/cache.hpp"
#include "gpubuild/compiler/command.hpp"
#include "gpubuild/compiler/context.hpp"
#include "gpubuild/compiler/depfile.hpp"
#include "gpubuild/compiler/miss.hpp"
#include "gpubuild/config/options/invocation.hpp"
#include "gpubuild/config/preset/expression.hpp"
#include "gpubuild/config/preset/load.hpp"
#include "gpubuild/driver/report/cause.hpp"
#include "gpubuild/driver/testing/googletest.hpp"
#include "gpubuild/driver/testing/sharing.hpp"
#include "gpubuild/model/cmake/cache.hpp"
#include "gpubuild/model/cmake/listfile.hpp"
#include "gpubuild/model/cmake/ninja_files.hpp"
#include "gpubuild/model/cmake/ninja_order.hpp"
#include "gpubuild/model/cmake/presets.hpp"
#include "gpubuild/model/gpu/kernel_names.hpp"
#include "gpubuild/model/gpu/kernels.hpp"
#include "gpubuild/model/gpu/target_spec.hpp"
#include "gpubuild/model/host/gpu_survey.hpp"
#include "gpubuild/model/host/os_release.hpp"
#include "gpubuild/schedule/history.hpp"
#include "gpubuild/schedule/protocol.hpp"
#include "kernel_images.hpp"

namespace gpubuild::test {
namespace {

void promise(bool is_kept, const char* what) {
  if (!is_kept) throw std::logic_error(what);
}

// For the parsers that take a file.
Path saved(const Path& name, std::string_view bytes) {
  static const os::PrivateFolder folder;
  write_file(folder.path() / name, bytes);
  return folder.path();
}

struct AnyNames : preset::Context {
  preset::Value lookup(const std::string& key) override {
    if (key.starts_with('l')) return Words{"", "a", key};
    if (key.starts_with('n')) return std::numeric_limits<int64_t>::max();
    return key.starts_with('b') ? preset::Value(key.size() % 2 == 0) : preset::Value(key);
  }
  preset::Value inspect(const std::string& /*function*/, const Words& arguments) override {
    return arguments;
  }
};

void check_calls(const preset::Expression& expression) {
  if (expression.kind == preset::Expression::Kind::call) check_call(expression);
  for (const preset::Expression& operand : expression.operands) check_calls(operand);
}

void evaluate_checked(const preset::Expression& expression) {
  check_calls(expression);
  AnyNames names;
  evaluate(expression, names).list();
}

void read_condition(std::string_view text) {
  evaluate_checked(preset::parse_condition(text));
}

void read_template(std::string_view text) {
  evaluate_checked(preset::parse_template(text));
}

void read_preset(std::string_view bytes) {
  preset::load_preset({.source_dir = saved("gpubuild.toml", bytes)});
}

void read_workspace(std::string_view bytes) {
  // A pattern may name any folder of this machine.
  if (bytes.find_first_of("\\~") != std::string_view::npos || has_text(bytes, "..") ||
      has_text(bytes, "\"/") || has_text(bytes, "'/")) {
    return;
  }
  saved("stack/a/CMakeLists.txt", "project(a)\nfind_package(b REQUIRED)");
  saved("stack/libs/b/CMakeLists.txt", "project(b)");
  const Path folder = saved("stack/gpubuild.toml", bytes) / "stack";
  const options::Invocation top = options::read_invocation({"--src_path", folder.string()}, {});
  for (const options::Invocation& member : top.members)
    promise(!member.membership.name.empty(), "a member has a name");
}

void read_test_log(std::string_view text) {
  testing::cases_in(text);
  if (const auto tests = testing::parse_test_list(text)) testing::plan_sharing(*tests, 2, 2);
  const Unescaped plain = unescaped(text);
  promise(plain.origins.size() == plain.text.size() &&
              (plain.text.empty() || plain.origins.back().end <= text.size()),
          "each unescaped byte has an origin");
  promise(
      !has_text(redacted_argument("-DA_TOKEN=hunter2" + std::string(text)), "-DA_TOKEN=hunter2"),
      "a secret is hidden");
  redacted(text);
}

void read_context(std::string_view text) {
  const auto context = compiler::parse_context(text);
  if (!context) return;
  const std::string written = context_text(*context);
  promise(context_text(compiler::parse_context(written).value()) == written,
          "a context reads back");
}

void read_state(std::string_view text) {
  const auto state = parse_record<builddir::State>(text, 2);
  if (!state) return;
  promise(differences(state->snapshot, state->snapshot).search_folders.empty(),
          "a snapshot equals itself");
  const std::string written = record_text(*state, 2);
  promise(record_text(parse_record<builddir::State>(written, 2).value(), 2) == written,
          "a state reads back");
}

std::string sample_state() {
  builddir::State state{.fingerprints = {{"env:CC", "1"}}, .configured = builddir::Configured()};
  state.snapshot.sources["/s"].entries = {{"a b.c", 4, 5}, {"\xff.h", 12}};
  state.snapshot.include_folders["/i"] = {4, "/a.h/"};
  return record_text(state, 2);
}

void read_ninja_deps(std::string_view bytes) {
  const cmake::Dependencies read = cmake::parse_ninja_deps(bytes, cmake::Detail::whole);
  for (const auto& [output, inputs] : read.of_output) {
    for (const uint32_t input : inputs) promise(input < read.files.size(), "an input has a name");
  }
}

std::string sample_ninja_deps() {
  using namespace std::string_literals;
  return "# ninjadeps\n\4\0\0\0\10\0\0\0a.o\0\377\377\377\377\10\0\0\0a.c\0\376\377\377\377"
         "\20\0\0\200\0\0\0\0\1\0\0\0\0\0\0\0\1\0\0\0"s;
}

std::string sample_context() {
  compiler::Context context{"/s", "/s/b", "/bin/ccache"};
  context.project = "a b";
  context.restored["TERM"] = "a\nb";
  return context_text(context);
}

void read_cmake_presets(std::string_view bytes) {
  const Path folder = saved("CMakePresets.json", bytes);
  cmake::read_configure_preset(folder, "a", {});
  cmake::test_presets_of(folder, "a", {});
}

void read_architectures(std::string_view text) {
  const gpu::Targets targets = gpu::parse_target_spec(text).targets;
  for (const gpu::Target& target : targets)
    promise(gpu::parse_target_name(target.name()) == target, "a target's name reads back");
  gpu::select_targets(gpu::all_targets(gpu::Vendor::amd), targets);
  gpu::check_combination(targets);
  gpu::select_targets(targets, targets);
  gpu::cmake_names(targets);
}

void read_depfile(std::string_view text) {
  if (const auto depfile = compiler::parse_depfile(text))
    promise(compiler::parse_depfile(depfile_text(*depfile)) == depfile, "a depfile reads back");
}

void read_probe_output(std::string_view text) {
  for (const auto parse : {host::parse_rocminfo, host::parse_target_lines, host::parse_hipinfo,
                           host::parse_nvidia_smi, host::parse_device_query}) {
    for (const host::Gpu& gpu : parse(text)) gpu.target.name();
  }
  if (has_text(text, "simd_count")) host::read_kfd_topology(saved("1/properties", text));
  host::parse_os_release(text);
  compare_versions(find_version(text), text);
  parse_size(text, k_gibibyte);
}

void read_binary(std::string_view bytes) {
  // Most bytes are no ELF file, so they are also tried as the contents of one.
  for (const char* section : {".hip_fatbin", "__nv_relfatbin"}) {
    try {
      gpu::read_device_code(elf_file(section, bytes));
    } catch (const Error&) {
      // The other readings are still to be tried.
    }
  }
  gpu::differences(bytes.substr(0, bytes.size() / 2), bytes.substr(bytes.size() / 2));
  gpu::differences(bytes, replace_all(bytes, "a", "b"));
  gpu::read_device_code(bytes);
}

void read_kernels(std::string_view bytes) {
  constexpr size_t k_width = 18;
  for (const std::string& name : gpu::short_names(split(bytes, "\n"), k_width))
    promise(name.size() <= k_width, "a short name fits");
  for (const gpu::Image& image : gpu::images_in(bytes)) {
    if (image.form() != gpu::Image::Form::intermediate) kernels_in(image);
  }
}

void read_history(std::string_view text) {
  const schedule::History history = schedule::parse_history(text);
  const std::string written = schedule::history_text(history);
  promise(schedule::history_text(schedule::parse_history(written)) == written,
          "a history reads back");
  for (const auto& [name, cost] : history) cost.for_architectures(1024);
  if (const auto message = schedule::parse_message(text)) {
    const std::string sent = schedule::message_text(*message);
    promise(schedule::message_text(schedule::parse_message(sent).value()) == sent,
            "a message reads back");
  }
}

void read_commands(std::string_view text) {
  cmake::parse_listfile(text);
  cmake::split_arguments(text, Quoting::posix);
  cmake::split_arguments(text, Quoting::windows);
  cmake::without_waiting_for_links(text, {"a.o", "b c.o"});
  report::parse_progress(text);
  report::find_all_causes(text);
  report::parse_diagnostic(strip_escapes(text));
  const Words words = shell_split(text);
  promise(shell_split(shell_join(words)) == words, "quoted words read back");
  promise(shell_split(windows_join(words), Quoting::windows) == words, "a Windows line reads back");
  if (!words.empty()) uncacheable_form(compiler::read_command(words, {}));
}

void read_source(std::string_view text) {
  read_preprocessed(text, compiler::Roots({"/s"}), compiler::Driver::clang);
  promise(compiler::with_markers_renamed(
              text, [](std::string_view name) { return std::string(name); }) == text,
          "a text stays the same under the same names");
  compiler::layout_of(text);
  compiler::read_search_report(text);
  compiler::header_search({{"/s/a.h", compiler::directives_in(text)}}, {"/s", "."});
  compiler::parse_ccache_settings(text);
}

void read_job_list(std::string_view text) {
  if (const auto list = compiler::parse_job_list(text)) {
    const compiler::Identity identity{*list};
    const compiler::Command command = compiler::read_command({"cc", "-c", "k.cpp"}, {});
    compiler::traits_of(list->jobs);
    plan_split(identity, command, "/t", true);
    plan_passes(identity, command, "/t");
    compiler::named_files(jobs_for_key(list->jobs, compiler::Roots({"/c"}), "/t", "k.o"), "k.cpp",
                          "/t");
    promise(compiler::unpack_identity(pack_identity(identity)).value().list.jobs == list->jobs,
            "a job list reads back");
  }
  compiler::unpack_identity(text);
  compiler::unpack_entry(text);
  compiler::unpack_sketch(text);
  compiler::parse_log(text);
  compiler::bundling_jobs(text, {{"gfx90a", "/t/a"}}, "/t/b");
  compiler::merge_messages({std::string(text), std::string(text)});
  if (const auto record = compiler::unpack(text))
    promise(compiler::unpack(compiler::pack(*record)) == record, "a record reads back");
}

Words samples(std::initializer_list<const char*> patterns) {
  Words texts;
  for (const char* pattern : patterns) {
    for (const Path& file : glob(Path(GPUBUILD_SOURCE) / "tests/samples" / pattern))
      texts.push_back(read_file(file).value());
  }
  return texts;
}

Words preset_files() {
  Words texts;
  for (const EmbeddedFile& file : embedded_files()) {
    if (file.name.starts_with("presets/") && !file.name.starts_with("presets/_"))
      texts.emplace_back(file.contents);
  }
  return texts;
}

}  // namespace

void Parser::feed(std::string_view bytes) const {
  try {
    read(bytes);
  } catch (const Error& error) {
    promise(*error.what() != '\0', "a refusal has a message");
  }
}

const std::vector<Parser>& parsers() {
  static const std::vector<Parser> all{
      {"conditions",
       read_condition,
       {"not b and (os == 'linux' or 'a' not in list + [1, \"x\"])",
        "if(n + 1 >= 3.25, first(split(join(l, ','), ',')), replace(upper(x), 'X', quote(y)))",
        "lacking(glob(parent(lower(x))), 'a') != [] and value_in(l, true) < only(false)"}},
      {"templates",
       read_template,
       {"${{X}}/{if(b, 'a', x)}-{n + 1}", "{replace(join(l + l, x), 'a', quote(x))}{first(l)}"}},
      {"presets", read_preset, preset_files()},
      {"cmake-presets",
       read_cmake_presets,
       {R"({"version": 12, "configurePresets": [{"name": "a", "inherits": ["b"], "toolset": "t",
           "condition": {"type": "anyOf", "conditions": [false,
             {"type": "matches", "string": "$env{A}", "regex": "^x.$"}]}},
           {"name": "b", "binaryDir": "${fileDir}/b", "environment": {"A": "x${dollar}"},
            "warnings": {"dev": false}, "cacheVariables": {"V": {"value": true}}}],
           "testPresets": [{"name": "t", "inherits": "u"}, {"name": "u", "configurePreset": "a"}]})"}},
      {"workspaces",
       read_workspace,
       {"format = 1\n[workspace]\nmembers = ['a', 'libs/*']\nexclude = ['x?']\n[defaults]\n"
        "ninja = true\nwith = ['libs/b']\n[member.a]\nneeds = ['b']\npreset = "
        "'rocm'\n[member.b.test_sets]\n"
        "smoke = '-R {backend}'"}},
      {"contexts", read_context, {sample_context()}},
      {"states", read_state, {sample_state()}},
      {"ninja-deps", read_ninja_deps, {sample_ninja_deps()}},
      {"test-logs",
       read_test_log,
       {"1/1 Test: t\nOutput:\nshard 0: [ RUN      ] A.b\nhttp://a:b@c/?sig=1 X_KEY=2\n"
        "shard 0: [  FAILED  ] A.b (3 ms)\n[ RUN      ] A.c\n<end of output>\n"}},
      {"architectures",
       read_architectures,
       {"gfx90a:sramecc+:xnack-;gfx110X-all, gfx11-generic gfx10-3-generic", "AMD RX 7900 XTX",
        "['8.0+PTX', sm_90a, 75-real, compute_100f, ampere-virtual]", "native", "all"}},
      {"depfiles",
       read_depfile,
       {"a.o b\\ c.o: a.cu \\\r\n C:\\x\\y.h $$z\\#.h d\\\\ e\\:\n\nh.h:\n", "C:/a.o : /a.c"}},
      {"probes", read_probe_output,
       samples({"*/*.txt", "os-release/*", "kfd/mi250/nodes/*/properties"})},
      {"binaries", read_binary, sample_binaries()},
      {"kernels",
       read_kernels,
       {"void a::b<c::d<int, 1>, (e)2>(int)\nvoid a::b<c::d<int, 2>, (e)2>(int)\nf",
        lz4_fat_binary(cubin_of("k", 40)), compressed(hip_bundle("gfx90a"), true),
        cubin_of("k", 40), code_object_of("k")}},
      {"history",
       read_history,
       {"gpubuild history 1\n1500\t1048576\t2\tCMakeFiles/a.dir/a.o\n0\t0\t1\tprocessor 90\n",
        "want 1 compile 12 /b/a.o /b 1 4 4 50000 1 0"}},
      {"job-lists",
       read_job_list,
       {k_hip_job_list, k_relocatable_job_list, k_new_driver_job_list, k_cuda_job_list,
        R"({"format":1,"source":"a.c","seconds":1,"cause":{"kind":"file","names":["a.h"]}})",
        "clang-offload-bundler -targets=host-x,hip--gfx90a -input=/dev/null -input=a -output=b",
        compiler::pack({"a", "", "b\n"})}},
      {"sources",
       read_source,
       {"# 1 \"/s/a.h\" 1\n#pragma unroll N\nauto s = R\"x(\n# 2 \"/s\"\n)x\", t = \"12:00:00\";",
        "#define HAS(x) __has_include(x) /* \n */\n#if HAS(<a.h>) \\\n && defined(HAS)\n#include "
        "\"b.h\"",
        "ignoring nonexistent directory \"/a\"\n#include <...> search starts here:\n /b\nEnd of "
        "search list.\n"}},
      {"commands",
       read_commands,
       {"ccache nvcc -ccbin g++ -t 4 --generate-code=arch=a,code=b -I'a b' -MD -MFa.d -c a.cu -o a",
        "hipcc -x hip --offload-arch=gfx90a,gfx906 -parallel-jobs=2 -isystem /x a.cpp",
        "[1/2] a\nFAILED: a\nb\nfatal: c\nCMake Error (message):\n  The output was:\n\n  error: d",
        "build a.o: _COMPILER__ || l\nbuild l | m: _LINKER__ b$ c.o g\n  PRE_LINK = :\nbuild g: X",
        "-G Ninja -D A=1 -DCMAKE_C_FLAGS=\"-O2 -g\" --fresh",
        "#[[x]]\nif(A)\nproject([=[p]=] VERSION \"1\\\"\" (x))\nendif()",
        "\x1b[1ma.cu(3): error: x", "a.c:1:2: warning: y", "CMake Error at a:1 (b):", "[3/10] x"}},
  };
  return all;
}

}  // namespace gpubuild::test
