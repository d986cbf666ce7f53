#include "gpubuild/base/secrets.hpp"

#include <array>

#include "gpubuild/base/files.hpp"

namespace gpubuild {
namespace {

constexpr std::string_view k_hidden = "***";
constexpr std::string_view k_value_ends = " \t\r\n\"'&|<>\x1b";

Words& noted_secrets() {
  static Words values;
  return values;
}

// "myApiKey" and "MY_API_KEY" are both MY, API and KEY.
Words words_of_name(std::string_view name) {
  std::string spaced;
  for (size_t at = 0; at < name.size(); ++at) {
    const bool starts_hump =
        at > 0 && name[at] >= 'A' && name[at] <= 'Z' && name[at - 1] >= 'a' && name[at - 1] <= 'z';
    if (starts_hump) spaced += ' ';
    spaced += is_letter(name[at]) ? name[at] : ' ';
  }
  return split(upper(spaced));
}

// A name such as CACHE_KEY is only likely to be a secret's, and its value may be a common word.
enum class Secrecy { none, likely, certain };

Secrecy secrecy_of(std::string_view name) {
  constexpr std::array k_endings{"TOKEN",  "SECRET",     "SECRETS",    "PASSWORD",
                                 "PASSWD", "PASSPHRASE", "CREDENTIAL", "CREDENTIALS",
                                 "APIKEY", "ACCESSKEY",  "PRIVATEKEY"};
  constexpr std::array k_last_words{"KEY", "PASS", "PAT", "AUTH", "AUTHORIZATION", "PWD", "CREDS"};
  constexpr std::array k_describes_secret{"FILE",   "PATH",  "DIR",   "NAME", "TYPE", "SIZE",
                                          "LENGTH", "COUNT", "LIMIT", "SOCK", "URL"};
  const Words words = words_of_name(name);
  if (words.empty() || contains(k_describes_secret, words.back())) return Secrecy::none;
  std::string start;
  for (const std::string& word : words) {
    start += word;
    if (find_where(k_endings, [&](const char* ending) { return start.ends_with(ending); }))
      return Secrecy::certain;
  }
  // KEY, PASS and the like are ordinary words when they stand alone.
  return words.size() > 1 && contains(k_last_words, words.back()) ? Secrecy::likely : Secrecy::none;
}

// A value such as that of USE_TOKEN=ON is no secret.
bool is_on_off_value(std::string_view value) {
  constexpr std::array k_switches{"", "0", "1", "ON", "OFF", "TRUE", "FALSE", "YES", "NO"};
  return contains(k_switches, upper(value));
}

// The name before an '=', without the type that CMake allows after it.
std::string_view name_before(std::string_view text, size_t sign) {
  constexpr size_t k_longest_name = 200;
  size_t start = sign;
  while (start > 0 && sign - start < k_longest_name &&
         (is_name_character(text[start - 1]) || text[start - 1] == '-' || text[start - 1] == ':'))
    --start;
  const std::string_view name = text.substr(start, sign - start);
  const bool has_type = name.ends_with(":STRING") || name.ends_with(":INTERNAL");
  const std::string_view plain = has_type ? name.substr(0, name.rfind(':')) : name;
  return plain.starts_with("-D") ? plain.substr(2) : plain;
}

void hide_pairs(std::string& text, bool is_one_argument) {
  for (size_t sign = 0; (sign = text.find('=', sign)) != std::string::npos; ++sign) {
    const std::string_view name = name_before(text, sign);
    const std::string_view before =
        std::string_view(text).substr(0, static_cast<size_t>(name.data() - text.data()));
    const bool is_in_query =
        before.ends_with('?') || before.ends_with('&') || before.ends_with("&amp;");
    const bool signs_address =
        is_in_query && (contains(Words{"sig", "key", "auth", "pass"}, lower(name)) ||
                        lower(name).ends_with("signature"));
    // Any other NAME=VALUE may be source code that a compiler quotes.
    const bool is_setting = is_one_argument || is_in_query || name.starts_with('-') ||
                            before.ends_with("-D") || name == upper(name);
    if (!signs_address && !(is_setting && is_secret_name(name))) continue;
    const bool takes_rest =
        is_one_argument && !is_in_query && text.find_first_of(k_whitespace) > sign;
    const size_t end =
        takes_rest ? text.size() : std::min(text.find_first_of(k_value_ends, sign), text.size());
    if (!is_on_off_value(text.substr(sign + 1, end - sign - 1)))
      text.replace(sign + 1, end - sign - 1, k_hidden);
  }
}

// Hides USER:PASSWORD in URLs. A USER alone is hidden too, as it may be a token, except for ssh.
void hide_credentials(std::string& text) {
  for (size_t at = 0; (at = text.find("://", at)) != std::string::npos;) {
    const bool is_ssh = std::string_view(text).substr(0, at).ends_with("ssh");
    const std::string_view rest = std::string_view(text).substr(at += 3);
    const std::string_view authority = rest.substr(0, rest.find_first_of("/ \t\r\n\""));
    const size_t sign = authority.rfind('@');
    if (sign != std::string_view::npos && (!is_ssh || has_text(authority.substr(0, sign), ":")))
      text.replace(at, sign, k_hidden);
  }
}

std::string hidden_in(std::string_view original, bool is_one_argument) {
  std::string text(original);
  for (const std::string& value : noted_secrets()) {
    if (has_text(text, value)) text = replace_all(text, value, k_hidden);
  }
  hide_credentials(text);
  hide_pairs(text, is_one_argument);
  return text;
}

}  // namespace

bool is_secret_name(std::string_view name) {
  return secrecy_of(name) != Secrecy::none;
}

void note_if_secret(std::string_view name, std::string_view value) {
  constexpr size_t k_shortest = 7;
  constexpr size_t k_shortest_if_unsure = 20;
  if (value.size() < k_shortest) return;
  const Secrecy secrecy = secrecy_of(name);
  if (secrecy < (value.size() < k_shortest_if_unsure ? Secrecy::certain : Secrecy::likely)) return;
  if (Path(value).is_absolute() && path_exists(value)) return;
  Words& values = noted_secrets();
  // Output is redacted line by line, so each line of the value is noted.
  for (const std::string_view line : lines(value)) {
    if (line.size() >= k_shortest) append_new(values, std::string(line));
  }
  // The longest go first, since one secret may contain another.
  std::sort(values.begin(), values.end(),
            [](const auto& a, const auto& b) { return a.size() > b.size(); });
}

std::string redacted(std::string_view text) {
  return hidden_in(text, false);
}

std::string redacted_argument(std::string_view argument) {
  return hidden_in(argument, true);
}

Words redacted_arguments(Words arguments) {
  for (std::string& argument : arguments) argument = redacted_argument(argument);
  return arguments;
}

std::string redacted_value(std::string_view name, std::string_view value) {
  return is_secret_name(name) && !is_on_off_value(value) ? std::string(k_hidden) : redacted(value);
}

}  // namespace gpubuild
