// Projects that take their GPU and their targets in ways of their own, with real compilers.
#include "kernels.hpp"

namespace gpubuild::test {
namespace {

struct Foreign : RealCompilers {
  Words built(const std::string& arguments) const {
    return Json::parse(build("--ninja --json " + arguments).out)["built_architectures"];
  }
  // The error, after checking that nothing was compiled.
  std::string stop(const std::string& arguments) const {
    const Result result = gpubuild("--ninja " + arguments);
    CHECK(result.status == k_exit_failed);
    CHECK(result.out != Has{"==> build"});
    return result.err;
  }
};

}  // namespace

TEST_CASE_FIXTURE(Foreign,
                  "hidden CUDA code, its list and its tests are reached, and that is kept") {
  NEEDS("nvcc");
  project("tile CXX", R"(set(TILE_BACKEND none CACHE STRING "")
set_property(CACHE TILE_BACKEND PROPERTY STRINGS none CUDA)
option(TILE_BUILD_TESTS "" OFF)
string(TOLOWER ${TILE_BACKEND} folder)
add_subdirectory(${folder})
if(TILE_BUILD_TESTS)
  add_custom_target(check)
endif())");
  write("none/CMakeLists.txt", "");
  write("cuda/CMakeLists.txt", R"(enable_language(CUDA)
set(TILE_SMS "75;80" CACHE STRING "")
add_library(k SHARED ../k.cu)
set_target_properties(k PROPERTIES CUDA_ARCHITECTURES "${TILE_SMS}")
install(TARGETS k))");
  tool("nvidia-smi", "echo 8.6");
  const Result first = build("--ninja -a auto -c --package=tgz");
  CHECK(first.err == Has{"setting TILE_BUILD_TESTS=ON"});
  CHECK(first.err == Has{"setting TILE_BACKEND=CUDA"});
  CHECK(first.err == Has{"setting TILE_SMS=86"});
  CHECK(first.err != Has{"warning"});
  CHECK(first.out == Has{"built for: compute_86 sm_86\n"});
  CHECK(Json::parse(read("build/release/manifest.json"))["built_architectures"] ==
        Json::parse(build("verify --json").out)["built_architectures"]);

  const Result second = build("--ninja -a auto -c");
  CHECK(second.out != Has{"==> configure"});
  CHECK(second.out == Has{"built for: compute_86 sm_86\n"});
  CHECK(build("explain --ninja -a auto -c").out ==
        Has{"found: the project's switch for CUDA code"});
  CHECK(plan("--ninja -a sm_90").variable("TILE_SMS") == "90");
  CHECK(plan("--ninja -a sm_90").variable("TILE_BUILD_TESTS") == "(unset)");

  build("init");
  CHECK(stop("-a auto --cmake-darg TILE_BACKEND=none") ==
        Has{"--cmake-darg sets TILE_BACKEND=none"});
  remove_tree(path("build"));
  const Plan written = plan("-a sm_80,sm_90 -c");
  CHECK(written.variable("TILE_BACKEND") + written.variable("TILE_SMS") +
            written.variable("TILE_BUILD_TESTS") ==
        "CUDA80;90ON");
}

TEST_CASE_FIXTURE(Foreign, "a HIP switch is found although hipcc compiles everything") {
  NEEDS("hipcc");
  write("host.cpp", "int host;");
  project("p CXX", R"(option(WITH_ROCM "" OFF)
add_library(k host.cpp)
if(WITH_ROCM)
  find_package(hip REQUIRED)
  target_sources(k PRIVATE k.cpp)
  target_link_libraries(k hip::device)
endif())");
  CHECK(built("-a gfx90a") == Words{"gfx90a"});
  CHECK(read("build/release/.gpubuild/build.log") == Has{"-- Package hip: /"});
}

TEST_CASE_FIXTURE(Foreign, "-a auto leaves plain C++ to the host's compiler, until it is HIP") {
  NEEDS("hipcc");
  tool_printing("rocminfo", "rocminfo/mi250.txt");
  write("host.cpp", "#ifdef __HIPCC__\n#error not for the GPU\n#endif");
  project("p CXX", "add_library(k host.cpp)");
  CHECK(built("-a auto") == Words());
  project("p CXX", R"(cmake_language(CALL find_package hip REQUIRED)
add_library(k k.cpp)
target_link_libraries(k hip::device))");
  CHECK(built("-a auto") == Words{"gfx90a:xnack-"});
}

TEST_CASE_FIXTURE(Foreign, "a project in the HIP language may insist on the host's C++ compiler") {
  NEEDS("hipcc");
  project("p CXX", R"(if(NOT CMAKE_CXX_COMPILER_ID STREQUAL GNU)
  message(FATAL_ERROR "Could not find OpenMP")
endif()
option(P_ENABLE_HIP "" OFF)
if(P_ENABLE_HIP)
  enable_language(HIP)
  find_package(hip REQUIRED)
  add_library(k SHARED own.hip)
endif())");
  // As under hipcc, the attributes are known before any header.
  write("own.hip", "__device__ int early();\n#include <hip/hip_runtime.h>\n__global__ void "
                   "one(float* x) { *x = 1; }");
  CHECK(built("-a gfx90a") == Words{"gfx90a"});
  CHECK(build("--ninja -a gfx90a").out != Has{"==> configure"});

  project("p CXX", R"(find_package(hip REQUIRED)
if(NOT CMAKE_CXX_COMPILER_ID STREQUAL GNU)
  message(FATAL_ERROR "Could not find OpenMP")
  enable_language(HIP)
endif())");
  CHECK(stop("-a gfx90a --fresh") == Has{"Could not find OpenMP"});
}

TEST_CASE_FIXTURE(Foreign, "a CUDA list that is overridden stops every run, with its place") {
  NEEDS("nvcc");
  cuda_project("set(CMAKE_CUDA_ARCHITECTURES 80-real 86-real)");
  for (int run = 0; run < 2; ++run) {
    CHECK(stop("-a sm_80,sm_90") ==
          Has{"CMakeLists.txt:3: k.cu would be compiled for sm_80 sm_86, not for sm_90"});
  }
  CHECK(built("-a sm_80,sm_90 --no-target-check") == Words{"sm_80", "sm_86"});
  CHECK(built("") == Words{"sm_80", "sm_86"});
  cuda_project(
      "if(NOT DEFINED CMAKE_CUDA_ARCHITECTURES)\nset(CMAKE_CUDA_ARCHITECTURES 80)\nendif()");
  CHECK(built("-a sm_90") == Words{"sm_90"});
}

TEST_CASE_FIXTURE(Foreign, "flags with a GPU written into them are all named, and no template") {
  NEEDS("nvcc");
  write("config.cmake.in", "list(APPEND CUDA_NVCC_FLAGS -arch=sm_75)");
  const auto with_flag = [&](const std::string& flag) {
    project("k CXX", format(R"(configure_file(config.cmake.in config.cmake)
find_package(CUDA REQUIRED)
if(APPLE)
  list(APPEND CUDA_NVCC_FLAGS {0})
else()
  set(CUDA_NVCC_FLAGS {0})
endif()
cuda_add_library(k k.cu))",
                            flag));
  };
  with_flag("-arch=sm_75");
  CHECK(stop("-a sm_90") == Has{"out of CMakeLists.txt:6, CMakeLists.txt:8, so that"});
  with_flag("");
  CHECK(built("-a sm_90") == Words{"sm_90"});
}

