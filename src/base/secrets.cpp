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
  bool is_word = false;   // it is hidden only where it is no part of a longer name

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

// How surely a name is a secret's. The surer it is, the shorter a value is looked for.
enum class Secrecy {
  none,
  likely,     // UPLOAD_KEY and OPT_PASS, whose value may be a common word
  mentioned,  // TOKEN_FOR_UPLOAD, but also TOKEN_TIMEOUT
  certain     // UPLOAD_TOKEN
};

// From this length on, no value is taken for a word or a label, whatever its name.
constexpr size_t k_longer_than_labels = 20;

Secrecy secrecy_of(std::string_view name) {
  constexpr std::array k_endings{"TOKEN",      "SECRET",     "SECRETS",     "PASSWORD", "PASSWD",
                                 "PASSPHRASE", "CREDENTIAL", "CREDENTIALS", "APIKEY",   "ACCESSKEY",
                                 "PRIVATEKEY", "DEPLOYKEY",  "DBPASS"};
  constexpr std::array k_last_words{"KEY", "PASS", "PAT", "AUTH", "AUTHORIZATION", "PWD", "CREDS"};
  constexpr std::array k_describes_secret{"FILE",   "PATH",  "DIR",   "NAME", "TYPE", "SIZE",
                                          "LENGTH", "COUNT", "LIMIT", "SOCK", "URL"};
  const Words words = words_of_name(name);
  if (words.empty() || contains(k_describes_secret, words.back())) return Secrecy::none;
  // KEY, PASS and the like are ordinary words when they stand alone.
  const bool is_likely = words.size() > 1 && contains(k_last_words, words.back());
  Secrecy secrecy = is_likely ? Secrecy::likely : Secrecy::none;
  std::string start;
  for (const std::string& word : words) {
    start += word;
    if (find_where(k_endings, [&](const char* ending) { return start.ends_with(ending); }))
      secrecy = is_likely || &word == &words.back() ? Secrecy::certain : Secrecy::mentioned;
  }
  return secrecy;
}

// A value such as that of USE_TOKEN=ON is no secret.
bool is_on_off_value(std::string_view value) {
  constexpr std::array k_switches{"", "0", "1", "ON", "OFF", "TRUE", "FALSE", "YES", "NO"};
  return contains(k_switches, upper(value));
}

