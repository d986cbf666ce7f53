#include "gpubuild/model/cmake/project.hpp"

#include <map>
#include <set>
#include <span>

#include "gpubuild/base/format.hpp"
#include "gpubuild/base/units.hpp"
#include "gpubuild/model/cmake/packages.hpp"

namespace gpubuild::cmake {

const Words k_hip_architecture_variables{"GPU_TARGETS", "AMDGPU_TARGETS",
                                         "CMAKE_HIP_ARCHITECTURES"};
const Words k_cuda_architecture_variables{"CMAKE_CUDA_ARCHITECTURES"};

namespace {

// Enough to find the GPU code of most projects, and few enough to read on every run.
constexpr size_t k_most_followed_files = 100;
constexpr size_t k_largest_file = 4 * k_mebibyte;
constexpr size_t k_most_guards = 64;

// What the call gives one of the variables, or the target property that one initialises.
Words assigned_list(const Call& call, const Words& variables) {
  const Words& words = call.arguments;
  auto name = words.end();
  if (call.name == "set" || call.name == "list") {
    const auto first = words.begin() + (call.name == "list" && words.size() > 1 ? 1 : 0);
    const bool only_reads = contains(Words{"LENGTH", "GET", "FIND", "JOIN"}, words[0]);
    if (contains(variables, *first) && !only_reads) name = first;
  } else if (call.name == "set_property" || call.name == "set_target_properties") {
    name = std::find_if(words.begin(), words.end(), [&](const std::string& word) {
      return contains(variables, "CMAKE_" + word);
    });
  }
  if (name == words.end()) return {};
  Words list(name + 1, std::find_if(name + 1, words.end(), [](const std::string& word) {
               return word == "CACHE" || word == "PARENT_SCOPE";
             }));
  std::erase(list, "");
  return list;
}

bool names_source_in(const Call& call, std::string_view language, std::string_view extension) {
  static const Words k_listing_calls = split("set list file target_sources");
  if (call.name.starts_with("set_")) return word_after(call.arguments, "LANGUAGE") == language;
  return (contains(k_listing_calls, call.name) || call.name.ends_with("add_library")) &&
         find_where(call.arguments, [&](const auto& word) { return word.ends_with(extension); });
}

// The names that must be true for an if() to hold.
Words guards_of(const Words& condition) {
  Words guards;
  for (size_t at = 0; at < condition.size(); ++at) {
    if (at == 0 || condition[at - 1] != "NOT") guards.emplace_back(trim(condition[at], "${}"));
  }
  return guards;
}

class Scanner {
public:
  struct File {
    Path path;
    Path folder;  // CMAKE_CURRENT_SOURCE_DIR
    bool conditional = false;
    Words guards;
  };

  Scanner(Path root, Depth depth) : m_root(std::move(root)), m_depth(depth) {}

  Project scan(std::vector<File> files) {
    m_files = std::move(files);
    for (size_t next = 0; next < m_files.size(); ++next) {
      const File file = m_files[next];
      m_project.files.push_back(file.path);
      m_branches.clear();
      for (const Call& call : parse_listfile(read_file(file.path, k_largest_file).value_or(""))) {
        track_branches(call);
        if (!call.arguments.empty()) read_call(call, file);
      }
    }
    return m_project;
  }

private:
  void track_branches(const Call& call) {
    const bool ends = call.name == "elseif" || call.name == "else" || call.name == "endif";
    if (ends && !m_branches.empty()) m_branches.pop_back();
    if (call.name == "if" || call.name == "elseif") m_branches.push_back(call.arguments);
    if (call.name == "else") m_branches.emplace_back();
  }

  Words guards_here(const File& file) const {
    Words guards = file.guards;
    for (const Words& condition : m_branches) {
      if (guards.size() < k_most_guards) append(guards, guards_of(condition));
    }
    return guards;
  }

  void read_call(const Call& call, const File& file) {
    const Words& words = call.arguments;
    const Use use = call.conditional || file.conditional ? Use::sometimes : Use::always;
    read_packages(call, file, use);
    if (use == Use::sometimes) {
      if (names_source_in(call, "HIP", ".hip")) add_site(m_project.hip.source_sites, call, file);
      if (names_source_in(call, "CUDA", ".cu")) add_site(m_project.cuda.source_sites, call, file);
    }
    if (call.name == "project" || call.name == "enable_language") {
      if (call.name == "project" && m_project.name.empty()) read_identity(words);
      const auto languages = std::span(words).subspan(call.name == "project" ? 1 : 0);
      if (contains(languages, "HIP")) add_language(m_project.hip, use, call, file);
      if (contains(languages, "CUDA")) add_language(m_project.cuda, use, call, file);
    } else if (call.name == "find_package") {
      read_package(lower(words[0]), contains(words, "REQUIRED") ? use : Use::sometimes);
    } else if (call.name.ends_with("link_libraries")) {
      if (use == Use::always && contains(words, "hip::device"))
        m_project.hip.links_device_target = true;
    } else if (call.name == "cmake_minimum_required" && m_project.minimum_cmake.empty()) {
      m_project.minimum_cmake = find_version(split_once(join(words, " "), "...").first);
    } else if (call.name == "if") {
      if (words == Words{"NOT", words.back()} || words == Words{"NOT", "DEFINED", words.back()})
        m_project.defaulted.push_back(words.back());
    } else if (call.name == "option" && words.size() > 1) {
      m_project.options.push_back({words[0], words[1], words.size() > 2 ? words[2] : "OFF"});
    } else if (call.name == "add_subdirectory" || call.name == "include") {
      follow(call, file, use != Use::always);
    } else {
      if (call.name == "set" && words.size() > 1) m_variables["${" + words[0] + "}"] = words[1];
      read_list(m_project.hip, call, k_hip_architecture_variables);
      read_list(m_project.cuda, call, k_cuda_architecture_variables);
    }
  }

