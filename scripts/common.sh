# Shared by the scripts: installing packages and building gpubuild. Sourced, not run.
# shellcheck shell=bash

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
# Programs that the distribution lacks are installed here.
tools=${XDG_CACHE_HOME:-$HOME/.cache}/gpubuild-tools
PATH=$PATH:$tools/bin:/usr/sbin

say() { printf '==> %s\n' "$*" >&2; }
has() { command -v "$1" >/dev/null; }

as_root() {
  if [ "$(id -u)" = 0 ]; then
    say "$*"
    "$@"
  elif has sudo; then
    say "sudo $*"
    sudo "$@"
  else
    say "As root, run: $*"
    return 1
  fi
}

# Each argument is a package's name, or DEBIAN_NAME:FEDORA_NAME. Installs those that are missing.
install_packages() {
  local package missing=()
  if has apt-get; then
    for package in "${@%%:*}"; do
      [ "$(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null)" = installed ] || missing+=("$package")
    done
    [ ${#missing[@]} = 0 ] && return
    as_root apt-get update -qq || say "Some package lists could not be updated; going on"
    as_root env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "${missing[@]}"
  elif has dnf; then
    for package in "${@##*:}"; do
      [ -z "$package" ] || rpm -q --whatprovides "$package" >/dev/null || missing+=("$package")
    done
    [ ${#missing[@]} = 0 ] || as_root dnf install -y "${missing[@]}"
  else
    say "Neither apt nor dnf is here; make sure that you have: ${*%%:*}"
  fi
}

# PROGRAM [PACKAGE...]: from conda-forge, unless the program is there. Without micromamba, the tests
# that need it skip.
install_from_conda_forge() {
  has "$1" && return
  has micromamba || { say "Without micromamba, $1 is not installed"; return; }
  say "Installing $1 from conda-forge into $tools"
  local packages=("${@:2}")
  micromamba create -y -q -p "$tools/$1" -c conda-forge "${packages[@]:-$1}"
  mkdir -p "$tools/bin"
  ln -sf "../$1/bin/$1" "$tools/bin/$1"
}

# NAME VERSION: a CMake beside the system's. The tests find it through the link NAME.
install_other_cmake() {
  has "$1" && return
  has micromamba || { say "Without micromamba, $1 is not installed"; return; }
  micromamba create -y -q -p "$tools/$1" -c conda-forge "cmake$2"
  mkdir -p "$tools/bin"
  ln -sf "../$1/bin/cmake" "$tools/bin/$1"
}

install_build_packages() {
  # Any of Debian's versions of Boost will do, and they exclude each other.
  [ -e /usr/include/boost/process.hpp ] || local boost=libboost-dev:boost-devel
  install_packages g++:gcc-c++ cmake make ninja-build ${boost:+"$boost"} libcxxopts-dev:cxxopts-devel \
    libfmt-dev:fmt-devel libtomlplusplus-dev:tomlplusplus-devel nlohmann-json3-dev:json-devel \
    libzstd-dev:libzstd-devel liblz4-dev:lz4-devel zlib1g-dev:zlib-devel libxxhash-dev:xxhash-devel
}

install_mingw() {
  install_packages g++-mingw-w64-x86-64-posix:mingw64-gcc-c++ libz-mingw-w64-dev:mingw64-zlib-static
}

install_gpu_toolchains() {
  install_packages hipcc libamdhip64-dev:rocm-hip-devel rocm-device-libs rocm-cmake rocminfo librocprim-dev:rocprim-devel
  [ ! -x /usr/local/cuda/bin/nvcc ] || PATH=$PATH:/usr/local/cuda/bin
  install_from_conda_forge nvcc cuda-nvcc
}

# FOLDER [CMAKE_ARGUMENT...]: leaves it at FOLDER/bin/gpubuild.
build_gpubuild() {
  local generator=()
  [ -e "$root/$1/CMakeCache.txt" ] || generator=(-G Ninja)
  cmake -S "$root" -B "$root/$1" "${generator[@]}" --log-level=WARNING "${@:2}" >/dev/null
  cmake --build "$root/$1" --parallel "$(nproc)"
}

install_for_sanitizers() {
  install_build_packages
  install_packages doctest-dev:doctest-devel clang-19:clang libclang-rt-19-dev:compiler-rt
}

# With clang, ASan, UBSan and libFuzzer's counters. Unoptimised, which builds twice as fast.
build_sanitized() {
  install_for_sanitizers
  build_gpubuild build/sanitized -DBUILD_TESTING=ON -DGPUBUILD_TESTS=unit -DGPUBUILD_WERROR=ON \
    -DGPUBUILD_STATIC=OFF -DCMAKE_BUILD_TYPE=None -DCMAKE_CXX_COMPILER="$(command -v clang++-19 || echo clang++)" \
    -DCMAKE_CXX_FLAGS='-g1 -D_GLIBCXX_ASSERTIONS -fsanitize=address,undefined,fuzzer-no-link -fno-sanitize-recover=all'
}
