#include "servers.hpp"

namespace gpubuild::test {
namespace {

struct Checkouts : Sandbox {
  Checkouts() { use_real_tools(); }

  // As on another machine, whose own cache is empty.
  void check_out(const std::string& name) {
    make_folder(dir = root / name);
    copy_example();
    env["CCACHE_DIR"] = (root / (name + "-cache")).string();
  }
};

}  // namespace

TEST_CASE_FIXTURE(Checkouts, "a second machine gets every GPU object from Redis") {
  NEEDS("ccache redis-server redis-cli hipcc nvcc");
  const Redis redis(*this);
  env["GPUBUILD_REMOTE_CACHE"] = redis.url();
  for (const std::string target : {"gfx90a", "sm_80"}) {
    check_out("first" + target);
    build("--ninja -a " + target);
    // nvcc names local symbols by the source's path, so its machines have the checkout in one
    // place.
    if (target == "sm_80") remove_tree(dir);
    check_out((target == "sm_80" ? "first" : "second") + target);
    env["CCACHE_DIR"] += "-second";
    remove_tree(root / "home/.cache/gpubuild");
    CHECK(build("--ninja --package=tgz -a " + target).out == Has{"cache: 5 hits, 0 misses"});
    build("verify");
    build("report");
    CHECK(shell("grep -rl s3cret . ../home").out.empty());
  }
}

TEST_CASE_FIXTURE(Checkouts,
                  "a read-only build stores nothing, and a dying server costs one warning") {
  NEEDS("ccache redis-server redis-cli");
  const Redis redis(*this);
  env["GPUBUILD_REMOTE_CACHE"] = redis.url();
  check_out("untrusted");
  build("--backend cpu --ninja --remote-cache-read-only");
  CHECK(shell(redis.client("dbsize")).out == "0\n");

  std::string signal;
  SUBCASE("it is killed") {
    signal = "KILL";
  }
  SUBCASE("it hangs") {
    signal = "STOP";
  }
  check_out("unlucky");
  const Result result = shell(format("gpubuild --backend cpu --ninja -c -j1 & until [ $({}) != 0 "
                                     "]; do sleep 0.02; done; kill -{} {}; wait $!",
                                     redis.client("dbsize"), signal, redis.server.id()));
  CHECK(result.status == 0);
  CHECK(result.err ==
        "gpubuild: warning: the remote cache failed, so the build went on without it\n");
}

TEST_CASE_FIXTURE(Checkouts, "a web server can be the shared cache") {
  NEEDS("ccache python3");
  const int port = free_port();
  write("../store/serve.py", R"(import http.server, os, pathlib, sys
class Store(http.server.SimpleHTTPRequestHandler):
    def do_PUT(self):
        pathlib.Path(self.path[1:]).write_bytes(self.rfile.read(int(self.headers["Content-Length"])))
        self.send_response(201)
        self.end_headers()
os.chdir(sys.path[0])
server = http.server.ThreadingHTTPServer(("127.0.0.1", int(sys.argv[1])), Store)
pathlib.Path("ready").touch()
server.serve_forever())");
  const Server server(*this, format("python3 ../store/serve.py {}", port),
                      "test -e ../store/ready");
  for (const char* figures : {"0 hits", "5 hits"}) {
    check_out(figures);
    CHECK(
        build(format("--backend cpu --remote-cache http://127.0.0.1:{}/|layout=flat", port)).out ==
        Has{format("cache: {}", figures)});
  }
}

TEST_CASE_FIXTURE(Checkouts, "a folder can be the shared cache") {
  NEEDS("ccache");
  for (const char* figures : {"0 hits", "5 hits"}) {
    check_out(figures);
    CHECK(build("--backend cpu --remote-cache '../team cache'").out ==
          Has{format("cache: {}", figures)});
  }
  CHECK_FALSE(list_folder(root / "team cache").empty());
}

}  // namespace gpubuild::test
