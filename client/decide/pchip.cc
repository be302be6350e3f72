#include "client/decide/pchip.h"

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <utility>

namespace vmafd {
namespace {

struct Chord {
  double width;
  double slope;
};

// A weighted harmonic mean, which is flat at a peak or a trough.
double SlopeBetween(Chord before, Chord after) {
  if (before.slope * after.slope <= 0) return 0;
  const double first_weight = 2 * after.width + before.width;
  const double second_weight = after.width + 2 * before.width;
  return (first_weight + second_weight) /
         (first_weight / before.slope + second_weight / after.slope);
}

// That of the parabola through the last three points, as far as it keeps the shape.
double SlopeAtEnd(Chord outer, Chord inner) {
  const double slope = ((2 * outer.width + inner.width) * outer.slope - outer.width * inner.slope) /
                       (outer.width + inner.width);
  if (slope * outer.slope <= 0) return 0;
  return std::abs(slope) > 3 * std::abs(outer.slope) ? 3 * outer.slope : slope;
}

}  // namespace

Pchip::Pchip(std::vector<double> x, std::vector<double> y) : x_(std::move(x)) {
  std::vector<Chord> chords(x_.size() - 1);
  for (size_t i = 0; i < chords.size(); ++i)
    chords[i] = {x_[i + 1] - x_[i], (y[i + 1] - y[i]) / (x_[i + 1] - x_[i])};
  const size_t last = chords.size() - 1;
  std::vector<double> slopes = {SlopeAtEnd(chords[0], chords[std::min<size_t>(1, last)])};
  for (size_t i = 0; i < last; ++i) slopes.push_back(SlopeBetween(chords[i], chords[i + 1]));
  slopes.push_back(SlopeAtEnd(chords[last], chords[last > 0 ? last - 1 : 0]));
  for (size_t i = 0; i <= last; ++i) {
    const auto [width, slope] = chords[i];
    pieces_.push_back({y[i], slopes[i], (3 * slope - 2 * slopes[i] - slopes[i + 1]) / width,
                       (slopes[i] + slopes[i + 1] - 2 * slope) / (width * width)});
  }
}

double Pchip::At(double x) const {
  const size_t piece = std::upper_bound(x_.begin() + 1, x_.end() - 1, x) - x_.begin() - 1;
  const auto [constant, linear, quadratic, cubic] = pieces_[piece];
  const double t = x - x_[piece];
  return constant + t * (linear + t * (quadratic + t * cubic));
}

double Pchip::Integral(double from, double to) const {
  double sum = 0;
  for (size_t i = 0; i < pieces_.size(); ++i) {
    const Cubic& piece = pieces_[i];
    const auto area_up_to = [&](double x) {
      const double t = std::clamp(x, x_[i], x_[i + 1]) - x_[i];
      return t * (piece.constant +
                  t * (piece.linear / 2 + t * (piece.quadratic / 3 + t * piece.cubic / 4)));
    };
    sum += area_up_to(to) - area_up_to(from);
  }
  return sum;
}

}  // namespace vmafd
