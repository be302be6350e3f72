#!/bin/bash
# Runs the tests with the pinned programs, lists the skipped cases with their reasons, and counts
# all cases. A case may be skipped for want of a GPU, of $VMAFD_SHARED or of one of env.sh's
# system_programs. One that is skipped for any other reason fails the run.
set -uo pipefail
source "$(dirname "$0")/env.sh"
cd "$root" || exit
work=$(mktemp -d)
trap 'rm -r "$work"' EXIT
touch "$work/events" "$work/python.xml"
status=0
# Besides FFmpeg and Python, these have OpenSSL.
use_pinned x264 x265 ffmpeg python || exit

python_tests() {
  use_pinned services && ./dev python -m pytest -q --junit-xml="$work/python.xml" "$@"
}

if [[ ${1:-} == tests/python* ]]; then
  ./bazelw build //tests/python:programs && python_tests "$@" || status=1
else
  ./bazelw test --keep_going --build_event_text_file="$work/events" "${@:-//...}" || status=1
  (($# > 0)) || python_tests || status=1
fi

reports() {
  sed -n 's|.*uri: "file://\(.*/test\.xml\)"|\1|p' "$work/events" | sort -u | xargs -r cat
  sed 's/></>\n</g' "$work/python.xml"
}

# Bazel counts a skipped case as passed, so the cases are counted from their reports.
reports | awk -v status=$status -v system_programs=" ${!system_programs[*]} " '
  function may_skip(why) {
    if (why ~ /no usable GPU|VMAFD_SHARED names no folder/) return 1
    return sub(/ is not installed$/, "", why) && index(system_programs, " " why " ")
  }
  function attribute(key) { match($0, " " key "=\"[^\"]*"); return substr($0, RSTART + length(key) + 3, RLENGTH - length(key) - 3) }
  /<testcase / { name = attribute("classname") "." attribute("name"); cases++; counted = 0 }
  /<(failure|error)[ >]/ && !counted++ { failed++; print "FAILED " name }
  /<skipped / && !counted++ {
    why = attribute("message")
    gsub(/^[^&]*&#x0A;|&#x0A;/, "", why)
    if (may_skip(why)) { skipped++; print "SKIPPED " name ": " why }
    else { failed++; print "FAILED " name ": no test may be skipped for this reason: " why }
  }
  END {
    passed = cases - failed - skipped
    # A test that does not build has no report.
    if (status != 0 && failed == 0) failed = 1
    if (skipped) print skipped " skipped"
    printf "%d passed, %d failed\n", passed, failed
    exit failed > 0
  }'