TEST_CASE_FIXTURE(Foreign, "a variable for the CUDA list is found though it is no cache entry") {
  NEEDS("nvcc");
  cuda_project("if(NOT K_GPU_ARCHS)\nset(K_GPU_ARCHS 75)\nendif()\n"
               "set(CMAKE_CUDA_ARCHITECTURES ${K_GPU_ARCHS})");
  CHECK(built("-a sm_90") == Words{"compute_90", "sm_90"});
  CHECK(build("--ninja -a sm_90 --reconfigure").err != Has{"setting K_GPU_ARCHS"});
}

TEST_CASE_FIXTURE(Foreign, "CUDA kernels behind a plain name are found where the language is on") {
  NEEDS("nvcc");
  write("host.cpp", "int host;");
  const std::string start = "add_library(k host.cpp)\n";
  const auto optional = [](const char* name) {
    return format("option({0} \"\" OFF)\nif({0})\ntarget_sources(k PRIVATE k.cu)\nendif()\n", name);
  };
  project("k CXX CUDA", start + optional("FAST") + optional("TURBO"));
  CHECK(stop("-a sm_80") == Has{"among FAST, TURBO"});
  CHECK(built("-a sm_80 -D FAST=ON") == Words{"sm_80"});
  project("k CXX CUDA", format("{}option(CORE \"\" ON)\nif(CORE)\n{}endif()\n{}", start,
                               optional("TURBO"), optional("BUILD_EXAMPLES")));
  CHECK(built("-a sm_80") == Words{"sm_80"});
  project("k CXX CUDA", start + optional("BUILD_EXAMPLES"));
  CHECK(built("-a sm_80").empty());
}

