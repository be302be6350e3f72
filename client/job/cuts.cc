#include "client/job/cuts.h"

#include <algorithm>

namespace vmafd {
namespace {

// The scores and thumbnails of segments wait in memory until the earlier ones are done.
constexpr int64_t kLongest = 1024;

}  // namespace

std::vector<int64_t> ChooseCuts(std::span<const int64_t> starts, const CutWishes& wishes) {
  std::vector<int64_t> cuts;
  if (wishes.fixed_length ? *wishes.fixed_length == 0 : wishes.workers == 1) return cuts;
  for (int64_t begin = 0;;) {
    const int64_t share = (wishes.length - begin) * 3 / (4 * wishes.workers);
    const int64_t wanted =
        wishes.fixed_length.value_or(std::max(wishes.shortest, std::min(share, kLongest)));
    // The start that is nearest to the wish, and leaves neither side very short.
    const int64_t least = std::max<int64_t>(std::min(wanted, wishes.shortest) / 2, 1);
    auto next = std::ranges::lower_bound(starts, begin + wanted);
    if (next != starts.begin() && next[-1] > begin + least &&
        (next == starts.end() || begin + wanted - next[-1] < *next - begin - wanted))
      --next;
    if (next == starts.end() || *next > wishes.length - least || begin + wanted >= wishes.length)
      return cuts;
    cuts.push_back(begin = *next);
  }
}

}  // namespace vmafd
