#!/bin/bash
# The `check` of a bundle. usage: check [tests] [sanitize]
set -uo pipefail
bin=$(cd "$(dirname "$0")/bin" && pwd)
export VMAFD_REQUIRE_GPU=1
passed=0 failed=0

verdict() {
  if "${@:2}"; then ((++passed)); else ((++failed)) && echo "FAILED: $1"; fi
}

tests() {
  for test in "$bin"/*_test; do verdict "${test##*/}" "$test" --gtest_brief=1; done
}

# Without padding, an overrun into the next allocation looks valid.
memcheck="memcheck --padding 256"

objects_to_overrun() {
  [[ $(compute-sanitizer --tool $memcheck "$bin/planted_overrun" 2>&1) == *"Invalid __global__ read"* ]] &&
    echo "memcheck sees the planted overrun"
}

sanitize() {
  for tool in "$memcheck" racecheck initcheck; do
    VMAFD_NO_POISON=1 verdict "$tool" compute-sanitizer --tool $tool --error-exitcode 1 --print-limit 5 \
      "$bin/kernels_test" --gtest_brief=1 --gtest_filter='KernelsTest.*/cuda'
  done
  verdict "the planted overrun" objects_to_overrun
}

(($# > 0)) || set -- tests sanitize
for part; do
  case $part in
    tests | sanitize) $part ;;
    *) echo "usage: check [tests] [sanitize]" >&2 && exit 2 ;;
  esac
done
echo "$passed passed, $failed failed"
((failed == 0))