TEST_CASE_FIXTURE(Foreign, "a project's default CUDA list holds, as CMake works it out") {
  NEEDS("nvcc");
  const auto with_default = [&](const std::string& text) {
    write("cmake/hidden.cmake", text);
    write("CMakeLists.txt", R"(cmake_minimum_required(VERSION 3.21)
set(name hidden)
include(cmake/${name}.cmake)
project(k CUDA)
add_library(k k.cu))");
  };
  with_default("set(CMAKE_CUDA_ARCHITECTURES 90-real CACHE STRING \"\")");
  SUBCASE("without a GPU") {
    CHECK(built("") == Words{"sm_90"});
    with_default("");
    CHECK(refusal("--ninja", k_exit_host) == Has{"cannot detect a GPU"});
  }
  SUBCASE("with one") {
    tool("nvidia-smi", "echo 8.6");
    CHECK(built("") == Words{"sm_90"});
    with_default("");
    CHECK(built("") == Words{"sm_86"});
  }
  SUBCASE("with a target that the compiler lacks") {
    with_default("set(CMAKE_CUDA_ARCHITECTURES 30-real 80-real CACHE STRING \"\")");
    CHECK(built("") == Words{"sm_80"});
    write("CMakeLists.txt", "cmake_minimum_required(VERSION 3.21)\nset(CMAKE_CUDA_ARCHITECTURES 30 "
                            "80)\nproject(k CUDA)");
    CHECK(stop("") == Has{"CMakeLists.txt:2: the project asks for sm_30, which CUDA"});
    cuda_project("set(CMAKE_CUDA_ARCHITECTURES 30 80)");
    CHECK(stop("") == Has{"CMakeLists.txt:3: the project asks for sm_30 compute_30"});
  }
  SUBCASE("in its own word") {
    with_default("if(CMAKE_CUDA_ARCHITECTURES STREQUAL usual)\nset(CMAKE_CUDA_ARCHITECTURES "
                 "89-real)\nendif()");
    env["CUDAARCHS"] = "usual";
    CHECK(built("") == Words{"sm_89"});
    build("verify");
  }
}

TEST_CASE_FIXTURE(Foreign, "CUDA code that no text shows makes that the backend") {
  NEEDS("nvcc");
  project("k NONE", "set(language CUDA)\nenable_language(${language})\nadd_library(k k.cu)");
  CHECK(refusal("--ninja -a auto", k_exit_host) == Has{"cannot detect a GPU"});
  tool("nvidia-smi", "echo 8.6");
  CHECK(built("") == Words{"sm_86"});
  CHECK(plan("--ninja").text("backend") == "cuda");
}

