// Follows one rendition along its reference, by the thumbnails of the frames that come next.
#pragma once

#include <deque>
#include <memory>

#include "client/job/thumbnail.h"

namespace vmafd {

// An input's next frames. The first of each input would be paired now.
using NextThumbnails = std::deque<std::shared_ptr<const Thumbnail>>;

// Its answers follow from the pictures alone, and not from when they come. Not thread-safe.
class Follower {
 public:
  // The frames in a row by which an offset is judged.
  static constexpr int kVotes = 4;
  // Every frame is checked against offsets up to this.
  static constexpr int kNearReach = 4;

  // Whether a search may find a better offset. It reads up to kNearReach + kVotes frames of each.
  bool HasDoubts(const NextThumbnails& reference, const NextThumbnails& distorted) const;
  // How many frames the rendition has too many, or below 0 lacks. It reads up to `reach` + kVotes.
  static int Search(const NextThumbnails& reference, const NextThumbnails& distorted, int reach);

  // Takes each pair that is scored.
  void Note(const Thumbnail& reference, const Thumbnail& distorted);
  // Whether the latest pairs were nothing alike.
  bool is_lost() const { return is_lost_; }

 private:
  // Of recent pairs that were alike. Below 0 until there has been one.
  float usual_error_ = -1;
  bool is_lost_ = false;
  // The pairs in a row that speak against `is_lost_`.
  int objections_ = 0;
};

}  // namespace vmafd
