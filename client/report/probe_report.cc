#include "client/report/probe_report.h"

#include <cstddef>
#include <set>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "client/report/input_details.h"
#include "client/report/score_text.h"
#include "nlohmann/json.hpp"

namespace vmafd {
namespace {

bool SaysNothing(const ReportJson& value) { return value.empty() || value == false; }

// An object's members, or a list's items, on one line.
std::string Spelt(const ReportJson& value) {
  if (!value.is_structured())
    return OnOneLine(value.is_string() ? value.get<std::string>() : value.dump());
  std::string text;
  for (const auto& [key, member] : value.items()) {
    if (SaysNothing(member)) continue;
    if (!text.empty()) text += value.is_array() ? "; " : ", ";
    absl::StrAppend(&text, value.is_array() ? "" : key + " ", Spelt(member));
  }
  return text;
}

}  // namespace

std::string ProbeAsJson(const ProbeResult& probe) {
  ReportJson out;
  if (probe.inputs.size() == 1) {
    out = {{"input", InputDetails(probe.inputs[0])}, {"remarks", RemarkDetails(probe.remarks[0])}};
  } else {
    out["reference"] = InputDetails(probe.inputs[0]);
    for (size_t r = 0; r < probe.remarks.size(); ++r) {
      out["renditions"].push_back({{"distorted", InputDetails(probe.inputs[r + 1])},
                                   {"remarks", RemarkDetails(probe.remarks[r])}});
    }
  }
  return Serialize(out, /*indent=*/2) + "\n";
}

std::string ProbeAsText(const ProbeResult& probe) {
  std::string text;
  for (const InputResult& input : probe.inputs) {
    absl::StrAppend(&text, OnOneLine(input.name), "\n");
    const ReportJson details = InputDetails(input);
    for (const auto& [key, value] : details.items()) {
      const bool is_usual = value == 0 && key != "stream";
      if (key != "path" && key != "name" && !SaysNothing(value) && !is_usual)
        absl::StrAppendFormat(&text, "  %-16s %s\n", key, Spelt(value));
    }
  }
  std::set<std::string> printed;
  for (const Remarks& remarks : probe.remarks) {
    for (const ReportJson& remark : RemarkDetails(remarks)) {
      const std::string line = absl::StrCat(Spelt(remark["kind"]), ": ", Spelt(remark["text"]),
                                            " [", Spelt(remark["code"]), "]\n");
      if (printed.insert(line).second) text += line;
    }
  }
  return text;
}

}  // namespace vmafd
