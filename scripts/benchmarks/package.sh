# A DEB of 100 MB of real binaries, taken from the CUDA toolkit, in a project that chooses no compression.
# shellcheck shell=bash disable=SC2154

mkdir payload
toolkit=$(nvcc --dryrun any.cu 2>&1 | sed -n 's/.* TOP=//p')
cat "$toolkit/nvvm/bin/cicc" "$toolkit/bin/ptxas" "$toolkit/bin/nvlink" >all
head -c 100000000 all | split -b 25000000 - payload/part
cat >CMakeLists.txt <<'END'
cmake_minimum_required(VERSION 3.21)
project(payload NONE)
install(DIRECTORY payload TYPE DATA)
set(CPACK_PACKAGE_CONTACT nobody)
include(CPack)
END
cmake -B plain >/dev/null
gpubuild >/dev/null
plain=$(cd plain && seconds cpack -G DEB)
ours=$(seconds gpubuild --package=deb)
echo "DEB of $(du -sm --si payload | cut -f1): CPack $plain s for $(du -h --si plain/*.deb | cut -f1)," \
  "gpubuild $ours s for $(du -h --si build/release/*.deb | cut -f1): $(calc "$plain / $ours" 1)x faster"
