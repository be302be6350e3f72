// Which reports to make of a job, and where they go.
#pragma once

#include <string>
#include <vector>

#include "client/job/options.h"
#include "client/report/log_writer.h"

namespace vmafd {

// An empty path turns its report off, and "-" is standard output.
struct ReportOptions {
  // All paths of files, as far as they are set.
  std::vector<std::string> Files() const;

  // The paths of libvmaf's logs: none, or one for each rendition.
  std::vector<std::string> logs;
  // Its digits hold for the lines and the text summary too.
  LogStyle log_style;
  // The path of the HTML page.
  std::string html;
  // The paths of the tables, and of the JUnit file.
  std::vector<std::string> tables;
  std::string junit;
  // The folder for the pictures of the worst frames.
  std::string worst_folder;
  // The folder for the maps.
  std::string map_folder;
  // The path of the lines of JSON.
  std::string lines;
  // Among the lines, pool every so many frames. 0 for never.
  int window = 0;

  // Whether the text summary has statistics. JSON and XML logs and the page always do.
  bool summary_has_statistics = false;
  std::vector<double> percentiles = {1, 5};
  // Ranges that get statistics of their own, after the whole clip's.
  std::vector<ClipRange> ranges;
};

// For a job whose input `i` has come from input `places[i]` of the one that the logs were named
// for. Where one input has become several, their logs get numbers: a.json becomes a.0.json and
// a.1.json.
void NumberLogs(const std::vector<int>& places, ReportOptions& report);

// Makes a job keep the frames and pictures that the reports need.
void KeepWhatReportsNeed(const ReportOptions& report, ResultOptions& keep);

}  // namespace vmafd
