#include "single_files.hpp"

#include "gpubuild/base/os/file.hpp"
#include "gpubuild/builddir/directory.hpp"
#include "gpubuild/builddir/remover.hpp"
#include "gpubuild/compiler/depfile.hpp"
#include "gpubuild/compiler/variant.hpp"
#include "gpubuild/model/cmake/listfile.hpp"
#include "gpubuild/model/cmake/ninja_order.hpp"
#include "named_files.hpp"

namespace gpubuild::driver {
namespace {

// A source that only seemed to include a header has cost a compile.
constexpr size_t k_most_includers_tried = 3;

constexpr std::string_view k_files_folder = "files";

bool compiles(const cmake::Edge& edge, const Path& source) {
  return makes_object(edge) && find_where(edge.inputs, [&](const Path& input) {
           return input.filename() == source.filename() && real_path(input) == real_path(source);
         });
}

std::vector<FileCompile> compiles_of(const std::vector<Path>& sources, const Words& flags,
                                     const SingleFiles& files) {
  std::vector<FileCompile> found;
  for (const Path& source : sources) {
    for (const cmake::Edge& edge : files.graph) {
      const auto is_same = [&](const FileCompile& one) {
        return one.own_object() == edge.outputs[0];
      };
      if (!compiles(edge, source) || find_where(found, is_same)) continue;
      const FileCompile own{edge, source, {}, edge.outputs[0]};
      found.push_back(flags.empty() ? own : own.variant(flags, files.folder_for(edge) / "flags"));
    }
  }
  return found;
}

// Ninja would record a variant as the build's own object, so it gets an edge with this output.
constexpr std::string_view k_variant_suffix = ".variant";

Path output_for_tool(const FileCompile& compile) {
  const bool has_own_edge = compile.is_variant() && compile.edge.target_folder.empty();
  return Path(compile.own_object()).concat(has_own_edge ? k_variant_suffix : "");
}

// Returns what the build tool needs in its environment. No earlier object is left to be mistaken
// for the new one.
Environment prepare_variants(const Path& build_dir, const std::vector<FileCompile>& compiles) {
  const Path state = builddir::state_folder(build_dir);
  std::vector<compiler::Variant> variants;
  for (const FileCompile& compile : compiles) {
    if (!compile.is_variant()) continue;
    if (!takes_flags(build_dir, compile.edge)) {
      throw failure(
          format("no flags can be added for {}, which the project compiles in its own way",
                 compile.source),
          "add them to the project's flags with -D, and leave out what follows --");
    }
    variants.push_back({compile.own_object(), output_for_tool(compile), compile.object,
                        compile.flags, compile.keeps_ptx});
    builddir::Remover(state).remove_own(compile.object);
    make_folder(compile.object.parent_path());
  }
  if (variants.empty()) return {};
  const Path file = state / k_files_folder / "variants.json";
  write_file(file, variants_text(variants));
  return {{compiler::k_variants_variable, file.string()}};
}

// Make's file for one target knows nothing of the generators that others run first.
void add_make_runs(const Path& build_dir, const cmake::BuildGraph& graph,
                   const FileCompile& compile, const Environment& variants, ToolRuns& runs) {
  const std::string& own_folder = compile.edge.target_folder;
  Words first{"-f", "CMakeFiles/Makefile2"};
  for (const std::string& folder : cmake::targets_before(build_dir, own_folder)) {
    const auto is_compiled_there = [&](const cmake::Edge& other) {
      return other.target_folder == folder && makes_object(other);
    };
    if (!find_where(graph, is_compiled_there)) first.push_back(folder + "/all");
  }
  if (first.size() > 2) append_new(runs, {first});
  const Words file{"-f", own_folder + "/build.make"};
  if (compile.edge.kind == cmake::Edge::Kind::compile)
    append_new(runs, {with(file, {own_folder + "/depend"})});
  // Every object depends on flags.make, which -W has Make take for new.
  const Words forced = compile.is_variant() ? Words{"-W", own_folder + "/flags.make"} : Words();
  runs.push_back({with(with(file, forced), {cmake::name_in_graph(build_dir, compile.own_object())}),
                  variants});
}

ToolRun ninja_run(const Path& build_dir, const std::vector<FileCompile>& compiles,
                  const Environment& variants) {
  const os::MappedFile own_manifest(build_dir / "build.ninja");
  std::string_view manifest = own_manifest.bytes();
  std::string with_variants;
  Words outputs;
  for (const FileCompile& compile : compiles) {
    outputs.push_back(cmake::name_in_graph(build_dir, output_for_tool(compile)));
    if (!compile.is_variant()) continue;
    if (with_variants.empty()) with_variants = manifest;
    with_variants += cmake::copy_of_statement(
        manifest, cmake::name_in_graph(build_dir, compile.own_object()), k_variant_suffix);
  }
  if (!with_variants.empty()) manifest = with_variants;
  const auto unlinked = cmake::without_waiting_for_links(manifest, outputs);
  if (!unlinked && with_variants.empty()) return {outputs};
  const Path file = builddir::state_folder(build_dir) / "files.ninja";
  write_file(file, unlinked ? *unlinked : with_variants);
  return {with({"-f", file.generic_string()}, outputs), variants};
}

// The part of the graph that names the files, which is much quicker to read than all of it.
cmake::BuildGraph graph_around(const Path& build_dir, const std::vector<Path>& files) {
  Words mentions;
  for (const Path& file : files) {
    const std::string name = file.filename().string();
    mentions.push_back(name.substr(0, name.find_first_of(" $:")));  // Ninja escapes these
  }
  return cmake::read_build_graph(build_dir, {}, mentions);
}

Error not_compiled(const Path& file, const NamedFiles& named) {
  const std::string hint = "add the option that turns its target on, such as -c for a test";
  if (cmake::is_header(file)) {
    return failure(
        format("no source was found that includes {}, as the project is configured", file),
        "name such a source, or " + hint);
  }
  const std::vector<Path> others = named.namesakes(file);
  return failure(
      format("the project, as it is configured, does not compile {}", file),
      others.empty() ? hint : format("name {}, which it does compile; or {}", others[0], hint));
}

// As in TARGET.dir/SOURCE.o. Empty for an object that a custom command has put elsewhere.
std::string below_cmake_files(const Path& object) {
  return std::string(split_once(object.generic_string(), "CMakeFiles/").second);
}

// A file that is compiled only as part of others.
struct Included {
  Path file;
  std::vector<Path> candidates;
};

}  // namespace

bool takes_flags(const Path& build_dir, const cmake::Edge& edge) {
  return edge.kind == cmake::Edge::Kind::compile &&
         path_exists(builddir::state_folder(build_dir) / builddir::k_launchers_marker);
}

FileCompile FileCompile::variant(const Words& more, const Path& folder) const {
  return {edge, source, with(flags, more), folder / own_object().filename()};
}

std::string FileCompile::target() const {
  return std::string(split_once(below_cmake_files(own_object()), ".dir/").first);
}

Words FileCompile::files_read() const {
  return compiler::read_prerequisites(compiler::Variant{.object = object}.depfile());
}

// No two targets have one name, so the folders above CMakeFiles add nothing.
Path SingleFiles::folder_for(const cmake::Edge& edge) const {
  const Path whole = Path(cmake::name_in_graph(build_dir, edge.outputs[0])).relative_path();
  const Path name = below_cmake_files(whole);
  return builddir::state_folder(build_dir) / k_files_folder /
         Path(name.empty() ? whole : name).replace_extension();
}

void SingleFiles::run(const std::vector<FileCompile>& compiles) const {
  if (compiles.empty()) return;
  const Environment variants = prepare_variants(build_dir, compiles);
  ToolRuns runs;
  if (compiles[0].edge.target_folder.empty()) {
    runs = {ninja_run(build_dir, compiles, variants)};
  } else {
    for (const FileCompile& compile : compiles)
      add_make_runs(build_dir, graph, compile, variants, runs);
  }
  build(runs);
  for (const FileCompile& compile : compiles) {
    if (compile.is_variant() && !path_exists(compile.object)) {
      throw failure(format("the compile of {} has not written {}", compile.source, compile.object),
                    "leave out any flag that names the output, or that stops before it is written");
    }
  }
}

std::vector<FileCompile> SingleFiles::compile(const std::vector<Path>& files, const Words& flags) {
  graph = graph_around(build_dir, files);
  const auto is_compiled = [&](const Path& file) {
    return !cmake::is_header(file) &&
           find_where(graph, [&](const cmake::Edge& edge) { return compiles(edge, file); });
  };
  const auto compile_sources = [&](const std::vector<Path>& sources) {
    std::vector<FileCompile> compiles = compiles_of(sources, flags, *this);
    run(compiles);
    return compiles;
  };
  if (std::all_of(files.begin(), files.end(), is_compiled)) return compile_sources(files);

  graph = cmake::read_build_graph(build_dir);
  const NamedFiles named(build_dir, graph);
  const auto note = [&](const std::string& text) { tell({Notice::Level::note, text}); };
  const auto shown = [](const Path& file) { return file.lexically_proximate(absolute_here(".")); };
  std::vector<Path> sources;
  std::vector<Included> included;
  for (const Path& name : files) {
    const Path file = named.locate(name);
    const std::vector<Path> own = named.sources_for(file);
    append(sources, own);
    if (own.empty()) {
      included.push_back({file, named.likely_includers(file)});
    } else if (own[0] != file) {
      note(format("compiling {}{}, generated from {}", shown(own[0]),
                  own.size() == 1 ? "" : " and " + counted(own.size() - 1, "more source"),
                  shown(file)));
    }
  }
  // Only its compile shows whether a source really includes a file.
  for (size_t round = 0; round == 0 || !included.empty(); ++round) {
    std::vector<Path> tried;
    for (const auto& [file, candidates] : included) {
      if (round == std::min(candidates.size(), k_most_includers_tried))
        throw not_compiled(file, named);
      note(format("compiling {}, which {} {}{}", shown(candidates[round]),
                  round == 0 ? "includes" : "may include", shown(file),
                  round == 0 ? "" : format("; {} did not", shown(candidates[round - 1]))));
      tried.push_back(candidates[round]);
    }
    if (round == 0) tried.insert(tried.begin(), sources.begin(), sources.end());
    const std::vector<FileCompile> compiles = compile_sources(tried);
    std::erase_if(included, [&](const Included& one) {
      const Path& source = one.candidates[round];
      const FileCompile* compile =
          find_where(compiles, [&](const FileCompile& other) { return other.source == source; });
      const bool has_read = flags.empty() || compile == nullptr
                                ? named.has_read(source, one.file)
                                : named.is_among(one.file, compile->files_read());
      if (has_read) sources.push_back(source);
      return has_read;
    });
  }
  return compiles_of(sources, flags, *this);
}

}  // namespace gpubuild::driver