TEST_CASE_FIXTURE(Foreign, "a CUDA switch of any name is found by its if(), or its line is named") {
  NEEDS("nvcc");
  write("host.cpp", "int host;");
  const std::string rest = "\nenable_language(CUDA)\ntarget_sources(k PRIVATE k.cu)\nendif()";
  project("k CXX", "add_library(k host.cpp)\nif(DEFINED ENV{TURBO})" + rest);
  CHECK(stop("-a sm_80") == Has{"CMakeLists.txt:5: the project would compile no CUDA code"});
  project("k CXX", "add_library(k host.cpp)\noption(TURBO \"\" OFF)\nif(TURBO)" + rest);
  CHECK(built("-a sm_80") == Words{"sm_80"});
  project("k CXX", "add_library(k host.cpp)");
  CHECK(build("--ninja -a sm_80").out == Has{"built for: no GPU"});
}

TEST_CASE_FIXTURE(Foreign, "the CUDA list reaches those that do not take it as CMake does") {
  NEEDS("nvcc");
  SUBCASE("FindCUDA") {
    project("k CXX", "find_package(CUDA REQUIRED)\ncuda_add_library(k k.cu)");
  }
  SUBCASE("a project that calculates with the list") {
    cuda_project("math(EXPR major \"${CMAKE_CUDA_ARCHITECTURES} / 10\")");
  }
  SUBCASE("a project that makes flags of it") {
    cuda_project("add_compile_options(-arch=sm_${CMAKE_CUDA_ARCHITECTURES})");
  }
  SUBCASE("Torch") {
    cuda_project(R"(set(CMAKE_CUDA_ARCHITECTURES OFF)
string(REPLACE "." "" number ${TORCH_CUDA_ARCH_LIST})
add_compile_options("SHELL:-gencode arch=compute_${number},code=sm_${number}"))");
  }
  Words found = built("-a sm_86");
  std::erase(found, "compute_86");  // which a bare number brings
  CHECK(found == Words{"sm_86"});
  CHECK(build("--ninja -a sm_86").out != Has{"==> configure"});
}

TEST_CASE_FIXTURE(Foreign, "without -a, FindCUDA builds for the project's CUDA list or this GPU") {
  NEEDS("nvcc");
  tool("nvidia-smi", "echo 8.6");
  const auto with_flags = [&](const std::string& flags) {
    project("k CXX", format("find_package(CUDA REQUIRED)\n{}\ncuda_add_library(k k.cu)", flags));
  };
  const std::string own_list = R"(set(K_SMS "35;80" CACHE STRING "")
foreach(sm ${K_SMS})
  list(APPEND CUDA_NVCC_FLAGS -gencode arch=compute_${sm},code=sm_${sm})
endforeach())";

  SUBCASE("it has no list") {
    with_flags("");
    CHECK(built("") == Words{"sm_86"});
  }
  SUBCASE("it has none, and cannot be told one") {
    with_flags("set(CUDA_NVCC_FLAGS -O2)");
    CHECK(build("--ninja").err == Has{"no way was found to tell the project to build for sm_86"});
  }
  SUBCASE("it has one with a retired GPU, on a machine without any") {
    tool("nvidia-smi", "exit 1");
    with_flags(own_list);
    CHECK(built("") == Words{"sm_80"});
  }
  // FindCUDA has the next build run CMake, which the one after that notices.
  const std::string later = build("--ninja").out + build("--ninja").out;
  CHECK(later == Has{"CMake has run here without gpubuild"});
  CHECK(later != Has{"Building NVCC"});
  CHECK(build("--ninja").out != Has{"==> configure"});
}

TEST_CASE_FIXTURE(Foreign, "the list reaches a nested project, also when it changes") {
  project("outer NONE", R"(include(ExternalProject)
ExternalProject_Add(inner SOURCE_DIR ${PROJECT_SOURCE_DIR}/inner BINARY_DIR inner INSTALL_COMMAND ""))");
  const std::string head = "cmake_minimum_required(VERSION 3.21)\n";
  Words targets;
  SUBCASE("nvcc") {
    NEEDS("nvcc");
    write("inner/CMakeLists.txt", head + "project(inner CUDA)\nadd_library(k ../k.cu)");
    targets = {"sm_90", "sm_80"};
  }
  SUBCASE("hipcc") {
    NEEDS("hipcc");
    write("inner/CMakeLists.txt", head + "project(inner HIP)\nadd_library(k ../k.hip)");
    targets = {"gfx90a", "gfx1030"};
  }
  for (const std::string& target : targets) {
    CHECK(built("-a " + target) == Words{target});
    CHECK(build("verify").out == Has{"inner/libk.a holds " + target});
  }
}

