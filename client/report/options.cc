#include "client/report/options.h"

#include <algorithm>
#include <filesystem>
#include <utility>

#include "client/report/output_file.h"

namespace vmafd {

std::vector<std::string> ReportOptions::Files() const {
  std::vector<std::string> files = logs;
  files.insert(files.end(), tables.begin(), tables.end());
  for (const std::string& file : {html, lines, junit}) {
    if (!file.empty()) files.push_back(file);
  }
  return files;
}

void KeepWhatReportsNeed(const ReportOptions& report, ResultOptions& keep) {
  constexpr int kDefaultWorst = 3;
  keep.frames |= !report.logs.empty() || !report.html.empty() || report.summary_has_statistics;
  keep.pictures |= !report.html.empty() || !report.worst_folder.empty();
  const bool maps_the_worst = !keep.maps.empty() && keep.map_frames.empty();
  if (keep.worst == 0 && (keep.pictures || maps_the_worst || !keep.worst_by.empty()))
    keep.worst = kDefaultWorst;
}

void NumberLogs(const std::vector<int>& places, ReportOptions& report) {
  if (report.logs.empty()) return;
  std::vector<std::string> logs;
  for (auto place = places.begin() + 1; place != places.end(); ++place) {
    std::filesystem::path log = report.logs[*place - 1];
    if (std::ranges::count(places, *place) > 1 && !IsStream(log)) {
      log.replace_extension(std::to_string(std::count(places.begin(), place, *place)) +
                            log.extension().string());
    }
    logs.push_back(log);
  }
  report.logs = std::move(logs);
}

}  // namespace vmafd
