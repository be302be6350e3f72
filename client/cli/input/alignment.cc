#include "client/cli/input/alignment.h"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <numeric>
#include <vector>

#include "base/status.h"

namespace vmafd {
namespace {

constexpr int kColumns = 64;
constexpr int kRows = 36;
// At most this many lines of a cell are read, which keeps a thumbnail cheap beside the frame's
// copy.
constexpr int kLines = 6;
// An error below this, in squared levels, is no evidence.
constexpr float kLeastError = 0.05f;
constexpr float kFarBetter = 3;
// One frame that an encoder repeats is no slip.
constexpr int kVotes = 2;
// The frames that a search compares, at least.
constexpr int kSearchFrames = 120;

// Sums the columns of `lines`. The lines lie too far apart for the processor to foresee, so it is
// asked for those of the `next` call meanwhile.
template <typename T, typename Sum>
void SumColumns(std::span<const uint8_t* const> lines, const uint8_t* const* next,
                std::span<Sum> sums) {
  // The fixed count lets the compiler keep a block in vectors.
  constexpr size_t kBlock = 32 / sizeof(T);
  size_t x = 0;
  for (; x + kBlock <= sums.size(); x += kBlock) {
    std::array<Sum, kBlock> total{};
    for (size_t line = 0; line < lines.size(); ++line) {
      __builtin_prefetch(next[line] + x * sizeof(T));
      std::array<T, kBlock> block;
      std::memcpy(block.data(), lines[line] + x * sizeof(T), sizeof(block));
#pragma GCC unroll 32
      for (size_t i = 0; i < kBlock; ++i) total[i] += block[i];
    }
    std::ranges::copy(total, &sums[x]);
  }
  for (; x < sums.size(); ++x) {
    sums[x] = 0;
    for (const uint8_t* line : lines)
      sums[x] += line[x * sizeof(T)] | (sizeof(T) == 2 ? line[2 * x + 1] << 8 : 0);
  }
}

// A Sum holds kLines samples.
template <typename T, typename Sum>
Thumbnail MeanCells(const Format& format, std::span<const uint8_t> luma) {
  const auto [width, height] = format.size;
  const int lines = std::clamp(height / kRows, 1, kLines);
  const float unit =
      1 << ((format.depth > 8 && format.layout == Layout::kSemiPlanar ? 16 : format.depth) - 8);
  Thumbnail cells;
  std::array<const uint8_t*, kRows * kLines> starts;
  for (int line = 0; line < kRows * lines; ++line) {
    const size_t y = (2 * line + 1) * height / (2 * kRows * lines);
    starts[line] = &luma[y * width * sizeof(T)];
  }
  std::vector<Sum> sums(width);
  for (int row = 0; row < kRows; ++row) {
    SumColumns<T, Sum>(std::span(starts).subspan(row * lines, lines),
                       &starts[std::min(row + 1, kRows - 1) * lines], sums);
    for (int column = 0; column < kColumns; ++column) {
      const int left = column * width / kColumns;
      const int count = std::max((column + 1) * width / kColumns - left, 1);
      cells[row * kColumns + column] =
          std::reduce(sums.begin() + left, sums.begin() + left + count, uint32_t{0}) /
          (unit * count * lines);
    }
  }
  return cells;
}

float Error(const Thumbnail& a, const Thumbnail& b) {
  std::array<float, 8> sums{};
  for (size_t i = 0; i < a.size(); i += sums.size()) {
    for (size_t j = 0; j < sums.size(); ++j)
      sums[j] += (a[i + j] - b[i + j]) * (a[i + j] - b[i + j]);
  }
  return std::reduce(sums.begin(), sums.end()) / a.size();
}

absl::StatusOr<std::vector<Thumbnail>> ReadStart(const Input& original, int frames) {
  if (original.reader.file_bytes() == 0)
    return Invalid("--find_offset reads its inputs twice, which it cannot do with ",
                   original.name(), "; give --offset instead");
  VMAFD_ASSIGN_OR_RETURN(Input input, Input::Open(original.argument, {}, /*allow_network=*/false));
  VMAFD_RETURN_IF_ERROR(input.ReadHeader());
  input.skip = original.skip;
  input.swaps_range = original.swaps_range;
  std::vector<Thumbnail> thumbnails;
  // Scoring reports whatever is wrong with a frame.
  while (std::ssize(thumbnails) < frames) {
    const std::optional<VideoReader::Frame> frame = input.Next().value_or(std::nullopt);
    const Bytes bytes = frame ? input.ReadWhole(*frame).value_or(nullptr) : nullptr;
    if (bytes == nullptr) break;
    thumbnails.push_back(MakeThumbnail(input.format, *bytes));
  }
  return thumbnails;
}

}  // namespace

Thumbnail MakeThumbnail(const Format& format, std::span<const uint8_t> luma) {
  Thumbnail cells = format.depth == 8 ? MeanCells<uint8_t, uint16_t>(format, luma)
                                      : MeanCells<uint16_t, uint32_t>(format, luma);
  const float mean = std::reduce(cells.begin(), cells.end()) / cells.size();
  for (float& cell : cells) cell -= mean;
  return cells;
}

std::optional<SlipDetector::Slip> SlipDetector::Add(
    int64_t frame, const Thumbnail& distorted,
    const std::function<const Thumbnail*(int)>& reference) {
  if (reference(-offset_) == nullptr) return std::nullopt;
  std::array<float, 2 * kReach + 1> errors;
  for (int offset = -kReach; offset <= kReach; ++offset) {
    const Thumbnail* other = reference(-offset);
    errors[offset + kReach] = other != nullptr ? Error(*other, distorted) : INFINITY;
  }
  const float present = errors[offset_ + kReach];
  const size_t best = std::ranges::min_element(errors) - errors.begin();
  for (size_t i = 0; i < errors.size(); ++i) {
    better_for_[i] = errors[i] < present ? better_for_[i] + 1 : 0;
    far_better_for_[i] =
        i == best && kFarBetter * errors[i] + kLeastError < present ? far_better_for_[i] + 1 : 0;
  }
  if (far_better_for_[best] < kVotes) return std::nullopt;
  const Slip slip = {frame + 1 - better_for_[best], offset_ = static_cast<int>(best) - kReach};
  better_for_ = {};
  far_better_for_ = {};
  return slip;
}

absl::StatusOr<int> FindOffset(const Input& reference, const Input& distorted, int reach) {
  VMAFD_ASSIGN_OR_RETURN(const std::vector<Thumbnail> first,
                         ReadStart(reference, reach + kSearchFrames));
  VMAFD_ASSIGN_OR_RETURN(const std::vector<Thumbnail> second,
                         ReadStart(distorted, reach + kSearchFrames));
  // A few frames may match by chance.
  const int64_t fewest = std::clamp<int64_t>(std::min(std::ssize(first), std::ssize(second)) / 2, 1,
                                             kSearchFrames / 4);
  const auto mean_error = [&](int offset) {
    double sum = 0;
    int count = 0;
    for (int i = std::max(-offset, 0); i < std::ssize(first) && i + offset < std::ssize(second);
         ++i, ++count)
      sum += Error(first[i], second[i + offset]);
    return count < fewest ? INFINITY : sum / count;
  };
  int best = 0;
  // Another offset must be clearly better than none, and a nearer one wins a tie.
  double least = 0.8 * mean_error(0);
  for (int step = 2; step <= 2 * reach + 1; ++step) {
    const int offset = step % 2 == 0 ? step / 2 : -step / 2;
    if (const double error = mean_error(offset); error < least) {
      least = error;
      best = offset;
    }
  }
  return best;
}

}  // namespace vmafd
