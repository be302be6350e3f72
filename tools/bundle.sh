#!/bin/bash
# Packs the programs, the GPU tests and the benchmarks, with their libraries, for a host that has
# only glibc and an NVIDIA driver.
set -euo pipefail
source "$(dirname "$0")/env.sh"
source "$root/tools/relocate.sh"
cd "$root"
export VMAFD_CUDA=${VMAFD_CUDA:-$(cuda_home)}
: "${VMAFD_CUDA:=pinned}"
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
install -m755 bazel-bin/client/libvmafd_remote.so $out/lib
carry_libraries $out/lib $out/bin/* $out/lib/*
use_pinned x264 x265 ffmpeg
tests/support/make_coded_clips.sh $out/coded_clips
tar -C dist -czf $out.tar.gz vmafd
rm -r $out
echo "Unpack $out.tar.gz on the GPU host, and run vmafd/check or vmafd/bin/bench."