TEST_CASE_FIXTURE(Foreign, "CUDA kernels that a custom command makes are checked afterwards") {
  NEEDS("nvcc");
  project(
      "p NONE",
      R"(add_custom_command(OUTPUT kernels/k.cubin COMMAND ${CMAKE_COMMAND} -E make_directory kernels
  COMMAND nvcc -cubin -arch=sm_80 ${PROJECT_SOURCE_DIR}/k.cu -o kernels/k.cubin)
add_custom_target(generate ALL DEPENDS kernels/k.cubin))");
  for (int run = 0; run < 2; ++run)
    CHECK(refusal("--ninja -a sm_90", k_exit_failed) == Has{"holds sm_80, and no code for sm_90"});
  CHECK(built("-a sm_80") == Words{"sm_80"});
  CHECK(build("verify").out == Has{"kernels holds sm_80"});
}

TEST_CASE_FIXTURE(Foreign, "a project that is right for the GPU is left as it is") {
  NEEDS("nvcc");
  SUBCASE("its code is for an earlier GPU of the generation") {
    cuda_project("set(CMAKE_CUDA_ARCHITECTURES 80-real)");
    CHECK(built("-a sm_86") == Words{"sm_80"});
    build("verify");
    CHECK(stop("-a sm_90") == Has{"not for sm_90"});
  }
  SUBCASE("it has PTX modules") {
    write("a.cu", "__global__ void a() {}");
    cuda_project("", R"(add_library(modules OBJECT a.cu)
set_target_properties(modules PROPERTIES CUDA_PTX_COMPILATION ON CUDA_ARCHITECTURES 75-virtual))");
    CHECK(build("--ninja -a sm_86").err == "");
  }
  SUBCASE("its toolchain file has the list") {
    cuda_project();
    write("../site.cmake", "set(CMAKE_CUDA_ARCHITECTURES 75-real CACHE STRING \"\")");
    tool("nvidia-smi", "echo 8.6");
    CHECK(built(format("-D CMAKE_TOOLCHAIN_FILE={}/site.cmake", root)) == Words{"sm_75"});
  }
}

TEST_CASE_FIXTURE(Foreign, "a library of headers needs a program, unless it is installed") {
  NEEDS("nvcc");
  project("p CUDA", R"(option(P_BUILD_DOCS "" OFF)
option(P_BUILD_EXAMPLES "" OFF)
install(FILES k.cu DESTINATION include)
if(P_BUILD_EXAMPLES)
  add_library(example k.cu)
endif())");
  CHECK(refusal("--ninja -a sm_80", k_exit_failed) ==
        Has{"turn on P_BUILD_EXAMPLES, as in --cmake-darg P_BUILD_EXAMPLES=ON"});
  write("../sibling/CMakeLists.txt", "cmake_minimum_required(VERSION 3.21)\nproject(sibling "
                                     "NONE)\ninstall(FILES CMakeLists.txt DESTINATION share)");
  CHECK(refusal("--ninja -a sm_80 --with ../sibling", k_exit_failed) == Has{"P_BUILD_EXAMPLES"});
  build("--ninja -a sm_80 --package=tgz");
  CHECK(built("-a sm_80 -D P_BUILD_EXAMPLES=ON") == Words{"sm_80"});
}

TEST_CASE_FIXTURE(Foreign, "a distribution's HIP may be named in CMake's ROCM_PATH") {
  NEEDS("hipcc");
  hip_project();
  const Json host = Json::parse(build("detect --json").out);
  CHECK(built(format("-a gfx90a -D ROCM_PATH={}",
                     host["toolchains"][0]["root"].get<std::string>())) == Words{"gfx90a"});
}

