#!/bin/bash
# Runs every fuzz target at once, under ASan and UBSan. usage: fuzz.sh [SECONDS]
set -euo pipefail
source "$(dirname "$0")/env.sh"
cd "$root"
library=$(find "$(prefix fuzz)" -name 'libclang_rt.fuzzer*.a' | grep -E 'fuzzer(-x86_64)?\.a' | head -1)
VMAFD_CUDA=none ./bazelw build --config=fuzz --linkopt="$library" //tests/fuzz:fuzzer
work=$cache/fuzzing
mkdir -p "$work"
install bazel-bin/tests/fuzz/fuzzer "$work"

declare -A jobs
for corpus in tests/fuzz/corpus/*; do
  target=${corpus##*/}
  mkdir -p "$work/$target"
  VMAFD_FUZZ_TARGET=$target "$work/fuzzer" -max_total_time="${1:-600}" -max_len=4096 -timeout=150 \
    -artifact_prefix="$work/$target-" "$work/$target" "$corpus" 2>"$work/$target.log" &
  jobs[$target]=$!
done
status=0
for target in "${!jobs[@]}"; do
  wait "${jobs[$target]}" || status=1
  echo "$target: $(tail -n1 "$work/$target.log")"
done
echo "The logs, findings and grown corpora are in $work"
exit $status
