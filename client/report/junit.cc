#include "client/report/junit.h"

#include <algorithm>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "absl/strings/str_cat.h"
#include "client/report/xml.h"

namespace vmafd {
namespace {

struct Case {
  std::string name;
  // The element that says why it has not passed, or empty.
  std::string_view fault;
  std::string message;
};

std::vector<Case> CasesOf(const Row& row, const Strictness& strictness) {
  std::vector<Case> cases = {
      {"is scored whole", row.state == Row::State::kComplete ? "" : "error", row.error}};
  for (const Verdict& verdict : row.verdicts)
    cases.push_back({verdict.requirement, verdict.is_met ? "" : "failure", verdict.text});
  if (!strictness.is_on()) return cases;
  Case& warnings = cases.emplace_back("has no warning");
  for (const auto& [code, text] : row.warnings) {
    if (!strictness.FailsOn(code)) continue;
    absl::StrAppend(&warnings.message, warnings.fault.empty() ? "" : "\n", text, " [", code, "]");
    warnings.fault = "failure";
  }
  return cases;
}

struct Counts {
  void Add(const std::vector<Case>& cases) {
    tests += std::ssize(cases);
    failures += std::ranges::count(cases, "failure", &Case::fault);
    errors += std::ranges::count(cases, "error", &Case::fault);
  }
  std::string Attributes() const {
    return absl::StrCat(" tests=\"", tests, "\" failures=\"", failures, "\" errors=\"", errors,
                        "\"");
  }

  int64_t tests = 0;
  int64_t failures = 0;
  int64_t errors = 0;
};

std::string SuiteOf(const Row& row, const std::vector<Case>& cases) {
  Counts counts;
  counts.Add(cases);
  const std::string name = XmlText(row.distorted);
  std::string text = absl::StrCat("  <testsuite name=\"", name, "\"", counts.Attributes(), ">\n");
  for (const auto& [title, fault, message] : cases) {
    absl::StrAppend(&text, "    <testcase classname=\"", name, "\" name=\"", XmlText(title), "\">");
    if (!fault.empty()) {
      absl::StrAppend(&text, "<", fault, " message=\"", XmlText(message), "\">", XmlText(message),
                      "</", fault, ">");
    } else if (!message.empty()) {
      absl::StrAppend(&text, "<system-out>", XmlText(message), "</system-out>");
    }
    text += "</testcase>\n";
  }
  return text + "  </testsuite>\n";
}

}  // namespace

void WriteJunit(std::span<const Row> rows, const Strictness& strictness, TextSink sink) {
  Counts counts;
  for (const Row& row : rows) counts.Add(CasesOf(row, strictness));
  sink(absl::StrCat("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites name=\"vmafc\"",
                    counts.Attributes(), ">\n"));
  for (const Row& row : rows) sink(SuiteOf(row, CasesOf(row, strictness)));
  sink("</testsuites>\n");
}

}  // namespace vmafd