// What the name suggests, unless the value shows it to be an ordinary setting.
Secrecy secrecy_of(std::string_view name, std::string_view value) {
  constexpr std::array k_ordinary_keys{"ARCH",   "CACHE",  "GROUP",     "INDEX",
                                       "LOOKUP", "MATRIX", "PARTITION", "PRIMARY",
                                       "PUBLIC", "SORT",   "STEP"};
  const Secrecy secrecy = secrecy_of(name);
  if (secrecy == Secrecy::none || is_on_off_value(value)) return Secrecy::none;
  const Words words = words_of_name(name);
  if (secrecy == Secrecy::likely && words.back() == "KEY" && value.size() < k_longer_than_labels &&
      contains(k_ordinary_keys, words[words.size() - 2]))
    return Secrecy::none;
  // A parser's or a model's token is a number, as in EOS_TOKEN=50256.
  return words.back() == "TOKEN" && parse_integer(value) ? Secrecy::mentioned : secrecy;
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
    if (!signs_address && !(is_setting && is_secret_name(name))) continue;
    const std::string_view ends = is_in_query    ? " \t\r\n\x1b|&"
                                  : is_attribute ? " \t\r\n\x1b|"
                                                 : " \t\r\n\x1b";
    const bool takes_rest = is_one_argument && !is_in_query && !is_attribute && first_space > sign;
    const size_t end = takes_rest ? text.size() : end_of_value(text, sign + 1, ends);
    const std::string_view value = split_once(text.substr(sign + 1, end - sign - 1), " -").first;
    const std::string_view bare = trim(value, "\\\"',;)");
    const Secrecy secrecy = signs_address ? Secrecy::certain : secrecy_of(name, bare);
    if (secrecy == Secrecy::none || is_on_off_value(bare)) continue;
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

// Whether the range is no part of a name, a path or an option, as "test" is of "tests", "a/test",
// "test.xml" and "--test".
bool stands_alone(std::string_view text, const TextRange& range) {
  constexpr size_t k_longest_colour = 32;
  const size_t start = range.begin - std::min(range.begin, k_longest_colour);
  const std::string before = strip_escapes(text.substr(start, range.begin - start));
  std::string_view after = text.substr(range.end);
  if (after.starts_with('.') || after.starts_with('-')) after.remove_prefix(1);
  const auto joins = [](char c) { return is_name_character(c) || c == '/'; };
  const bool is_joined_before =
      !before.empty() && !before.ends_with("..") &&
      (joins(before.back()) || before.back() == '-' || before.back() == '.');
  return !is_joined_before && (after.empty() || !joins(after[0]));
}

TextRanges find_noted(std::string_view text) {
  Unescaped plain;
  TextRanges found;
  for (const NotedSecret& noted : noted_secrets()) {
    if (!has_text(text, noted.anchor)) continue;
    const auto add = [&](const TextRange& range) {
      if (!noted.is_word || stands_alone(text, range)) found.push_back(range);
    };
    const std::string& secret = noted.text;
    for (size_t at = 0; (at = text.find(secret, at)) != std::string_view::npos; at += secret.size())
      add({at, at + secret.size()});
    const std::string& bare = noted.unescaped;
    if (bare.empty()) continue;
    if (plain.text.empty()) plain = unescaped(text);
    for (size_t at = 0; (at = plain.text.find(bare, at)) != std::string::npos; at += bare.size())
      add({plain.origins[at].begin, plain.origins[at + bare.size() - 1].end});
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

bool mixes_letters_and_digits(std::string_view value) {
  return find_where(value, is_letter) && find_where(value, is_digit);
}

// Where a value can be hidden without garbling ordinary text.
enum class Hiding { nowhere, as_word, anywhere };

Hiding hiding_of(std::string_view value, Secrecy secrecy) {
  const bool is_mixed = mixes_letters_and_digits(value);
  const auto by_length = [&](size_t as_word, size_t anywhere) {
    return value.size() >= anywhere  ? Hiding::anywhere
           : value.size() >= as_word ? Hiding::as_word
                                     : Hiding::nowhere;
  };
  if (secrecy == Secrecy::certain) return by_length(4, is_mixed ? 6 : 7);
  if (secrecy == Secrecy::mentioned) return by_length(is_mixed ? 4 : 7, 7);
  if (secrecy == Secrecy::none) return Hiding::nowhere;
  // A label such as gfx1100 or release is shorter than these.
  return is_mixed ? by_length(8, 12) : by_length(12, k_longer_than_labels);
}

void note_value(std::string_view value, Secrecy secrecy) {
  if (hiding_of(value, secrecy) == Hiding::nowhere || is_on_off_value(value)) return;
  if (Path(value).is_absolute() && path_exists(value)) return;
  // Output is redacted line by line, so each line of the value is noted. A short one among several
  // may be mere punctuation.
  const std::vector<std::string_view> all = lines(value);
  for (const std::string_view line : all) {
    const Hiding hiding = hiding_of(line, all.size() > 1 ? Secrecy::mentioned : secrecy);
    if (hiding == Hiding::nowhere) continue;
    const bool is_word = hiding == Hiding::as_word;
    const std::string bare = unescaped(line).text;
    const size_t shortest_unescaped = is_word ? 3 : 5;
    append_new(noted_secrets(), {std::string(line), bare.size() < shortest_unescaped ? "" : bare,
                                 longest_run(line), is_word});
  }
}

}  // namespace

bool is_secret_name(std::string_view name) {
  return secrecy_of(name) != Secrecy::none;
}

void note_secrets(std::string_view name, std::string_view value) {
  note_value(value, secrecy_of(name, value));
  // The value may be a list of flags, or a single one with spaces in it.
  for (const bool is_one_argument : {false, true}) {
    for (const auto& [range, secrecy] : find_placed(value, is_one_argument))
      note_value(value.substr(range.begin, range.end - range.begin), secrecy);
  }
}

bool is_too_short_to_hide(std::string_view name, std::string_view value) {
  const Secrecy secrecy = secrecy_of(name, value);
  const bool seems_secret =
      secrecy == Secrecy::certain || (secrecy != Secrecy::none && mixes_letters_and_digits(value));
  return seems_secret && hiding_of(value, secrecy) == Hiding::nowhere;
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
  return secrecy_of(name, value) != Secrecy::none ? std::string(k_hidden)
                                                  : redacted_argument(value);
}

}  // namespace gpubuild
