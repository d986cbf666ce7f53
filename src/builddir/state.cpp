#include "gpubuild/builddir/state.hpp"

#include "gpubuild/base/record.hpp"
#include "gpubuild/builddir/remover.hpp"
#include "migration.hpp"

namespace gpubuild::builddir {
namespace {

constexpr int k_format = 2;
constexpr std::string_view k_state_record = "state.json";
constexpr std::string_view k_outputs_record = "outputs.json";

struct ParsedState {
  std::string stamp;
  std::shared_ptr<const State> state;
};

// One run asks for the state many times, and that of a large project takes milliseconds to parse.
ParsedState& parsed_state(const Path& file) {
  static std::map<std::string, ParsedState> all;
  return all[file.string()];
}

std::string record_stamp(const Path& file) {
  const auto status = os::status_of(file.string());
  return status ? format("{} {} {}", status->inode, status->size,
                         status->modified.time_since_epoch().count())
                : "";
}

}  // namespace

std::set<std::string> Outputs::declared() const {
  std::set<std::string> names;
  for (const Command& command : commands)
    names.insert(command.outputs.begin(), command.outputs.end());
  return names;
}

bool Outputs::has_nested_builds() const {
  return find_where(commands,
                    [](const Command& one) { return one.kind == Command::Kind::nested_build; });
}

std::shared_ptr<const State> read_state(const Path& build_dir) {
  const Path file = state_folder(build_dir) / k_state_record;
  const std::string stamp = record_stamp(file);
  if (stamp.empty()) return std::make_shared<State>(migrated_state(build_dir));
  ParsedState& parsed = parsed_state(file);
  if (parsed.stamp != stamp) {
    auto state = parse_record<State>(read_file(file).value_or(""), k_format);
    parsed = {stamp, std::make_shared<State>(std::move(state).value_or(State()))};
  }
  return parsed.state;
}

Outputs read_outputs(const Path& build_dir) {
  const auto text = read_file(state_folder(build_dir) / k_outputs_record);
  Outputs outputs = text ? parse_record<Outputs>(*text, k_format).value_or(Outputs())
                         : migrated_outputs(build_dir);
  std::erase_if(outputs.commands, [](const Command& command) { return command.outputs.empty(); });
  return outputs;
}

void update_state(const Path& build_dir, const std::function<void(State&)>& change) {
  const Path file = state_folder(build_dir) / k_state_record;
  const auto state = std::make_shared<State>(*read_state(build_dir));
  change(*state);
  const Words old = path_exists(file) ? Words() : old_records(build_dir);
  if (!old.empty()) write_outputs(build_dir, read_outputs(build_dir));
  write_file(file, record_text(*state, k_format));
  parsed_state(file) = {record_stamp(file), state};
  for (const std::string& name : old) remove_state(build_dir, name);
}

void write_outputs(const Path& build_dir, const Outputs& outputs) {
  write_file(state_folder(build_dir) / k_outputs_record, record_text(outputs, k_format));
}

std::string graph_stamp(const Path& build_dir) {
  return os::file_stamp(build_dir / "build.ninja") + os::file_stamp(build_dir / "Makefile");
}

std::string link_stamp(const Configured& configured) {
  std::string stamps;
  for (const auto* files : {&configured.libraries, &configured.programs}) {
    for (const Path& file : *files) stamps += os::file_stamp(file) + ";";
  }
  return digest(stamps);
}

}  // namespace gpubuild::builddir
