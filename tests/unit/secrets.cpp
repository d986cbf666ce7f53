#include "gpubuild/base/secrets.hpp"

#include "gpubuild/base/shell_words.hpp"
#include "gpubuild/model/cmake/listfile.hpp"
#include "sandbox.hpp"

namespace gpubuild::test {

TEST_CASE("a name says that its value is a secret by whole words") {
  for (const char* name : {"GH_TOKEN", "apiKey", "AWS_SECRET_ACCESS_KEY", "PGPASSWORD", "db-pass"})
    CHECK_MESSAGE(is_secret_name(name), name);
  for (const char* name :
       {"TOKENIZER", "AUTHOR", "TOKEN_FILE", "PWD", "KEYWORDS", "MAX_TOKENS", ""})
    CHECK_MESSAGE(!is_secret_name(name), name);
}

TEST_CASE("secrets are hidden, and nothing else is") {
  CHECK(redacted("curl https://a:b@c@host/p?x=1&access_token=t y") ==
        "curl https://***@host/p?x=1&access_token=*** y");
  CHECK(redacted("cmake -DMY_TOKEN=abc -DB=1") == "cmake -DMY_TOKEN=*** -DB=1");
  CHECK(redacted_argument("-DMY_TOKEN:STRING=a b") == "-DMY_TOKEN:STRING=***");
  CHECK(redacted_value("FLAGS", "-DUSE_AUTH=1 -O2") == "-DUSE_AUTH=1 -O2");
  const TextMap hidden{{R"(-DA_TOKEN=ab"c&d<e -O2)", "-DA_TOKEN=*** -O2"},
                       {R"(-O2 -DA_TOKEN=\"a b\" -g)", "-O2 -DA_TOKEN=*** -g"},
                       {"-O2 -DA_TOKEN='a b' -g", "-O2 -DA_TOKEN=*** -g"},
                       {R"(https://me:a"b/c@host/x@y)", "https://***@host/x@y"},
                       {"file:/x|bearer-token=abc|header=X=abc|read-only",
                        "file:/x|bearer-token=***|header=***|read-only"}};
  for (const auto& [text, shown] : hidden) CHECK(redacted(text) == shown);
  for (const char* text :
       {"http://host:80/a@b", R"("https://host","a@b")", "\"-DUSE_TOKEN=ON\"", "ssh://git@host/x",
        "https://host/a@b", "-DUSE_TOKEN=ON", "if (key == 1)", "a.c:1: error: key=value is wrong",
        "--pass=inline", "int token=next();"}) {
    CHECK(redacted(text) == text);
  }
}

TEST_CASE("a noted secret is hidden in any escaping, also in one within another") {
  using Escape = std::function<std::string(const std::string&)>;
  const auto each_odd_byte = [](fmt::format_string<const unsigned&> form) -> Escape {
    return [=](const std::string& text) {
      std::string escaped;
      for (const char c : text) {
        escaped += is_letter(c) || is_digit(c)
                       ? std::string{c}
                       : format(form, unsigned{static_cast<unsigned char>(c)});
      }
      return escaped;
    };
  };
  const std::vector<Escape> escapes{
      [](const std::string& text) { return Json(text).dump(-1, ' ', true); },
      [](const std::string& text) { return xml_escaped(text); },
      [](const std::string& text) { return shell_quote(text); },
      [](const std::string& text) { return cmake::quoted(text); },
      [](const std::string& text) { return replace_all(text, "$", "$$"); },
      each_odd_byte("%{:02X}"),
      each_odd_byte("\\x{:02x}"),
      each_odd_byte("\\{:03o}")};
  const Words odd{"\"", "'", "\\", "&", "<", ">", "$",  " ",
                  ";",  "#", "%",  "+", "/", "=", "\t", "é"};
  std::mt19937 random(25);
  for (int round = 0; round < 100; ++round) {
    std::string secret = format("Q{}", round);
    for (int part = 0; part < 4; ++part)
      secret += format("{}{}Zq", odd[random() % odd.size()], odd[random() % odd.size()]);
    note_secrets("A_TOKEN", secret);
    const std::string once = escapes[random() % escapes.size()](secret);
    for (const std::string& text : {secret, once, escapes[random() % escapes.size()](once)}) {
      const std::string shown = redacted(format("before {} after", text));
      CAPTURE(text);
      CHECK(shown != Has{"Zq"});
      CHECK((shown.starts_with("before ") && shown.ends_with(" after")));
    }
  }
}

TEST_CASE("the secrets inside a value are noted too") {
  note_secrets("FLAGS", "-O2 -DA_TOKEN=inner-one -g");
  note_secrets("CACHE", "redis://me:inner-two@host|bearer-token=inner-three");
  note_secrets("MIRROR", "https://some-user@host");
  CHECK(redacted("inner-one, inner-two, inner-three, some-user") == "***, ***, ***, some-user");
}

TEST_CASE("a short secret is hidden as far as that garbles nothing else") {
  note_secrets("UPLOAD_KEY", "a1b2c3d4e5f6a7b8");
  note_secrets("DB_PASSWORD", "hunt3r");
  note_secrets("DB_PASS", "wren");
  note_secrets("", "-DPIN_SECRET=q&\"z");
  note_secrets("SIGNING_KEY", "correcthorse");
  const TextMap hidden{{"x/a1b2c3d4e5f6a7b8y -phunt3r", "x/***y -p***"},
                       {"wren, 'wren' is...wren.", "***, '***' is...***."},
                       {"\x1b[1mwren\x1b[0m", "\x1b[1m***\x1b[0m"},
                       {"<a>q&amp;&quot;z</a> correcthorse", "<a>***</a> ***"}};
  for (const auto& [text, shown] : hidden) CHECK(redacted(text) == shown);
  for (const char* text : {"wrench", "/wren/a", "wren.xml", "--wren", "a_wren", "wren-2"})
    CHECK(redacted(text) == text);
  CHECK(is_too_short_to_hide("DB_PASSWORD", "abc"));
  CHECK(is_too_short_to_hide("UPLOAD_KEY", "a1b2c3"));
  CHECK_FALSE(is_too_short_to_hide("DB_PASSWORD", "wren"));
}

TEST_CASE("an ordinary value under a name like a secret's stays as it is") {
  const TextMap settings{{"SORT_KEY", "name"},
                         {"USE_TOKEN", "false"},
                         {"CACHE_KEY", "gfx90a"},
                         {"MY_CACHE_KEY", "ubuntu2204-gfx90a"}};
  const TextMap doubtful{{"OPT_PASS", "inline"}, {"TOKEN_TIMEOUT", "3600"}, {"EOS_TOKEN", "50256"}};
  for (const auto& [name, value] : overlaid(settings, doubtful)) {
    note_secrets(name, value);
    CHECK(redacted(value) == value);
    CHECK_FALSE(is_too_short_to_hide(name, value));
  }
  for (const auto& [name, value] : settings) {
    const std::string word = format("-D{}={}", name, value);
    CHECK(redacted_argument(word) == word);
    CHECK(redacted_value(name, value) == value);
  }
  CHECK(redacted_value("CACHE_KEY", "0123456789abcdef0123") == "***");
}

}  // namespace gpubuild::test
