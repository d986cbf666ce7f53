#include "gpubuild/cmake/file_api.hpp"

#include "gpubuild/util/json.hpp"
#include "gpubuild/util/text.hpp"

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
    reply.compiler_versions[toolchain.at("language")] =
        compiler.value("id", "") + " " + compiler.value("version", "");
  }
}

void read_targets(const Json& model, const Path& build_dir, Reply& reply) {
  for (const Json& entry : model.at("configurations").at(0).at("targets")) {
    const Json target =
        read_json(reply.index.parent_path() / entry.at("jsonFile").get<std::string>());
    const std::string type = target.at("type");
    if (type == "OBJECT_LIBRARY" || !target.contains("artifacts")) continue;
    const Path file = target.at("artifacts").at(0).at("path").get<std::string>();
    (type == "EXECUTABLE" ? reply.programs : reply.libraries).push_back(build_dir / file);
  }
}

}  // namespace

void request_reply(const Path& build_dir) {
  for (const char* kind : {"cmakeFiles-v1", "toolchains-v1", "codemodel-v2"}) {
    write_file(build_dir / k_api / "query/client-gpubuild" / kind, "");
  }
}

Reply read_reply(const Path& build_dir) {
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
    read_targets(answer("codemodel-v2"), build_dir, reply);
  } catch (const Json::exception&) {
    return {};
  }
  return reply;
}

}  // namespace gpubuild::cmake
