#include "sandbox.hpp"

namespace gpubuild::test {

TEST_CASE_FIXTURE(Sandbox, "the CI examples and the generated pipeline are valid") {
  NEEDS("actionlint /usr/bin/python3");
  use_real_tools();
  copy_example();
  const Result linted = run({"actionlint", GPUBUILD_SOURCE "/examples/ci/github.yml"});
  CHECK_MESSAGE(linted.status == 0, linted.all());

  build("matrix -a gfx90a,gfx1100 --cmake-darg 'A=\"x\": y' --format gitlab --output jobs.yml");
  const auto as_json = [&](const std::string& file) {
    return Json::parse(
        run({"/usr/bin/python3", "-c",
             "import json, sys, yaml; print(json.dumps(yaml.safe_load(open(sys.argv[1]))))", file})
            .out);
  };
  CHECK(as_json("jobs.yml")["gfx90a"]["script"][0] ==
        "gpubuild '--cmake-darg=A=\"x\": y' --architecture=gfx90a");
  CHECK(as_json(GPUBUILD_SOURCE "/examples/ci/gitlab-job.yml").contains(".gpubuild"));
  const Json parent = as_json(GPUBUILD_SOURCE "/examples/ci/gitlab.yml");
  // Either pipeline runs for a merge request only by such a rule.
  CHECK(parent["workflow"]["rules"][0].dump() == Has{"merge_request_event"});
  CHECK(as_json(GPUBUILD_SOURCE "/examples/ci/gitlab-job.yml")["workflow"]["rules"][0].dump() ==
        Has{"parent_pipeline"});
  env["CI_MERGE_REQUEST_LABELS"] = "docs,noDouble";
  CHECK(shell(parent["plan"]["script"][0]).err == Has{"the label 'noDouble' sets"});
  CHECK(as_json("jobs.yml").contains("gfx110X"));
  CHECK(as_json("jobs.yml")["fat"]["needs"].size() == 3);
}

TEST_CASE_FIXTURE(Sandbox, "the schema accepts every preset, and not a misspelt key") {
  NEEDS("/usr/bin/python3");
  write("schema.json", build("presets --schema").out);
  const auto validate = [&](const Path& file) {
    return run({"/usr/bin/python3", "-c",
                "import json, jsonschema, sys, tomllib; "
                "jsonschema.validate(tomllib.load(open(sys.argv[1], 'rb')), "
                "json.load(open('schema.json')))",
                file.string()});
  };
  for (const Path& file : list_folder(GPUBUILD_SOURCE "/presets")) {
    if (file.extension() != ".toml") continue;
    write("preset.toml", read(file.string()));
    CHECK_MESSAGE(validate("preset.toml").err.empty(), file.string());
  }
  write("wrong.toml", "[[rules]]\nwhne = 'true'");
  CHECK(validate("wrong.toml").err == Has{"whne"});
}

}  // namespace gpubuild::test
