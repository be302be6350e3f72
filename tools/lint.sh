#!/bin/bash
# usage: lint.sh format|lint
set -euo pipefail
source "$(dirname "$0")/env.sh"
cd "$root"
tools=$(prefix lint)/bin
python=$(prefix python)/bin
buildifier=$(prefix bazel)/bin/buildifier

# Tracked or new, and not deleted.
files() {
  git ls-files -z --cached --others --exclude-standard -- "$@" | while read -rd "" file; do
    [[ ! -e $file ]] || printf "%s\0" "$file"
  done
}
code() { files '*.h' '*.c' '*.cc' '*.cu' '*.cuh'; }
starlark() { files '*.bazel' '*.bzl' WORKSPACE; }

descriptor=client/python/vmafd/vmafd.binpb
describe() { "$tools/buf" build proto --exclude-source-info --as-file-descriptor-set -o -; }

if [[ $1 == format ]]; then
  code | xargs -0 "$tools/clang-format" -i
  starlark | xargs -0 "$buildifier"
  "$tools/buf" format --write proto
  describe >$descriptor
  "$python/ruff" check --no-cache --quiet --select I --fix
  "$python/ruff" format --no-cache --quiet
  exit
fi
code | xargs -0 "$tools/clang-format" --dry-run --Werror
# Offline, the native rules are the only ones there are.
starlark | xargs -0 "$buildifier" -mode=check -lint=warn \
  -warnings=-native-cc-binary,-native-cc-common,-native-cc-info,-native-cc-library,-native-cc-test,-native-cc-toolchain
"$tools/buf" format --diff --exit-code proto
"$tools/buf" lint proto
describe | cmp - $descriptor || { echo "$descriptor is stale: run ./dev format" >&2 && exit 1; }
"$python/ruff" format --no-cache --check
"$python/ruff" check --no-cache
"$python/mypy" --cache-dir "$cache/mypy"
exec ./bazelw build //... --config=tidy --action_env=CLANG_TOOLS="$tools"
