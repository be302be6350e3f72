// Follows what changes in the inputs midway, and says where that sets a pair apart.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "client/job/pairing.h"

namespace vmafd {

// Not thread-safe. The pairing must outlive it.
class ChangeMonitor {
 public:
  explicit ChangeMonitor(const Pairing& pairing);

  // Takes each input's frames in order. `frame` counts those that are sent.
  void Add(int input, int64_t frame, const SourceFrame& source);
  // For each rendition, the remarks on the changes below `end`, which all inputs have reached.
  std::vector<Remarks> CheckBelow(int64_t end);
  bool has_news() const { return !unchecked_.empty(); }

  // The first few.
  const std::vector<Change>& changes_of(int input) const { return inputs_[input].changes; }

 private:
  struct History {
    // Of the latest frame that was added, and of the latest that was checked.
    ChangedTraits added;
    ChangedTraits checked;
    bool has_begun = false;
    std::vector<Change> changes;
  };
  struct Event {
    int input;
    ChangedTraits traits;
    // "at frame 8".
    std::string when;
  };

  void RemarkOn(const Event& event, const ChangedTraits& before, int partner,
                Remarks& remarks) const;

  const Pairing& pairing_;
  std::vector<History> inputs_;
  std::map<int64_t, std::vector<Event>> unchecked_;
};

}  // namespace vmafd
