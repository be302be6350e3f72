#!/bin/bash
# Writes compile_commands.json into the checkout, and generates the headers that its commands need.
set -euo pipefail
source "$(dirname "$0")/env.sh"
cd "$root"
./bazelw build --show_result=0 --output_groups=compilation_prerequisites_INTERNAL_ //...
actions=$(./bazelw aquery --output=jsonproto --noinclude_artifacts 'mnemonic(CppCompile, //...)')
output_base=$(./bazelw info output_base)
"$(prefix python)/bin/python" tools/compile_commands.py "$root" "$(prefix libs)" "$output_base" \
  <<<"$actions" >compile_commands.json
