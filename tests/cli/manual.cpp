#include "manual.hpp"

namespace gpubuild::test {

TEST_CASE_FIXTURE(Sandbox, "the manual's presets are valid") {
  project("p NONE");
  Words presets;
  for (const Path& page : manual_pages()) append(presets, enclosed(page, "```toml\n", "```"));
  REQUIRE_FALSE(presets.empty());
  for (const std::string& preset : presets) {
    write("gpubuild.toml", preset);
    for (const std::string& name : split("projects/blas projects/solver tools/profiler "
                                         "projects/rocprim projects/hipcub projects/rocthrust"))
      write(name + "/CMakeLists.txt", format("project({} NONE)", Path(name).filename()));
    CHECK(plan().steps() != Words());
  }
}

TEST_CASE("the manual's links lead somewhere") {
  for (const Path& page : manual_pages()) {
    for (const std::string& link : enclosed(page, "](", ")")) {
      const auto [name, section] = split_once(link, "#");
      const auto text = read_file(name.empty() ? page : page.parent_path() / name);
      REQUIRE_MESSAGE(text, link);
      const std::string slugs = replace_all(replace_all(lower(*text), ",", ""), " ", "-");
      CHECK_MESSAGE((section.empty() || has_text(slugs, format("#-{}\n", section))), link);
    }
  }
}

TEST_CASE("includes point the way that the map of the code says") {
  const Path map = source_file("docs/code.md");
  Words folders = enclosed(map, "\n| `", "`");
  std::erase_if(folders, [](const auto& name) { return !is_folder(source_file("src/" + name)); });
  REQUIRE(folders == split("base model config schedule compiler builddir configure driver cli"));
  CHECK(list_folder(source_file("include/gpubuild")).size() == folders.size());
  CHECK(list_folder(source_file("src")).size() == folders.size() + 2);  // main.cpp, CMakeLists.txt
  Words allowed;
  for (const std::string& folder : folders) {
    allowed.push_back(folder);
    for (const char* top : {"src", "include/gpubuild"}) {
      for (const Path& file : files_below(source_file(top) / folder)) {
        for (const std::string& used : enclosed(file, "#include \"gpubuild/", "/"))
          CHECK_MESSAGE(contains(allowed, used), format("{} includes from {}", file, used));
      }
    }
  }
}

}  // namespace gpubuild::test
