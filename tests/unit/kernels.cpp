#include "gpubuild/cli/report/kernels.hpp"

#include "../fuzz/kernel_images.hpp"
#include "gpubuild/model/gpu/kernel_names.hpp"
#include "sandbox.hpp"

namespace gpubuild::test {
namespace {

using gpu::Figure;

gpu::Kernel only_kernel_in(const std::string& file) {
  const std::vector<gpu::Image> images = gpu::images_in(file);
  REQUIRE(images.size() == 1);
  const gpu::Kernels kernels = kernels_in(images[0]);
  REQUIRE(kernels.size() == 1);
  return kernels[0];
}

gpu::Kernel kernel_with(const std::string& name, int64_t registers, int64_t spills = 0) {
  return {name, name, {{Figure::registers, registers}, {Figure::spill_stores, spills}}};
}

std::string table_for(const gpu::Kernels& now, const std::optional<gpu::Kernels>& before,
                      const report::TableStyle& style = {}) {
  const report::FileReport file{.source = "k.cu",
                                .gpus = {report::compare_kernels("sm_80", now, before)}};
  return strip_escapes(report::describe_files({file}, style));
}

}  // namespace

TEST_CASE("a cubin's figures") {
  using enum Figure;
  const gpu::Kernel kernel = only_kernel_in(cubin_of("k\x1b", 40));
  CHECK(kernel.symbol == "k");
  CHECK(kernel.figures == decltype(kernel.figures){{registers, 40},
                                                   {spill_stores, 8},
                                                   {spill_loads, 4},
                                                   {local_memory, 24},
                                                   {shared_memory, 40}});
  // Its stack may hold spills, and a toolkit before 12.8 does not say.
  const gpu::Kernel old = only_kernel_in(cubin_of("k", 40, 124));
  CHECK_FALSE(old.figures.at(spill_stores).has_value());
  CHECK(table_for({old}, std::nullopt) == Has{"40       ?      ?     24      40  k\n  note: "});
#ifndef GPUBUILD_WITHOUT_ZSTD
  CHECK(only_kernel_in(elf_file(".nv_fatbin", lz4_fat_binary(cubin_of("k", 40)))).figures ==
        kernel.figures);
#endif
}

TEST_CASE("a code object's figures") {
  using enum Figure;
  const gpu::Kernel kernel = only_kernel_in(code_object_of("k"));
  CHECK(kernel.symbol == "k");
  CHECK(kernel.has_dynamic_stack);
  CHECK(kernel.figures == decltype(kernel.figures){{scalar_registers, 30},
                                                   {vector_registers, 100},
                                                   {accumulator_registers, 28},
                                                   {scalar_spills, 0},
                                                   {vector_spills, 3},
                                                   {scratch_memory, 16},
                                                   {shared_memory, 512},
                                                   {Figure::occupancy, 4}});
  CHECK_FALSE(gpu::occupancy("gfx9999", {}, 21).has_value());
}

TEST_CASE("code that claims to be huge, or that is deeply nested, is refused") {
  std::string huge = lz4_fat_binary(cubin_of("k", 40));
  huge.replace(16 + 56, 8, packed({{uint64_t{1} << 40, 8}}));
  CHECK(error_of([&] { gpu::images_in(huge); }) == Has{"damaged"});
  const std::string lists(100'000, '\x91');
  const std::string deep =
      linked_elf(224, 0x3f, {{".note", packed({{0, 4}, {lists.size(), 4}, {32, 4}}) + lists}});
  CHECK(error_of([&] { only_kernel_in(deep); }) == Has{"damaged"});
}

TEST_CASE("kernels' names lose what does not tell them apart") {
  CHECK(gpu::short_names({"void ns::gemm<float, 8>(float*)", "(anonymous namespace)::scale(int)",
                          "copy(float*)", "copy(int*)", "plain"},
                         40) ==
        Words{"ns::gemm<float, 8>", "scale", "copy(float*)", "copy(int*)", "plain"});
  CHECK(gpu::short_names({"library::detail::sort<library::less<int> >(int*)"}, 20) ==
        Words{"sort<less<int>>"});
  const auto long_name = [](const char* type, int size) {
    return format("void a::trampoline<a::config<a::default_config, {0}>, {0}*, a::policy, {1}>()",
                  type, size);
  };
  CHECK(gpu::short_names({long_name("float", 128), long_name("float", 256), long_name("int", 128)},
                         28) ==
        Words{"trampoline<...float, 128>", "trampoline<...float, 256>", "trampoline<...int>"});
}

TEST_CASE("a table has spills first, and each difference") {
  const gpu::Kernels before{kernel_with("same", 90), kernel_with("gemm<4>(int)", 32, 8),
                            kernel_with("dropped", 1)};
  const gpu::Kernels now{kernel_with("same", 90), kernel_with("gemm<8>(int)", 64, 4),
                         kernel_with("added", 10)};
  CHECK(table_for(now, before) == R"(k.cu, beside the last time
  sm_80: 3 kernels, 1 with spills, 1 changed, 1 new, 1 gone
                      spill
    registers        stores       kernel
           64 (+32)       4 (-4)  gemm<8>
           90             0       same
           10             0       added (new)
)");
  CHECK(table_for(now, now) == Has{"3 kernels, 1 with spills, no figure changed\n"});
  CHECK(table_for(now, std::nullopt) == Has{"k.cu\n  sm_80: 3 kernels, 1 with spills\n"});
}

TEST_CASE("a table of 5,000 kernels fits a terminal, and shows the one that has changed") {
  gpu::Kernels before;
  for (int number = 0; number < 5000; ++number)
    before.push_back(kernel_with(format("k<{}, {}>()", std::string(200, 'x'), number), 50, number));
  gpu::Kernels now = before;
  now[0].figures[Figure::registers] = 51;
  for (const size_t width : {size_t{40}, size_t{100}}) {
    const std::string table = table_for(now, before, {.width = width});
    CHECK(lines(table).size() < 70);
    for (const char* part : {"k<...4999>", "51 (+1)", "k<...0>", "and 4970 more"})
      CHECK(table == Has{part});
    for (const std::string_view line : lines(table))
      CHECK((line.size() <= width || !has_text(line, "k<")));
  }
  CHECK(lines(table_for(now, before, {.lists_all = true})).size() == 5004);
}

}  // namespace gpubuild::test
