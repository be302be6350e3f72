#include "client/report/options.h"

namespace vmafd {

std::vector<std::string> ReportOptions::Files() const {
  std::vector<std::string> files = logs;
  for (const std::string& file : {html, lines}) {
    if (!file.empty()) files.push_back(file);
  }
  return files;
}

void KeepWhatReportsNeed(const ReportOptions& report, ResultOptions& keep) {
  constexpr int kDefaultWorst = 3;
  keep.frames |= !report.logs.empty() || !report.html.empty() || report.summary_has_statistics;
  keep.pictures |= !report.html.empty() || !report.worst_folder.empty();
  if (keep.worst == 0 && (keep.pictures || !keep.worst_by.empty())) keep.worst = kDefaultWorst;
}

}  // namespace vmafd
