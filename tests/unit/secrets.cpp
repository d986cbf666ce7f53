#include "gpubuild/base/secrets.hpp"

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
  for (const char* text :
       {"ssh://git@host/x", "https://host/a@b", "-DUSE_TOKEN=ON", "if (key == 1)",
        "a.c:1: error: key=value is wrong", "--pass=inline", "int token=next();"}) {
    CHECK(redacted(text) == text);
  }
}

}  // namespace gpubuild::test
