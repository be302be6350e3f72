#include "client/job/far_slip_search.h"

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdlib>
#include <functional>
#include <numeric>

namespace vmafd {
namespace {

constexpr int kCellsASide = 4;
// Errors are in squared levels of 8 bits. Frames that differ by less than this match.
constexpr float kLeastError = 0.5f;
// Among so many offsets one is easily better by chance, so it must be this many times better.
constexpr float kFarBetter = 8;
constexpr int kVotes = 4;
// Two inputs move alike if the error between their changes is this many times smaller than those.
constexpr float kMovesAlike = 16;

template <size_t kCells>
float MeanSquare(const std::array<float, kCells>& one, const std::array<float, kCells>& other) {
  // Sums side by side let the compiler use vectors.
  constexpr size_t kSums = 16;
  std::array<float, kSums> sums{};
  for (size_t i = 0; i < kCells; i += kSums) {
    for (size_t j = 0; j < kSums; ++j)
      sums[j] += (one[i + j] - other[i + j]) * (one[i + j] - other[i + j]);
  }
  return std::reduce(sums.begin(), sums.end()) / kCells;
}

}  // namespace

FarSlipSearch::Sketch FarSlipSearch::SketchOf(const Thumbnail& thumbnail) {
  Sketch sketch;
  float* out = sketch.data();
  for (size_t top = 0; top < kThumbnailRows; top += kCellsASide) {
    std::array<float, kThumbnailColumns> columns{};
    for (size_t row = top; row < top + kCellsASide; ++row) {
      for (size_t x = 0; x < columns.size(); ++x)
        columns[x] += thumbnail[row * kThumbnailColumns + x];
    }
    for (size_t x = 0; x < columns.size(); x += kCellsASide)
      *out++ = std::reduce(&columns[x], &columns[x] + kCellsASide) / (kCellsASide * kCellsASide);
  }
  return sketch;
}

float FarSlipSearch::ErrorAt(int offset, int back) const {
  if (std::abs(offset) + back >= std::ssize(pairs_)) return INFINITY;
  return MeanSquare(pairs_[back + std::max(offset, 0)].reference,
                    pairs_[back + std::max(-offset, 0)].distorted);
}

bool FarSlipSearch::MoveAlike() const {
  if (pairs_.size() < 2) return false;
  Pair change;
  std::ranges::transform(pairs_[0].reference, pairs_[1].reference, change.reference.begin(),
                         std::minus());
  std::ranges::transform(pairs_[0].distorted, pairs_[1].distorted, change.distorted.begin(),
                         std::minus());
  return kMovesAlike * MeanSquare(change.reference, change.distorted) <
         MeanSquare(change.reference, {});
}

std::optional<Slip> FarSlipSearch::Add(int64_t frame, const Thumbnail& reference,
                                       const Thumbnail& distorted) {
  if (pairs_.size() == kReach + 2 * kVotes) pairs_.pop_back();
  const Pair& pair = pairs_.emplace_front(SketchOf(reference), SketchOf(distorted));
  ++frames_;
  const float present = ErrorAt(0);
  if (present < kLeastError || MoveAlike()) {
    votes_.reset();
    return std::nullopt;
  }
  std::array<float, 2 * kReach + 1> errors;
  for (int offset = -kReach; offset <= kReach; ++offset) errors[offset + kReach] = ErrorAt(offset);
  const float least = std::ranges::min(errors);
  if (!votes_) votes_.emplace();
  int winners = 0;
  int winner = 0;
  bool is_near = false;
  bool is_far = false;
  for (int offset = -kReach; offset <= kReach; ++offset) {
    const float error = errors[offset + kReach];
    const bool is_among_best =
        error <= 2 * least + kLeastError / 10 && kFarBetter * error < present;
    int& votes = (*votes_)[offset + kReach] = is_among_best ? (*votes_)[offset + kReach] + 1 : 0;
    (std::abs(offset) < SlipDetector::kReach ? is_near : is_far) |= is_among_best;
    if (votes < kVotes) continue;
    ++winners;
    winner = offset;
  }
  // Unrelated pictures differ by the sum of their variances.
  const float unrelated = MeanSquare(pair.reference, {}) + MeanSquare(pair.distorted, {});
  if (!is_near && (is_far || (present > unrelated / 2 && present > 16))) ++mismatches_;
  // In a still scene, many offsets are as good as the true one.
  if (winners != 1 || std::abs(winner) < SlipDetector::kReach) return std::nullopt;
  return TraceBack(frame, winner);
}

Slip FarSlipSearch::TraceBack(int64_t frame, int offset) const {
  const int lag = std::max(-offset, 0);
  int back = 0;
  while (std::isfinite(ErrorAt(offset, back))) {
    const bool was_in_step = 3 * ErrorAt(0, back + lag) + kLeastError / 10 < ErrorAt(offset, back);
    if (was_in_step) return {frame - lag - back + 1, offset, false};
    ++back;
  }
  return {frame - lag - back + 1, offset, frames_ == std::ssize(pairs_)};
}

}  // namespace vmafd
