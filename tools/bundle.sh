#!/bin/bash
# Packs the programs, the GPU tests and the benchmarks, with their libraries, for a host that has
# only glibc and an NVIDIA driver.
set -euo pipefail
source "$(dirname "$0")/env.sh"
cd "$root"
export VMAFD_CUDA=${VMAFD_CUDA:-$(cuda_home)}
: "${VMAFD_CUDA:=pinned}"
libs=$(prefix libs)
mapfile -t targets < <(./bazelw query 'attr(tags, gpu, tests(//...))')
targets+=(//server:vmafd //client:vmafc //tests/bench:bench //tests:planted_overrun //tests/support:faulty_vmafd)
./bazelw build --show_result=0 "${targets[@]}"
programs=("${targets[@]/#\/\//bazel-bin/}")
programs=("${programs[@]/://}")

out=dist/vmafd
rm -rf $out
mkdir -p $out/bin $out/lib
install -m755 "${programs[@]}" $out/bin
install -m755 tools/gpu_check.sh $out/check
ldd "${programs[@]}" | awk -v prefix="$libs/" 'index($3, prefix) == 1 && !seen[$1]++ { print $1, $3 }' |
  while read -r name path; do install -m755 "$path" "$out/lib/$name"; done
"$libs/bin/x86_64-conda-linux-gnu-strip" --strip-unneeded $out/bin/* $out/lib/*
# shellcheck disable=SC2016
"$libs/bin/patchelf" --force-rpath --set-rpath '$ORIGIN/../lib' $out/bin/*
tar -C dist -czf $out.tar.gz vmafd
rm -r $out
echo "Unpack $out.tar.gz on the GPU host, and run vmafd/check or vmafd/bin/bench."
