// libvmaf's option heatmaps_path of cambi. A daemon opens no path, so the client takes the option
// out of the request, asks for the maps, and writes the files.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "base/io/result_file.h"
#include "engine/scores/request.h"
#include "engine/scores/results.h"

namespace vmafd {

// Returns the folder, or nothing if the request names none.
absl::StatusOr<std::string> TakeHeatMapFolder(Request& request);

// A file for each scale, with every scored frame in 16 bits. Of several renditions, each has a
// subfolder. Not thread-safe.
class HeatMapFiles {
 public:
  // With an empty folder it writes nothing.
  static absl::StatusOr<HeatMapFiles> Create(const std::string& folder,
                                             const Acceptance& acceptance);

  // Frames that come a second time are dropped.
  void Add(const FrameScores& scores);
  // Without this, older files stay. Repeats do nothing.
  absl::Status Commit();

 private:
  struct File {
    int rendition;
    size_t map;
    double ceiling;
    std::unique_ptr<ResultFile> out;
    int64_t last_frame = -1;
  };

  std::vector<File> files_;
};

}  // namespace vmafd