  // Wrappers such as CPMFindPackage(NAME x) and rapids_cpm_find(x) are known by their names.
  void read_packages(const Call& call, const File& file, Use use) {
    const Words& words = call.arguments;
    const auto seek = [&](std::string_view name, bool is_certain) {
      m_project.sought.push_back({lower(name), is_certain,
                                  format("{}:{}", file.path.lexically_proximate(m_root), call.line),
                                  call.name == "find_library"});
    };
    if (call.name == "find_library" || call.name == "pkg_check_modules") {
      for (const std::string& word : std::span(words).subspan(1))
        seek(word.substr(0, word.find_first_of("<>=")), false);
    } else if (call.name.ends_with("package") ? has_text(call.name, "find")
                                              : call.name.ends_with("_find")) {
      const bool is_plain = call.name == "find_package";
      seek(expanded(words[words[0] == "NAME" && words.size() > 1 ? 1 : 0]),
           is_plain && use == Use::always);
    } else if (call.name == "install" || call.name.starts_with("configure_")) {
      const bool is_export = words[0] == "EXPORT" && words.size() > 1;
      for (const std::string& word : is_export ? with(words, {words[1] + ".cmake"}) : words) {
        if (const std::string name = package_of(word); !name.empty() && !has_text(name, "$"))
          append_new(m_project.exported, name);
      }
    }
  }

  static void raise(Use& known, Use use) { known = std::max(known, use); }

  void add_language(GpuUse& gpu, Use use, const Call& call, const File& file) const {
    raise(gpu.language, use);
    if (use != Use::always) add_site(gpu.sites, call, file);
  }

  void add_site(std::vector<LanguageSite>& sites, const Call& call, const File& file) const {
    if (sites.size() >= k_most_followed_files) return;
    sites.push_back(
        {format("{}:{}", file.path.lexically_proximate(m_root), call.line), guards_here(file)});
  }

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

  static void read_list(GpuUse& gpu, const Call& call, const Words& variables) {
    if (gpu.has_own_list || !sets_architectures(call, variables)) return;
    const Words list = assigned_list(call, variables);
    const bool passes_on = list.size() == 1 && contains(variables, trim(list[0], "${}"));
    gpu.has_own_list = !passes_on && list != Words{"native"};
  }

  void follow(const Call& call, const File& file, bool conditional) {
    const bool is_subdirectory = call.name == "add_subdirectory";
    if (m_depth == Depth::top_file && !is_subdirectory) return;
    std::string name = call.arguments[0];
    name = replace_all(name, "${CMAKE_CURRENT_SOURCE_DIR}", file.folder.generic_string());
    name = replace_all(name, "${CMAKE_CURRENT_LIST_DIR}", file.path.parent_path().generic_string());
    name = replace_all(name, "${PROJECT_SOURCE_DIR}", m_root.generic_string());
    name = replace_all(name, "${CMAKE_SOURCE_DIR}", m_root.generic_string());
    const Path path = absolute_from(file.folder, name);
    if (is_subdirectory) m_project.subdirectories.push_back(path);
    if (m_depth == Depth::top_file || m_files.size() >= k_most_followed_files) return;
    File next{path, file.folder, conditional, guards_here(file)};
    if (is_subdirectory) {
      next.path = path / "CMakeLists.txt";
      next.folder = path;
      next.guards.push_back(path.filename().string());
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
  std::vector<Words> m_branches;                   // the conditions of the open if() calls
  std::map<std::string, std::string> m_variables;  // by "${NAME}"
};

}  // namespace

Project read_project(const Path& source_dir, Depth depth) {
  return Scanner(source_dir, depth).scan({{source_dir / "CMakeLists.txt", source_dir}});
}

Project read_project_files(const std::vector<Path>& files) {
  std::vector<Scanner::File> given;
  given.reserve(files.size());
  for (const Path& file : files) given.push_back({file, file.parent_path()});
  return Scanner({}, Depth::top_file).scan(given);
}

bool has_literal_target_flag(const Call& call, const Words& variables) {
  const bool is_cuda = contains(variables, k_cuda_architecture_variables[0]);
  const Words markers = is_cuda ? Words{"=sm_", "=compute_"} : Words{"=gfx"};
  return find_where(call.arguments, [&](const std::string& word) {
    return find_where(markers, [&](const std::string& marker) {
      const std::string_view rest = split_once(word, marker).second;
      return !rest.empty() && is_digit(rest[0]);
    });
  });
}

bool sets_architectures(const Call& call, const Words& variables) {
  if (call.arguments.empty() || call.name == "message") return false;
  return !assigned_list(call, variables).empty() || has_literal_target_flag(call, variables);
}

}  // namespace gpubuild::cmake
