#include "gpubuild/cmake/project.hpp"

#include <set>
#include <span>

#include "gpubuild/cmake/listfile.hpp"
#include "gpubuild/util/units.hpp"

namespace gpubuild::cmake {

const Words k_hip_architecture_variables{"GPU_TARGETS", "AMDGPU_TARGETS",
                                         "CMAKE_HIP_ARCHITECTURES"};
const Words k_cuda_architecture_variables{"CMAKE_CUDA_ARCHITECTURES"};

namespace {

// Enough to find the GPU code of any project, and few enough to read on every run.
constexpr size_t k_most_files = 100;
constexpr size_t k_largest_file = 4 * k_mebibyte;

class Scanner {
public:
  Scanner(Path root, Depth depth) : m_root(std::move(root)), m_depth(depth) {}

  Project scan() {
    m_files.push_back({m_root / "CMakeLists.txt", m_root, false});
    for (size_t next = 0; next < std::min(m_files.size(), k_most_files); ++next) {
      const File file = m_files[next];
      for (const Call& call : parse_listfile(read_file(file.path, k_largest_file).value_or(""))) {
        if (!call.arguments.empty()) read_call(call, file);
      }
    }
    return m_project;
  }

private:
  struct File {
    Path path;
    Path folder;  // CMAKE_CURRENT_SOURCE_DIR
    bool conditional;
  };

  void read_call(const Call& call, const File& file) {
    const Words& words = call.arguments;
    const Use use = call.conditional || file.conditional ? Use::sometimes : Use::always;
    if (call.name == "project" || call.name == "enable_language") {
      if (call.name == "project" && m_project.name.empty()) read_identity(words);
      const auto languages = std::span(words).subspan(call.name == "project" ? 1 : 0);
      if (contains(languages, "HIP")) raise(m_project.hip.language, use);
      if (contains(languages, "CUDA")) raise(m_project.cuda.language, use);
    } else if (call.name == "find_package") {
      read_package(lower(words[0]), contains(words, "REQUIRED") ? use : Use::sometimes);
    } else if (call.name == "cmake_minimum_required" && m_project.minimum_cmake.empty()) {
      m_project.minimum_cmake = find_version(split_once(join(words, " "), "...").first);
    } else if (call.name == "option" && words.size() > 1) {
      m_project.options.push_back({words[0], words[1], words.size() > 2 ? words[2] : "OFF"});
    } else if (call.name == "set") {
      read_set(words);
    } else if (call.name == "set_property" || call.name == "set_target_properties") {
      read_properties(words);
    } else if (m_depth == Depth::whole_tree) {
      follow(call, file, use != Use::always);
    }
  }

  static void raise(Use& known, Use use) { known = std::max(known, use); }

  std::string expanded(const std::string& word) const {
    const auto found = m_variables.find(word);
    return found == m_variables.end() ? word : found->second;
  }

  void read_identity(const Words& words) {
    m_project.name = expanded(words[0]);
    const auto version = std::find(words.begin(), words.end() - 1, "VERSION");
    if (version != words.end() - 1) m_project.version = find_version(expanded(version[1]));
  }

  void read_package(const std::string& name, Use use) {
    if (name == "hip") raise(m_project.hip.package, use);
    if (name == "cuda" || name == "cudatoolkit") raise(m_project.cuda.package, use);
  }

  void read_set(const Words& words) {
    const auto end = std::find_if(words.begin() + 1, words.end(), [](const std::string& word) {
      return word == "CACHE" || word == "PARENT_SCOPE";
    });
    const std::string value = expanded(join({words.begin() + 1, end}, ";"));
    m_variables["${" + words[0] + "}"] = value;
    if (value.empty()) return;
    if (contains(k_hip_architecture_variables, words[0])) {
      append_new(m_project.hip.architecture_lists, value);
    } else if (contains(k_cuda_architecture_variables, words[0])) {
      append_new(m_project.cuda.architecture_lists, value);
    }
  }

  // A list on one target is not the project's to pass around, so it is recorded as unknown.
  void read_properties(const Words& words) {
    if (contains(words, "HIP_ARCHITECTURES")) append_new(m_project.hip.architecture_lists, "${}");
    if (contains(words, "CUDA_ARCHITECTURES")) append_new(m_project.cuda.architecture_lists, "${}");
  }

  void follow(const Call& call, const File& file, bool conditional) {
    if (call.name != "add_subdirectory" && call.name != "include") return;
    std::string name = call.arguments[0];
    name = replace_all(name, "${CMAKE_CURRENT_SOURCE_DIR}", file.folder.generic_string());
    name = replace_all(name, "${CMAKE_CURRENT_LIST_DIR}", file.path.parent_path().generic_string());
    name = replace_all(name, "${PROJECT_SOURCE_DIR}", m_root.generic_string());
    name = replace_all(name, "${CMAKE_SOURCE_DIR}", m_root.generic_string());
    const Path path = absolute_from(file.folder, name);
    File next{path, file.folder, conditional};
    if (call.name == "add_subdirectory") {
      next = {path / "CMakeLists.txt", path, conditional};
    } else if (!path.has_extension()) {
      next.path = m_root / "cmake" / (name + ".cmake");
    }
    if (is_file(next.path) && m_seen.insert(next.path).second) m_files.push_back(next);
  }

  Path m_root;
  Depth m_depth;
  Project m_project;
  std::vector<File> m_files;
  std::set<Path> m_seen;
  std::map<std::string, std::string> m_variables;  // by "${NAME}"
};

}  // namespace

Project read_project(const Path& source_dir, Depth depth) {
  return Scanner(source_dir, depth).scan();
}

}  // namespace gpubuild::cmake
