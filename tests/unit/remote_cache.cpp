#include "gpubuild/config/settings/remote_cache.hpp"

#include "gpubuild/base/os/system.hpp"
#include "sandbox.hpp"

namespace gpubuild::test {

TEST_CASE("each of ccache's forms of remote storage is taken") {
  const auto setting = [](const std::string& address, bool is_read_only = false) {
    return settings::RemoteCache(address, is_read_only,
                                 [](const std::string& scheme) { return scheme == "https"; })
        .secret_setting();
  };
  const std::string limits = "|connect-timeout=1000|operation-timeout=3000|data-timeout=3s";
  for (const auto& [address, expected] :
       TextMap{{"redis+unix:/run/r.sock?db=1", "redis+unix:/run/r.sock?db=1" + limits},
               {"http://c-*.test shards=a(3),b @layout=flat",
                "http://c-*.test" + limits + "|shards=a(3),b|@layout=flat"},
               {"https://c.test data-timeout=1m", "https://c.test|data-timeout=3s|data-timeout=1m"},
               {"s3://b helper=/opt/h", "s3://b|data-timeout=3s|helper=/opt/h"},
               {"crsh:/run/h.sock", "crsh:/run/h.sock|data-timeout=3s"}}) {
    CHECK(setting(address) == expected);
  }
  CHECK(error_of([&] { setting("s3://b"); }) == Has{"not an address that ccache can use"});
  if (os::family() == "windows") return;
  for (const std::string address :
       {"/c/a b", "file:/c/a%20b", "file:///c/a b", "file://localhost/c/a%20b"})
    CHECK_MESSAGE(setting(address) == "file:/c/a%20b", address);
  CHECK(setting("/c/100%") == "file:/c/100%25");
  CHECK(setting("file:/c/a%2Bb") == "file:/c/a%2Bb");
  CHECK(setting("file:/a read-only  file:/b", true) ==
        "file:/a|read-only|read-only file:/b|read-only");
  CHECK_FALSE(settings::RemoteCache("file:/a read-only file:/b", false).is_read_only());
  CHECK(error_of([&] { setting("file://server/c"); }) == Has{"three slashes"});
}

}  // namespace gpubuild::test
