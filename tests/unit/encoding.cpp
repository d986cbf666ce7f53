#include "gpubuild/base/text.hpp"
#include "sandbox.hpp"

namespace gpubuild::test {

using namespace std::string_view_literals;

TEST_CASE("UTF-16 is read in both byte orders, and half a surrogate pair is refused") {
  const std::string expected = "\xc3\xa9\xf0\x9f\x98\x80";
  CHECK(plain_utf8("\xff\xfe\xe9\x00\x3d\xd8\x00\xde"sv) == expected);
  CHECK(plain_utf8("\xfe\xff\x00\xe9\xd8\x3d\xde\x00"sv) == expected);
  CHECK(error_of([] { plain_utf8("\xff\xfe\x3d\xd8\x41\x00"sv); }) == Has{"not valid UTF-16"});
}

TEST_CASE("text for XML keeps any script, and loses what XML cannot hold") {
  CHECK(xml_escaped("<gr\xc3\xb6\xc3\x9f a=\"&\">\n") ==
        "&lt;gr\xc3\xb6\xc3\x9f a=&quot;&amp;&quot;&gt;\n");
  CHECK(xml_escaped("x\xff y\x01 z\xc3") == "x y z");
}

}  // namespace gpubuild::test
