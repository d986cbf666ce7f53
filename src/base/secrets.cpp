#include "gpubuild/base/secrets.hpp"

#include <array>

#include "gpubuild/base/files.hpp"
#include "gpubuild/base/unescaped.hpp"

namespace gpubuild {
namespace {

using TextRanges = std::vector<TextRange>;

struct NotedSecret {
  std::string text;
  std::string unescaped;  // empty if too little of it is left
  std::string anchor;     // its longest run of letters and digits, which no escaping changes

  bool operator==(const NotedSecret&) const = default;
};

std::vector<NotedSecret>& noted_secrets() {
  static std::vector<NotedSecret> values;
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
  const bool has_type =
      name.ends_with(":STRING") || name.ends_with(":INTERNAL") || name.ends_with(":UNINITIALIZED");
  const std::string_view plain = has_type ? name.substr(0, name.rfind(':')) : name;
  return plain.starts_with("-D") ? plain.substr(2) : plain;
}

// Where a value that begins here ends: at its closing quote, or else at one of `ends`.
size_t end_of_value(std::string_view text, size_t start, std::string_view ends) {
  const size_t first = std::min(text.find_first_not_of('\\', start), text.size());
  if (first < text.size() && (text[first] == '"' || text[first] == '\'')) {
    const size_t closing = text.find(text.substr(start, first + 1 - start), first + 1);
    if (closing != std::string_view::npos) start = closing;
  }
  return std::min(text.find_first_of(ends, start), text.size());
}

struct PlacedSecret {
  TextRange range;
  Secrecy secrecy = Secrecy::certain;
};

// The VALUE of each secret NAME=VALUE.
void find_pairs(std::string_view text, bool is_one_argument, std::vector<PlacedSecret>& found) {
  const size_t first_space = text.find_first_of(k_whitespace);
  for (size_t sign = 0; (sign = text.find('=', sign)) != std::string_view::npos; ++sign) {
    const std::string_view name = name_before(text, sign);
    const std::string_view before = text.substr(0, static_cast<size_t>(name.data() - text.data()));
    const bool is_in_query =
        before.ends_with('?') || before.ends_with('&') || before.ends_with("&amp;");
    // ccache's attributes follow an address. An HTTP header can hold a token under any name.
    const bool is_attribute = before.ends_with('|') || before.ends_with('@');
    const bool signs_address = is_in_query
                                   ? contains(Words{"sig", "key", "auth", "pass"}, lower(name)) ||
                                         lower(name).ends_with("signature")
                                   : is_attribute && name == "header";
    // Any other NAME=VALUE may be source code that a compiler quotes.
    const bool is_setting = is_one_argument || is_in_query || is_attribute || has_text(name, "-") ||
                            before.ends_with("-D") || name == upper(name);
    const Secrecy secrecy = signs_address ? Secrecy::certain
                            : is_setting  ? secrecy_of(name)
                                          : Secrecy::none;
    if (secrecy == Secrecy::none) continue;
    const std::string_view ends = is_in_query    ? " \t\r\n\x1b|&"
                                  : is_attribute ? " \t\r\n\x1b|"
                                                 : " \t\r\n\x1b";
    const bool takes_rest = is_one_argument && !is_in_query && !is_attribute && first_space > sign;
    const size_t end = takes_rest ? text.size() : end_of_value(text, sign + 1, ends);
    const std::string_view value = split_once(text.substr(sign + 1, end - sign - 1), " -").first;
    if (is_on_off_value(trim(value, "\\\"',;)"))) continue;
    found.push_back({{sign + 1, end}, secrecy});
    sign = end - 1;
  }
}

// Whether what stands between "://" and an '@' is a user and a password, and not a host and a path.
bool is_user_info(std::string_view text) {
  const auto [user, password] = split_once(text, ":");
  const std::string_view port = password.substr(0, password.find_first_of("/\"'|"));
  const bool names_port = port != password && parse_integer(port);
  return user.find_first_of("/\"|[") == std::string_view::npos && !names_port;
}

// USER:PASSWORD in URLs. A USER alone may be a token, except for ssh; to Redis it is the password.
void find_credentials(std::string_view text, std::vector<PlacedSecret>& found) {
  constexpr size_t k_longest = 4096;
  for (size_t at = 0; (at = text.find("://", at)) != std::string_view::npos;) {
    const std::string_view scheme = text.substr(0, at);
    std::string_view word = text.substr(at += 3, k_longest);
    word = word.substr(0, word.find_first_of(k_whitespace));
    const size_t first_sign = word.find('@');
    if (first_sign == std::string_view::npos || !is_user_info(word.substr(0, first_sign))) continue;
    const size_t sign = word.rfind('@', word.find_first_of("/|", first_sign));
    const size_t colon = word.substr(0, sign).find(':');
    const bool has_password = colon != std::string_view::npos;
    if (!has_password && scheme.ends_with("ssh")) continue;
    found.push_back(
        {{at, at + sign}, scheme.ends_with("redis") ? Secrecy::certain : Secrecy::likely});
    if (has_password) found.push_back({{at + colon + 1, at + sign}});
  }
}

std::vector<PlacedSecret> find_placed(std::string_view text, bool is_one_argument) {
  std::vector<PlacedSecret> found;
  find_credentials(text, found);
  find_pairs(text, is_one_argument, found);
  return found;
}

TextRanges find_noted(std::string_view text) {
  Unescaped plain;
  TextRanges found;
  for (const auto& [secret, bare, anchor] : noted_secrets()) {
    if (!has_text(text, anchor)) continue;
    if (plain.text.empty()) plain = unescaped(text);
    for (size_t at = 0; (at = text.find(secret, at)) != std::string_view::npos; at += secret.size())
      found.push_back({at, at + secret.size()});
    if (bare.empty()) continue;
    for (size_t at = 0; (at = plain.text.find(bare, at)) != std::string::npos; at += bare.size())
      found.push_back({plain.origins[at].begin, plain.origins[at + bare.size() - 1].end});
  }
  return found;
}

// All is found before anything is replaced, since one secret may overlap another.
std::string hidden_in(std::string_view text, bool is_one_argument) {
  TextRanges ranges = find_noted(text);
  for (const PlacedSecret& secret : find_placed(text, is_one_argument))
    ranges.push_back(secret.range);
  std::sort(ranges.begin(), ranges.end(),
            [](const TextRange& a, const TextRange& b) { return a.begin < b.begin; });
  std::string shown;
  size_t done = 0;
  for (const TextRange& range : ranges) {
    if (range.begin > done || done == 0)
      shown.append(text.substr(done, range.begin - done)).append(k_hidden);
    done = std::max(done, range.end);
  }
  return shown.append(text.substr(done));
}

std::string longest_run(std::string_view text) {
  std::string_view longest;
  for (size_t start = 0, at = 0; at < text.size(); ++at) {
    if (!is_letter(text[at]) && !is_digit(text[at])) start = at + 1;
    if (at + 1 - start > longest.size()) longest = text.substr(start, at + 1 - start);
  }
  return std::string(longest);
}

void note_value(std::string_view value, Secrecy secrecy) {
  constexpr size_t k_shortest = 7;
  constexpr size_t k_shortest_if_unsure = 20;
  constexpr size_t k_shortest_unescaped = 5;
  if (secrecy < (value.size() < k_shortest_if_unsure ? Secrecy::certain : Secrecy::likely)) return;
  if (Path(value).is_absolute() && path_exists(value)) return;
  // Output is redacted line by line, so each line of the value is noted.
  for (const std::string_view line : lines(value)) {
    if (line.size() < k_shortest) continue;
    const std::string bare = unescaped(line).text;
    append_new(noted_secrets(), {std::string(line), bare.size() < k_shortest_unescaped ? "" : bare,
                                 longest_run(line)});
  }
}

}  // namespace

bool is_secret_name(std::string_view name) {
  return secrecy_of(name) != Secrecy::none;
}

void note_secrets(std::string_view name, std::string_view value) {
  note_value(value, secrecy_of(name));
  // The value may be a list of flags, or a single one with spaces in it.
  for (const bool is_one_argument : {false, true}) {
    for (const auto& [range, secrecy] : find_placed(value, is_one_argument))
      note_value(value.substr(range.begin, range.end - range.begin), secrecy);
  }
}

bool has_noted_secrets() {
  return !noted_secrets().empty();
}

bool holds_noted_secret(std::string_view text) {
  return !find_noted(text).empty();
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
  return is_secret_name(name) && !is_on_off_value(value) ? std::string(k_hidden)
                                                         : redacted_argument(value);
}

}  // namespace gpubuild
