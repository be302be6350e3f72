// Where to cut a clip into segments, so that several decoders work on it at once.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

namespace vmafd {

struct CutWishes {
  // The frames of the clip, and how many segments run at a time.
  int64_t length;
  int workers;
  // A shorter segment would not be worth its start.
  int64_t shortest;
  // The user's length for all segments, if any.
  std::optional<int64_t> fixed_length;
};

// The first frames of all segments but the first, in order. They are chosen from `starts`, which
// are the frames where decoding can start cheaply, in order.
//
// Early segments are long, since each cut decodes a few frames twice. Late ones are short, so that
// the workers finish together.
std::vector<int64_t> ChooseCuts(std::span<const int64_t> starts, const CutWishes& wishes);

}  // namespace vmafd
