#include "gpubuild/report/messages.hpp"

#include "gpubuild/os/system.hpp"
#include "gpubuild/report/ci.hpp"
#include "gpubuild/util/secrets.hpp"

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

}  // namespace

std::string paint(Channel channel, Colour colour, std::string_view text) {
  static const bool k_coloured[] = {false, wants_colour(Channel::output),
                                    wants_colour(Channel::error)};
  if (!k_coloured[static_cast<int>(channel)]) return std::string(text);
  return format("\x1b[{}{}m{}\x1b[0m", colour == Colour::dim ? "" : "1;", static_cast<int>(colour),
                text);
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

}  // namespace gpubuild::report
