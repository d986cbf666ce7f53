#include "gpubuild/base/shell_words.hpp"
#include "sandbox.hpp"

namespace gpubuild::test {
namespace {

struct Example : Sandbox {
  Example() { copy_example(); }

  Json jobs(const std::string& arguments) const {
    return Json::parse(build("matrix --json " + arguments).out)["include"];
  }
  std::string names(const std::string& arguments) const {
    Words all;
    for (const Json& job : jobs(arguments)) all.push_back(job["name"]);
    return join(all, " ");
  }
};

}  // namespace

TEST_CASE_FIXTURE(Example,
                  "labels choose options and architectures, and the log says what each did") {
  const Plan labelled = plan("-a gfx90a,gfx1030 --ci_labels 'noDouble;rdna;docs'");
  CHECK(labelled.architectures() == Words{"gfx1030"});
  CHECK(labelled.err == Has{"the label 'noDouble' sets no_double=ON"});
  CHECK(labelled.err == Has{"the label 'docs' does nothing"});
}

TEST_CASE_FIXTURE(Example, "a matrix keeps a processor's variants together") {
  const std::string list = "-a 'gfx90a:xnack-;gfx942;gfx90a:xnack+;gfx1100;gfx1101' ";
  CHECK(names(list) == "gfx90a gfx942 gfx1100 gfx1101");
  CHECK(names(list + "--split family --ci_gfx gfx110X,gfx942") == "gfx110X gfx94X");
  CHECK(names("-a 80,86,90 --split family") == "ampere hopper");
  CHECK(names("--backend cpu") == "build");
  CHECK(names(list + "--split 2") == "gfx90a-gfx1101 gfx942-gfx1100");
  write("../home/.cache/gpubuild/history/tinyblas-hip-release.tsv",
        "gpubuild history 1\n90000\t0\t1\tprocessor gfx942\n1000\t0\t1\tprocessor "
        "gfx90a\n1000\t0\t1\tprocessor gfx1100\n");
  CHECK(names(list + "--split 2") == "gfx942 gfx90a-gfx1100-gfx1101");
  CHECK(refusal("matrix " + list + "--split 0") == Has{"a number of jobs"});
}

TEST_CASE_FIXTURE(Example,
                  "the jobs before a fat one are its slices, and a slice is part of its list") {
  const Json matrix = Json::parse(build("matrix -a sm_80,sm_90 --fat --json").out);
  for (const Json& job : matrix["include"]) CHECK(contains(job["args"], "--slice-of=sm_80,sm_90"));
  CHECK(matrix["fat"].dump() != Has{"slice"});
  CHECK(jobs("-a sm_80,sm_90").dump() != Has{"slice"});
  CHECK(plan("-a sm_80 --slice-of ampere,sm_90").architectures() == Words{"sm_80"});
  CHECK(refusal("-a sm_75 --slice-of sm_80,sm_90 --dry-run") == Has{"sm_75 is not among the GPUs"});
  CHECK(refusal("-a sm_80 --slice-of gfx90a --dry-run") == Has{"sm_80 is not among the GPUs"});
  CHECK(refusal("-a sm_80 --slice-of auto --dry-run") == Has{"not the same list on every machine"});
}

TEST_CASE_FIXTURE(Example, "each job's arguments reproduce it") {
  const std::string common =
      "-cg --ninja --cmake-darg 'A=x y' --ci_labels noDouble --no-scheduler --package ";
  for (const Json& job : jobs(common + "-a '8.0+PTX;sm_90a'")) {
    const Plan again = plan(shell_join(job["args"]));
    CHECK(again.architectures() == job["architectures"].get<Words>());
    CHECK(again.json ==
          plan(format("{}-a {} --package-suffix {}", common, join(job["architectures"], ","),
                      job["name"].get<std::string>()))
              .json);
  }
  const std::string github = build("matrix -a gfx90a -c --format github").out;
  CHECK(
      github ==
      R"({"include":[{"name":"gfx90a","architectures":["gfx90a"],"args":"--clients --architecture=gfx90a"}]})"
      "\n");
}

TEST_CASE_FIXTURE(
    Sandbox, "GitHub gets sections, annotations and a summary, and no command from anyone else") {
  project("p C", "add_library(p p.c)\nexecute_process(COMMAND sh -c \"printf ' ::set-env "
                 "name=A::1\\\\nx\\\\r::add-mask::y ##[error]z\\\\n'\")");
  write("p.c", "#error 100%, <b>");
  env = overlaid(env, {{"GITHUB_ACTIONS", "true"},
                       {"GITHUB_WORKSPACE", dir.string()},
                       {"GITHUB_STEP_SUMMARY", (root / "summary").string()}});
  const std::string log = gpubuild("--ci_labels 'a\n::stop-commands::x'").all();
  Words commands = split(log, "\r\n");
  std::erase_if(commands, [](const std::string& line) {
    return !line.starts_with("::") && !has_text(line, "##[");
  });
  CHECK(commands == Words{"::group::configure", "::endgroup::", "::group::build",
                          "::error file=p.c,line=1,col=2::error: #error 100%25, <b>",
                          "::endgroup::"});
  CHECK(read("../summary") == Has{"| build | failed |"});
  CHECK(read("../summary") != Has{"<b>"});
}

TEST_CASE_FIXTURE(Sandbox, "GitLab gets sections") {
  project("p NONE", "message(section_end:1:configure)");
  env["GITLAB_CI"] = "true";
  const std::string log = build().out;
  CHECK(log == Has{":configure[collapsed=true]\r\x1b[0K==> configure"});
  CHECK(log != Has{"section_end:1:"});
}

TEST_CASE_FIXTURE(Sandbox,
                  "a real run with --json ends with one result, also when it cannot start") {
  project("p C", "add_library(p p.c)");
  write("p.c", "");
  const Json result = Json::parse(build("--json").out);
  CHECK(result["status"] == "ok");
  CHECK(result["steps"][1]["name"] == "build");
  CHECK(result["artefacts"][0]["path"] == path("build/release/libp.a").string());
  CHECK(Json::parse(gpubuild("--json -a sm_80").out)["exit_status"] == k_exit_host);
}

TEST_CASE_FIXTURE(Example, "a remote cache's password is never shown") {
  tool("ccache", "");
  env["GPUBUILD_REMOTE_CACHE"] = "redis://me:s3cret@127.0.0.1:1|bearer-token=s3cret";
  const std::string setting =
      plan("-a gfx90a --remote-cache-read-only").step("build")["env"]["CCACHE_REMOTE_STORAGE"];
  CHECK(setting == "redis://"
                   "***@127.0.0.1:1|connect-timeout=1000|operation-timeout=3000|data-timeout=3s|"
                   "bearer-token=***|read-only");
  for (const char* arguments :
       {"--dry-run", "explain", "matrix --remote-cache redis://s3cret@127.0.0.1",
        "--remote-cache rediss://s3cret@127.0.0.1"}) {
    CHECK(gpubuild(format("{} -a gfx90a", arguments)).all() != Has{"s3cret"});
  }
  env.erase("GPUBUILD_REMOTE_CACHE");
  CHECK(refusal("--distribute slurm") == Has{"needs a shared cache"});
  CHECK(refusal("--distribute slurm --remote-cache missing", k_exit_host) ==
        Has{"missing does not exist"});
}

}  // namespace gpubuild::test
