// Takes a job's scores as they come.
#pragma once

#include <atomic>
#include <set>
#include <vector>

#include "absl/status/statusor.h"
#include "client/cli/input/alignment.h"
#include "client/cli/input/feeder.h"
#include "client/cli/output/line_writer.h"
#include "client/cli/output/result.h"

namespace vmafd {

// Its memory stays bounded unless a log, a page or statistics need every frame. Remarks are told as
// they arise. Calls come one at a time, and all that it is given outlives it.
class Collector {
 public:
  Collector(const CommandLine& command, const Pairing& pairing, const Acceptance& acceptance,
            FrameNotes& notes);

  absl::Status Start();
  absl::Status Add(const FrameScores& scores);
  // Fails if a rendition's scores stop at a cut frame, or the lines cannot be written. The results
  // stand even so.
  absl::Status Finish(const FedResult& fed, bool interrupted);

  const std::vector<RenditionResult>& results() const { return results_; }
  // How many of the session's frames are behind it. Any thread may read this.
  const std::atomic<int64_t>& progress() const { return progress_; }

 private:
  struct Comparison {
    SlipDetector slips;
    int slips_told = 0;
  };

  absl::Status ChooseColumns(const RenditionTerms& terms, RenditionResult& result) const;
  void Rank(const FrameScores& scores, const FrameNote& reference);
  // Compares the pictures of the session's frames below `end`.
  void CompareUpTo(int64_t end);
  void Compare(int rendition, int64_t frame);
  void Warn(int rendition, const std::string& text);
  void Note(const std::string& text);

  const CommandLine& command_;
  const Pairing& pairing_;
  const Acceptance& acceptance_;
  FrameNotes& notes_;
  LineWriter lines_;
  std::vector<RenditionResult> results_;
  std::vector<Comparison> comparisons_;
  int64_t compared_ = 0;
  // What renditions have in common is told once.
  std::set<std::string> told_;
  std::atomic<int64_t> progress_ = 0;
};

}  // namespace vmafd
