// Takes a step's outputs from the cache, or has them made and stores them. compile.hpp says why
// that is right.
#pragma once

#include "gpubuild/compiler/key.hpp"
#include "gpubuild/compiler/manifest.hpp"
#include "gpubuild/compiler/preprocessed.hpp"
#include "gpubuild/compiler/request.hpp"
#include "gpubuild/compiler/run.hpp"
#include "gpubuild/compiler/split.hpp"
#include "gpubuild/compiler/traits.hpp"

namespace gpubuild::compiler {

// The uncacheable_reason of a compile whose Reads have files that the compiler's depfile lacks.
inline const std::string k_embeds_file = "it embeds a file through the assembler";

// What some passes read, and what else their text depends on.
struct Reads {
  Words files;  // the source first
  Words search_path;
  bool depends_on_place = false;
  bool depends_on_time = false;
  std::string uncacheable_reason;

  void add(const Reads& more);
};

struct StepResult : CompileResult {
  Reads reads;
  std::string key;  // empty unless the outputs are in the store
  // The result key, stdout and stderr of a step whose manifest is written at the end of the
  // compile.
  Words pending_manifest;
  double seconds = 0;  // of a part that had a turn of its own
};

// Runs the pass, unless its text exists already. The search path that it prints is taken out of the
// result's messages.
StepResult preprocess(const Pass& pass, const Compile& compile, const RunConditions& conditions);

// What a result key needs beside the text.
struct Needs {
  enum class Files {
    none,
    layout,  // the lines and columns of their code
    code,  // every byte of those that have code, since clang's debug information has their digests
    all    // every byte, and the preprocessor's options
  };

  Files files = Files::none;
  bool place = false;
  // A warning decides the status. Compilers hold some back by a token's column or by the macro that
  // it came from, so the layout counts too, and so do the macros that the code uses.
  bool spelling = false;

  bool operator==(const Needs&) const = default;
};

// The needs of a step that reads the sources. `is_wrapped`: a wrapper sees them before `compiler`
// does.
Needs needs_of(const Traits& traits, const Preprocessed& text, Driver compiler, bool is_wrapped);

class Cache {
public:
  // `compile` must outlive the cache.
  Cache(const Compile& compile, const CcacheSettings& settings);
  Cache(const Cache&) = delete;

  // Looks the step up by its manifest, without running a compiler.
  std::optional<StepResult> find_by_files(const Step& step);

  // `make` makes the step's outputs. It is told whether it may use the cache for a part of that.
  using Make = std::function<CompileResult(bool is_cacheable)>;
  StepResult find_by_text_or_make(const Step& step, const Traits& traits,
                                  const RunConditions& conditions, const Make& make);

  // Records the result in the step's manifest, so that find_by_files finds it next time.
  void add_to_manifest(const Step& step, const StepResult& result);

  // A digest of the step's jobs: their words, their programs and the files that they name.
  std::string digest_of_jobs(const Step& step);

  std::string manifest_key_of(const Step& step);

  Store& store() { return m_store; }
  Manifests& manifests() { return m_manifests; }
  InputReader& reader() { return m_reader; }

private:
  struct Text;
  Text read_text(const Step& step, const RunConditions& conditions) const;
  KeyParts key_parts(const Step& step, Preprocessing preprocessing);
  Words files_for_key(const Inputs& inputs, Needs::Files needed) const;
  const Inputs& examine(const Reads& reads);

  const Compile& m_compile;
  std::string m_compiler_check;
  Environment m_environment;  // of the jobs
  Store m_store;
  InputReader m_reader;
  Manifests m_manifests;
  std::map<std::pair<Words, Words>, Inputs> m_examined;  // by files and search path
  Inputs m_tools;                                        // the programs and named files of all keys
};

}  // namespace gpubuild::compiler
