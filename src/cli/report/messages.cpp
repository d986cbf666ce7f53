#include "gpubuild/cli/report/messages.hpp"

#include "gpubuild/base/os/file.hpp"
#include "gpubuild/base/secrets.hpp"
#include "gpubuild/base/units.hpp"

namespace gpubuild::report {
namespace {

using os::Channel;

bool wants_colour(Channel channel) {
  const Environment& environment = os::environment();
  if (!lookup(environment, "NO_COLOR").empty()) return false;
  if (!contains(Words{"", "0"}, lookup(environment, "CLICOLOR_FORCE"))) return true;
  return os::is_terminal(channel) && lookup(environment, "TERM") != "dumb";
}

void print_message(Colour colour, std::string_view label, std::string_view text) {
  print_text(Channel::error,
             format("gpubuild: {} {}\n", paint(Channel::error, colour, label), text));
}

std::string escaped_message(std::string_view text) {
  return replace_all(
      replace_all(replace_all(replace_all(text, "%", "%25"), "\r", "%0D"), "\n", "%0A"), "##[",
      "# #[");
}

std::string escaped_property(std::string_view text) {
  return replace_all(replace_all(escaped_message(text), ":", "%3A"), ",", "%2C");
}

std::string gitlab_marker(std::string_view edge, std::string name, std::string_view options) {
  std::replace_if(
      name.begin(), name.end(), [](char c) { return !is_name_character(c); }, '_');
  return format("\x1b[0Ksection_{}:{}:{}{}\r\x1b[0K", edge,
                std::chrono::system_clock::to_time_t(std::chrono::system_clock::now()), name,
                options);
}

std::string as_markdown(std::string_view text) {
  std::string escaped;
  for (const char c : text) {
    escaped += contains(std::string_view("<>&|*_`[]\\#!~@\n\r"), c)
                   ? format("&#{};", static_cast<int>(c))
                   : std::string(1, c);
  }
  return escaped;
}

}  // namespace

std::string paint(Channel channel, Colour colour, std::string_view text) {
  static const bool k_coloured[] = {false, wants_colour(Channel::output),
                                    wants_colour(Channel::error)};
  if (!k_coloured[static_cast<int>(channel)]) return std::string(text);
  return format("\x1b[{}{}m{}\x1b[0m", colour == Colour::dim ? "" : "1;", static_cast<int>(colour),
                text);
}

int text_width(os::Channel channel, int most) {
  return os::is_terminal(channel) ? std::clamp(os::terminal_width(channel), 60, most) : 100;
}

std::string describe(const Error& error) {
  return redacted(format("{}{}{}{}{}", error.place(), error.place().empty() ? "" : ": ",
                         error.what(), error.hint().empty() ? "" : "\n  hint: ", error.hint()));
}

Notice about_member(const std::string& member, Notice notice) {
  if (!member.empty()) notice.text = format("{}: {}", member, notice.text);
  return notice;
}

void print_text(Channel channel, std::string_view text) {
  os::print(channel, defused(text));
}

void print_error(const Error& error) {
  print_message(Colour::red, "error:", describe(error));
}

void print_notice(const Notice& notice) {
  const bool is_warning = notice.level == Notice::Level::warning;
  print_message(is_warning ? Colour::yellow : Colour::cyan,
                is_warning ? "warning:" : "note:", redacted(notice.text));
}

void print_notices(const Notices& notices) {
  for (const Notice& notice : notices.all()) print_notice(notice);
}

CiSystem ci_system() {
  static const CiSystem system = lookup(os::environment(), "GITHUB_ACTIONS") == "true"
                                     ? CiSystem::github
                                 : os::environment().contains("GITLAB_CI") ? CiSystem::gitlab
                                                                           : CiSystem::none;
  return system;
}

std::string defused(std::string_view text) {
  if (ci_system() == CiSystem::none) return std::string(text);
  std::string safe =
      replace_all(replace_all(replace_all(text, "##[", "# #["), "section_start:", "section-start:"),
                  "section_end:", "section-end:");
  std::replace(safe.begin(), safe.end(), '\r', ' ');
  // GitHub skips any white space, also Unicode's, before a command's two colons.
  bool at_line_start = true;
  for (size_t at = 0; at < safe.size(); ++at) {
    if (at_line_start && safe.compare(at, 2, "::") == 0) safe.insert(at + 1, " ");
    const auto c = static_cast<unsigned char>(safe[at]);
    at_line_start = c == '\n' || (at_line_start && (c <= ' ' || c > '~'));
  }
  return safe;
}

std::string section_start(const std::string& name) {
  if (ci_system() == CiSystem::github) return format("::group::{}\n", escaped_message(name));
  return ci_system() == CiSystem::gitlab ? gitlab_marker("start", name, "[collapsed=true]") : "";
}

std::string section_end(const std::string& name) {
  if (ci_system() == CiSystem::github) return "::endgroup::\n";
  return ci_system() == CiSystem::gitlab ? gitlab_marker("end", name, "") + "\n" : "";
}

std::string annotation(const Diagnostic& diagnostic) {
  if (ci_system() != CiSystem::github) return {};
  const Path workspace = lookup(os::environment(), "GITHUB_WORKSPACE");
  const Path file = Path(diagnostic.file).lexically_normal();
  const Path shown =
      !workspace.empty() && is_within(file, workspace) ? file.lexically_relative(workspace) : file;
  std::string place =
      file.empty()
          ? ""
          : format(" file={},line={}", escaped_property(shown.generic_string()), diagnostic.line);
  if (diagnostic.column > 0) place += format(",col={}", diagnostic.column);
  return format("::{}{}::{}\n", diagnostic.is_error ? "error" : "warning", place,
                escaped_message(diagnostic.message));
}

void write_step_summary(const Outcome& outcome) {
  const std::string file = lookup(os::environment(), "GITHUB_STEP_SUMMARY");
  if (file.empty()) return;
  std::string text = format("### gpubuild {}: {}\n\n| Step | Result | Time |\n|---|---|--:|\n",
                            as_markdown(format("{} {}", outcome.overview.preset,
                                               join(outcome.overview.architectures, " "))),
                            outcome.error ? "failed" : "finished");
  for (const StepResult& result : outcome.steps) {
    text += format("| {} | {} | {} |\n", as_markdown(result.step.label()), result.status_name(),
                   format_duration(result.seconds));
  }
  if (!outcome.built_architectures.empty())
    text += format("\nBuilt for {}.\n", as_markdown(join(outcome.built_architectures, " ")));
  text += format("\nCache: {} hits, {} misses. Peak memory: {}.\n", outcome.cache.hits,
                 outcome.cache.misses, format_size(outcome.timeline.peak()));
  if (outcome.error)
    text += format("\n<pre>{}</pre>\n", as_markdown(redacted(outcome.error->what())));
  os::append_to_file(file, text + "\n");
}

}  // namespace gpubuild::report
