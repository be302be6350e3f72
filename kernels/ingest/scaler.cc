#include "kernels/ingest/scaler.h"

#include <algorithm>

#include "kernels/common/arithmetic.h"

namespace vmafd::ingest {
namespace {

// Distances and kernel values have 28 fractional bits.
constexpr int kBits = 28;
constexpr int64_t kOne = int64_t{1} << kBits;
constexpr int64_t kPi = 843314857;

int64_t Times(int64_t a, int64_t b) { return a * b >> kBits; }

int64_t DivideDown(int64_t a, int64_t positive) { return a / positive - (a % positive < 0); }

// Five times Keys' kernel with a = -0.6, for 0 <= x < 2.
int64_t Bicubic(int64_t x) {
  if (x < kOne) return Times(Times(7 * x - 12 * kOne, x), x) + 5 * kOne;
  return Times(Times(15 * kOne - 3 * x, x) - 24 * kOne, x) + 12 * kOne;
}

// sin(pi x) / (pi x), for x >= 0. The series serves the distance u to the nearest whole number.
int64_t Sinc(int64_t x) {
  if (x == 0) return kOne;
  const int64_t nearest = RoundShift(x, kBits);
  const int64_t u = x - nearest * kOne;
  const int64_t square = Times(Times(kPi, u), Times(kPi, u));
  int64_t series = kOne;
  for (int k = 14; k >= 2; k -= 2) series = kOne - Times(square, series) / (k * (k + 1));
  return DivideDown((nearest % 2 == 0 ? u : -u) * series, x);
}

int64_t Lanczos(int64_t x) { return Times(Sinc(x), Sinc(x / 3)); }

}  // namespace

AxisFilter MakeAxisFilter(Scaler scaler, int from, int to) {
  const int radius = scaler == Scaler::kBicubic ? 2 : 3;
  // Places are in units of 1 / (2 * to) input samples, in which every centre is whole.
  const int64_t unit = 2 * int64_t{std::max(from, to)};
  const int reach = DivideUp(2 * radius * std::max(from, to), to);
  AxisFilter filter{from == to ? 1 : std::min(reach, from), {}, {}};
  std::vector<int64_t> values(filter.taps);
  for (int i = 0; i < to; ++i) {
    const int64_t centre = (2 * int64_t{i} + 1) * from - to;
    const int start = from == to ? i : DivideDown(centre - radius * unit, 2 * to) + 1;
    const int first = std::clamp(start, 0, from - filter.taps);
    std::ranges::fill(values, 0);
    int64_t total = 0;
    for (int j = start; j < start + (from == to ? 1 : reach); ++j) {
      const int64_t x = (Magnitude(2 * int64_t{j} * to - centre) << kBits) / unit;
      if (x >= radius * kOne) continue;
      const int64_t value = scaler == Scaler::kBicubic ? Bicubic(x) : Lanczos(x);
      values[std::clamp(j, 0, from - 1) - first] += value;
      total += value;
    }
    // Rounding the running sum makes the weights add up exactly.
    int64_t running = 0;
    int64_t given = 0;
    for (const int64_t value : values) {
      running += value;
      const int64_t due = DivideDown(running * (2 << kWeightBits) + total, 2 * total);
      filter.weights.push_back(static_cast<int16_t>(due - given));
      given = due;
    }
    filter.first.push_back(first);
  }
  return filter;
}

}  // namespace vmafd::ingest
