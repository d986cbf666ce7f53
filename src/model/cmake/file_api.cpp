#include "gpubuild/model/cmake/file_api.hpp"

#include "gpubuild/base/json.hpp"
#include "gpubuild/base/os/system.hpp"
#include "gpubuild/base/text.hpp"

namespace gpubuild::cmake {
namespace {

constexpr std::string_view k_api = ".cmake/api/v1";

void read_inputs(const Json& files, Reply& reply) {
  const Path source_dir = files.at("paths").at("source").get<std::string>();
  for (const Json& input : files.at("inputs")) {
    if (input.value("isCMake", false) || input.value("isGenerated", false)) continue;
    reply.inputs.push_back(source_dir / input.at("path").get<std::string>());
  }
  std::sort(reply.inputs.begin(), reply.inputs.end());
  reply.inputs.erase(std::unique(reply.inputs.begin(), reply.inputs.end()), reply.inputs.end());
}

void read_compilers(const Json& toolchains, Reply& reply) {
  for (const Json& toolchain : toolchains.at("toolchains")) {
    const Json& compiler = toolchain.at("compiler");
    if (compiler.value("path", "").empty()) continue;
    append_new(reply.compilers, compiler.value("path", ""));
    for (const Json& folder :
         compiler.value("implicit", Json::object()).value("includeDirectories", Json::array()))
      reply.include_folders.insert(absolute_from({}, folder.get<std::string>()));
    reply.compiler_versions[toolchain.at("language")] =
        compiler.value("id", "") + " " + compiler.value("version", "");
  }
}

BuildTarget::Kind kind_of(const std::string& type) {
  using Kind = BuildTarget::Kind;
  if (type == "EXECUTABLE") return Kind::program;
  if (type == "OBJECT_LIBRARY") return Kind::objects;
  return type == "UTILITY" || type == "INTERFACE_LIBRARY" ? Kind::utility : Kind::library;
}

CompileGroup read_group(const Json& json) {
  CompileGroup group{json.at("language")};
  for (const Json& part : json.value("compileCommandFragments", Json::array()))
    append(group.flags, shell_split(part.at("fragment").get<std::string>(), os::quoting()));
  for (const Json& definition : json.value("defines", Json::array()))
    group.flags.push_back("-D" + definition.at("define").get<std::string>());
  return group;
}

// The reply's relative paths start from the top folders.
BuildTarget read_target(const Json& json, const Path& source_dir, const Path& build_dir) {
  const auto path = [](const Path& base, const Json& name) {
    return absolute_from(base, name.get<std::string>());
  };
  BuildTarget target{.name = json.at("name"),
                     .kind = kind_of(json.at("type")),
                     .source_dir = path(source_dir, json.at("paths").at("source")),
                     .is_installed = json.contains("install")};
  if (json.contains("artifacts"))
    target.artifact = path(build_dir, json.at("artifacts").at(0).at("path"));
  if (target.kind == BuildTarget::Kind::objects) {
    for (const Json& artifact : json.value("artifacts", Json::array()))
      target.objects.push_back(path(build_dir, artifact.at("path")));
  }
  for (const Json& group : json.value("compileGroups", Json::array()))
    target.groups.push_back(read_group(group));
  for (const Json& source : json.value("sources", Json::array())) {
    const Path file = path(source_dir, source.at("path"));
    if (const size_t group = source.value("compileGroupIndex", target.groups.size());
        group < target.groups.size()) {
      target.groups[group].sources.push_back(file);
    } else if (source.value("isGenerated", false)) {
      target.generated.push_back(file);
    }
  }
  return target;
}

void read_targets(const Json& model, const Path& build_dir, const std::string& build_type,
                  Reply& reply) {
  const Json& all = model.at("configurations");
  const Json* named =
      find_where(all, [&](const Json& one) { return one.at("name") == build_type; });
  const Json& configuration = named != nullptr ? *named : all.at(0);
  const Path source_dir = model.at("paths").at("source").get<std::string>();
  for (const Json& entry : configuration.at("targets")) {
    const Path file = reply.index.parent_path() / entry.at("jsonFile").get<std::string>();
    const Json target = read_json(file);
    reply.targets.push_back(read_target(target, source_dir, build_dir));
    for (const Json& group : target.value("compileGroups", Json::array())) {
      for (const Json& folder : group.value("includes", Json::array()))
        reply.include_folders.insert(
            absolute_from(build_dir, folder.at("path").get<std::string>()));
    }
  }
  for (const Json& folder : configuration.at("directories"))
    reply.build_folders.push_back(build_dir / folder.at("build").get<std::string>());
}

}  // namespace

std::vector<Path> Reply::artifacts(BuildTarget::Kind kind) const {
  std::vector<Path> files;
  for (const BuildTarget& target : targets) {
    if (target.kind == kind && !target.artifact.empty()) files.push_back(target.artifact);
  }
  return files;
}

void request_reply(const Path& build_dir) {
  for (const char* kind : {"cmakeFiles-v1", "toolchains-v1", "codemodel-v2"}) {
    write_file(build_dir / k_api / "query/client-gpubuild" / kind, "");
  }
}

Reply read_reply(const Path& build_dir, const std::string& build_type) {
  Reply reply;
  const Path folder = build_dir / k_api / "reply";
  for (const Path& file : list_folder(folder)) {
    if (file.filename().string().starts_with("index-")) reply.index = file;
  }
  try {
    const Json answers = read_json(reply.index).at("reply").at("client-gpubuild");
    const auto answer = [&](const char* kind) {
      return read_json(folder / answers.at(kind).at("jsonFile").get<std::string>());
    };
    read_inputs(answer("cmakeFiles-v1"), reply);
    read_compilers(answer("toolchains-v1"), reply);
    read_targets(answer("codemodel-v2"), build_dir, build_type, reply);
  } catch (const Json::exception&) {
    return {};
  }
  return reply;
}

}  // namespace gpubuild::cmake
