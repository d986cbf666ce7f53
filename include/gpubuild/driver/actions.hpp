// gpubuild's own work within a step: file work that would otherwise need a shell. A dry run shows
// each as `gpubuild action NAME ARGUMENT...`, with the arguments in the order of `fields`.
#pragma once

#include <variant>

#include "gpubuild/base/error.hpp"
#include "gpubuild/base/text.hpp"
#include "gpubuild/builddir/prepare.hpp"

namespace gpubuild::steps {
namespace action {

struct Prepare {
  static constexpr std::string_view k_usage =
      "prepare cache|nested|links|compiles|objects|all BUILD_DIR SOURCE_DIR";
  static auto fields(auto& self) { return std::tie(self.reset, self.build_dir, self.source_dir); }
  void perform(const Say& say) const;

  builddir::Reset reset = builddir::Reset::none;
  Path build_dir;
  Path source_dir;
};

// For a pasted configure. A real run knows more, and writes the full record.
struct NoteConfigure {
  static constexpr std::string_view k_usage = "configured BUILD_DIR BUILD_TYPE FINGERPRINT";
  static auto fields(auto& self) {
    return std::tie(self.build_dir, self.build_type, self.fingerprint);
  }
  void perform(const Say& say) const;

  Path build_dir;
  std::string build_type;
  std::string fingerprint;
};

// Begins a pasted build.
struct WriteContext {
  static constexpr std::string_view k_usage =
      "context BUILD_DIR SOURCE_DIR [CACHE] [old] [whole] [audit]";
  static auto fields(auto& self) {
    return std::tie(self.build_dir, self.source_dir, self.cache, self.age, self.form, self.audit);
  }
  void perform(const Say& say) const;

  Path build_dir;
  Path source_dir;
  Path cache;
  std::string age;
  std::string form;
  std::string audit;
};

// Ends a pasted build.
struct NoteBuild {
  static constexpr std::string_view k_usage = "built BUILD_DIR SOURCE_DIR";
  static auto fields(auto& self) { return std::tie(self.build_dir, self.source_dir); }
  void perform(const Say& say) const;

  Path build_dir;
  Path source_dir;
};

// For a pasted --file, since only the configure tells which objects that means.
struct Compile {
  static constexpr std::string_view k_usage = "compile BUILD_DIR BUILD_TOOL SOURCE...";
  static auto fields(auto& self) { return std::tie(self.build_dir, self.tool, self.sources); }
  void perform(const Say& say) const;

  Path build_dir;
  std::string tool;
  Words sources;
};

struct Discard {
  static constexpr std::string_view k_usage = "discard BUILD_DIR";
  static auto fields(auto& self) { return std::tie(self.build_dir); }
  void perform(const Say& say) const;

  Path build_dir;
};

struct Write {
  static constexpr std::string_view k_usage = "write FILE LINE...";
  static auto fields(auto& self) { return std::tie(self.file, self.lines); }
  void perform(const Say& say) const;

  Path file;
  Words lines;
};

struct Copy {
  static constexpr std::string_view k_usage = "copy FOLDER PATTERN...";
  static auto fields(auto& self) { return std::tie(self.folder, self.patterns); }
  void perform(const Say& say) const;

  Path folder;
  Words patterns;
};

struct Remove {
  static constexpr std::string_view k_usage = "remove PATTERN...";
  static auto fields(auto& self) { return std::tie(self.patterns); }
  void perform(const Say& say) const;

  Words patterns;
};

struct EditJson {
  static constexpr std::string_view k_usage = "edit-json PATTERN KEY=VALUE|KEY+=WORDS...";
  static auto fields(auto& self) { return std::tie(self.pattern, self.edits); }
  void perform(const Say& say) const;

  Path pattern;
  Words edits;
};

struct BeginInstall {
  static constexpr std::string_view k_usage = "installing BUILD_DIR [DESTDIR]";
  static auto fields(auto& self) { return std::tie(self.build_dir, self.destdir); }
  void perform(const Say& say) const;

  Path build_dir;
  std::string destdir;
};

// Ends an install.
struct Prune {
  static constexpr std::string_view k_usage = "prune BUILD_DIR BUILD_ROOT DESTDIR";
  static auto fields(auto& self) { return std::tie(self.build_dir, self.build_root, self.destdir); }
  void perform(const Say& say) const;

  Path build_dir;
  Path build_root;
  std::string destdir;
};

struct Stage {
  static constexpr std::string_view k_usage = "stage BUILD_DIR CMAKE [BUILD_TYPE]";
  static auto fields(auto& self) { return std::tie(self.build_dir, self.cmake, self.build_type); }
  void perform(const Say& say) const;

  Path build_dir;
  std::string cmake;
  std::string build_type;
};

struct ShareGpus {
  static constexpr std::string_view k_usage = "share-gpus TEST_DIR VARIABLE=IDS TESTS_PER_GPU";
  static auto fields(auto& self) { return std::tie(self.test_dir, self.gpus, self.per_gpu); }
  void perform(const Say& say) const;

  Path test_dir;
  std::string gpus;
  std::string per_gpu;
};

// CTest runs it, in place of each test.
struct OnGpu {
  static constexpr std::string_view k_usage = "on-gpu VARIABLE=IDS COMMAND...";
  static auto fields(auto& self) { return std::tie(self.gpus, self.command); }
  void perform(const Say& say) const;

  std::string gpus;
  Words command;
};

struct CleanUp {
  static constexpr std::string_view k_usage = "cleanup BUILD_DIR [PATTERN...]";
  static auto fields(auto& self) { return std::tie(self.build_dir, self.patterns); }
  void perform(const Say& say) const;

  Path build_dir;
  Words patterns;
};

struct CompileShare {
  static constexpr std::string_view k_usage = "compile-share LIST";
  static auto fields(auto& self) { return std::tie(self.list); }
  void perform(const Say& say) const;

  Path list;
};

struct Publish {
  static constexpr std::string_view k_usage = "publish FOLDER BUILD_DIR CMAKE FACTS [FINGERPRINT]";
  static auto fields(auto& self) {
    return std::tie(self.folder, self.build_dir, self.cmake, self.facts, self.fingerprint);
  }
  void perform(const Say& say) const;

  Path folder;
  Path build_dir;
  std::string cmake;
  std::string facts;        // JSON, for the manifest
  std::string fingerprint;  // of what was asked of CPack
};

struct SystemInstall {
  static constexpr std::string_view k_usage = "system-install BUILD_DIR FORMAT COMMAND...";
  static auto fields(auto& self) { return std::tie(self.build_dir, self.extension, self.command); }
  void perform(const Say& say) const;

  Path build_dir;
  std::string extension;
  Words command;
};

}  // namespace action

using Action =
    std::variant<action::Prepare, action::NoteConfigure, action::WriteContext, action::NoteBuild,
                 action::Compile, action::Discard, action::Write, action::Copy, action::Remove,
                 action::EditJson, action::BeginInstall, action::Prune, action::Stage,
                 action::ShareGpus, action::OnGpu, action::CleanUp, action::CompileShare,
                 action::Publish, action::SystemInstall>;

// Its name and its arguments.
Words action_words(const Action& action);
// Throws a usage error.
Action parse_action(const Words& words);
// Throws an Error if it fails.
void perform(const Action& action, const Say& say);

}  // namespace gpubuild::steps