TEST_CASE_FIXTURE(Foreign, "C++ gets the compiler that it needs under HIP") {
  NEEDS("hipcc");
  SUBCASE("the host's, where HIP is only called") {
    for (const char* name : {"k.cpp", "k.hip", "k.cu"}) remove_tree(path(name));
    write("jit.hpp", "const char* launch = \"<<<\";  // as in k<<<1, 1>>>");
    write("h.cpp",
          "#ifdef __HIP__\n#error taken for HIP\n#endif\n#include <hip/hip_runtime_api.h>");
    project("p CXX",
            "find_package(hip REQUIRED)\nadd_library(h h.cpp)\ntarget_link_libraries(h hip::host)");
    CHECK(built("-a gfx90a").empty());
  }
  SUBCASE("the host's, where the project then takes the HIP language") {
    write("h.cpp", "#ifdef __HIP__\n#error taken for HIP\n#endif\n");
    write("gpu.cmake", R"(find_package(hip REQUIRED)
add_library(k k.cpp)
if(CMAKE_CXX_COMPILER MATCHES hipcc)
  target_link_libraries(k PRIVATE hip::device)
else()
  enable_language(HIP)
  set_source_files_properties(k.cpp PROPERTIES LANGUAGE HIP)
endif())");
    project("p CXX", "add_library(h h.cpp)\nset(part gpu)\ninclude(${part}.cmake)");
    CHECK(built("-a gfx90a") == Words{"gfx90a"});
  }
  SUBCASE("HIP's, beside the HIP language, for C++ that has kernels") {
    project("p CXX", R"(find_package(hip REQUIRED)
if(hip_FOUND)
  enable_language(HIP)
endif()
add_library(k k.hip)
add_library(implicit k.cpp))");
    CHECK(built("-a gfx90a") == Words{"gfx90a"});
  }
  SUBCASE("HIP's, for a clang that the project names and the machine lacks") {
    write("CMakeLists.txt", R"(cmake_minimum_required(VERSION 3.21)
set(CMAKE_CXX_COMPILER clang++-99)
project(p CXX)
find_package(hip REQUIRED)
add_library(k k.cpp)
target_link_libraries(k PRIVATE hip::device))");
    CHECK(built("-a gfx90a") == Words{"gfx90a"});
  }
  SUBCASE("clang, for clang's flags") {
    write("h.cpp", "int h;");
    project("p CXX HIP", "add_compile_options(-ferror-limit=5)\nadd_library(k k.hip h.cpp)");
    CHECK(built("-a gfx90a") == Words{"gfx90a"});
  }
  SUBCASE("HIP's, where a check of its flags leads to another error") {
    project("p CXX HIP", R"(find_package(hip REQUIRED)
include(CheckCXXCompilerFlag)
check_cxx_compiler_flag(-ferror-limit=5 WORKS)
if(WORKS)
  set(sources k.hip)
endif()
add_library(k ${sources}))");
    CHECK(built("-a gfx90a") == Words{"gfx90a"});
  }
  SUBCASE("clang, where the project insists") {
    project("p CXX HIP", R"(if(NOT CMAKE_CXX_COMPILER_ID MATCHES Clang)
  message(FATAL_ERROR "The C++ compiler must be clang")
endif()
add_library(k k.hip))");
    CHECK(built("-a gfx90a") == Words{"gfx90a"});
  }
}

TEST_CASE_FIXTURE(Foreign,
                  "a build without the GPU fails, also where only its binaries show that") {
  NEEDS("hipcc");
  write("h.cpp", "int h;");
  project("p CXX", "option(USE_CUDA \"\" OFF)\nadd_library(h h.cpp)");
  CHECK(build("--ninja -a gfx90a --configure-only").err == Has{"only a build can show whether"});
  for (int run = 0; run < 2; ++run)
    CHECK(refusal("--ninja -a gfx90a", k_exit_failed) == Has{"holds no GPU code: the project has"});
  project("p CXX", "option(USE_CUDA \"\" OFF)\nadd_library(h k.cpp)");
  CHECK(built("-a gfx90a") == Words{"gfx90a"});
}

}  // namespace gpubuild::test
