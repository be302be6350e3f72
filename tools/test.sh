#!/bin/bash
# Runs the tests, lists the skipped cases with their reasons, and counts all cases.
set -uo pipefail
source "$(dirname "$0")/env.sh"
cd "$root" || exit
events=$(mktemp)
trap 'rm -f "$events"' EXIT
./bazelw test --keep_going --build_event_text_file="$events" "${@:-//...}"
status=$?

# Bazel counts a skipped case as passed, so the cases are counted from their reports.
sed -n 's|.*uri: "file://\(.*/test\.xml\)"|\1|p' "$events" | sort -u | xargs -r cat | awk -v status=$status '
  function attribute(key) { match($0, " " key "=\"[^\"]*"); return substr($0, RSTART + length(key) + 3, RLENGTH - length(key) - 3) }
  /<testcase / { name = attribute("classname") "." attribute("name"); cases++; counted = 0 }
  /<(failure|error)[ >]/ && !counted++ { failed++; print "FAILED " name }
  /<skipped / && !counted++ { skipped++; why = attribute("message"); gsub(/^[^&]*&#x0A;|&#x0A;/, "", why); print "SKIPPED " name ": " why }
  END {
    passed = cases - failed - skipped
    # A test that does not build has no report.
    if (status != 0 && failed == 0) failed = 1
    printf "%d passed, %d failed%s\n", passed, failed, skipped ? ", " skipped " skipped" : ""
  }'
exit $status
