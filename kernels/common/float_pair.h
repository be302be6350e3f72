// Numbers of about 45 bits as two floats, for GPUs whose doubles are slow. They stand in for
// doubles on the way to a float, and SureRounding says whether that float is the doubles' own.
#pragma once

#include <cmath>

#include "kernels/common/arithmetic.h"

namespace vmafd {

// The sum of the two. `low` is at most a few units in the last place of what `high` was made from.
struct FloatPair {
  float high;
  float low;

  static VMAFD_HOST_DEVICE constexpr FloatPair Of(double value) {
    const auto high = static_cast<float>(value);
    return {high, static_cast<float>(value - high)};
  }

  VMAFD_HOST_DEVICE float nearest() const { return high + low; }
};

// Knuth's.
VMAFD_HOST_DEVICE FloatPair ExactSum(float a, float b) {
  const float sum = a + b;
  const float of_b = sum - a;
  return {sum, (a - (sum - of_b)) + (b - of_b)};
}

VMAFD_HOST_DEVICE FloatPair ExactProduct(float a, float b) {
  const float product = a * b;
  return {product, fmaf(a, b, -product)};
}

VMAFD_HOST_DEVICE FloatPair operator-(FloatPair a) { return {-a.high, -a.low}; }

VMAFD_HOST_DEVICE FloatPair operator+(FloatPair a, FloatPair b) {
  const FloatPair sum = ExactSum(a.high, b.high);
  return {sum.high, sum.low + (a.low + b.low)};
}

// Dekker's shorter sum, for a `greater` that is 0 or has at least the exponent of `lesser`.
VMAFD_HOST_DEVICE FloatPair OrderedSum(FloatPair greater, FloatPair lesser) {
  const float sum = greater.high + lesser.high;
  return {sum, (lesser.high - (sum - greater.high)) + (greater.low + lesser.low)};
}

VMAFD_HOST_DEVICE FloatPair operator*(FloatPair a, float b) {
  const FloatPair product = ExactProduct(a.high, b);
  return {product.high, fmaf(a.low, b, product.low)};
}

VMAFD_HOST_DEVICE FloatPair operator*(FloatPair a, FloatPair b) {
  const FloatPair product = a * b.high;
  return {product.high, fmaf(a.high, b.low, product.low)};
}

// Moves into `high` what a cancellation has left in `low`.
VMAFD_HOST_DEVICE FloatPair Tidied(FloatPair a) {
  const float high = a.nearest();
  return {high, a.low - (high - a.high)};
}

// a * (1 + share), for a share of a few units in a float's last place.
VMAFD_HOST_DEVICE FloatPair Nudged(FloatPair a, float share) {
  return {a.high, fmaf(a.high, share, a.low)};
}

// Rounds pairs to floats, and notes if any lay so near the middle of two that its error could have
// changed the result.
class SureRounding {
 public:
  // A value's error is less than its scale times `tolerance`.
  VMAFD_HOST_DEVICE explicit SureRounding(float tolerance) : tolerance_(tolerance) {}

  VMAFD_HOST_DEVICE float operator()(FloatPair value, float scale) {
    const float above = value.high + fmaf(scale, tolerance_, value.low);
    Require(above == value.high + fmaf(scale, -tolerance_, value.low));
    return above;
  }
  VMAFD_HOST_DEVICE float operator()(FloatPair value) { return (*this)(value, value.high); }

  VMAFD_HOST_DEVICE void Require(bool condition) { sure_ &= condition; }
  VMAFD_HOST_DEVICE bool sure() const { return sure_; }

 private:
  float tolerance_;
  bool sure_ = true;
};

}  // namespace vmafd
