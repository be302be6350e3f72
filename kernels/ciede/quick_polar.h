// The way from two pixels to their lightness, chroma and hue, in pairs of floats. The GPU tries
// this first. It rounds to a float wherever ciede-inl.h does, and so has the same bits whenever
// each of those roundings is sure.
#pragma once

#include <array>
#include <bit>
#include <cmath>
#include <cstdint>
#include <numbers>

#include "kernels/common/float_pair.h"

namespace vmafd::ciede::quick {

// Leaves under one pixel in 300 unsure. quick_polar_test.cc shows that an eighth of it would do.
inline constexpr float kTolerance = 0x1p-38f;

// The arctangents from 0 to 1, which are the metric's constants.
inline constexpr int kAngleSteps = 256;
using AngleTable = std::array<FloatPair, kAngleSteps + 1>;

inline AngleTable MakeAngleTable() {
  AngleTable table;
  for (int i = 0; i <= kAngleSteps; ++i) table[i] = FloatPair::Of(std::atan2(i, kAngleSteps));
  return table;
}

struct Lab {
  float l;
  float a;
  float b;
};

struct Polar {
  float lightness;
  float chroma;
  float hue;
};

// t^(-1/kN) within 2^-22, for kN of 2, 3 or 5. The bits of a float give a guess within 4%.
template <int kN>
VMAFD_HOST_DEVICE float InverseRoot(float t) {
  constexpr auto kSeed = static_cast<uint32_t>((1 + 1.0 / kN) * 126.955 * 0x1p23);
  float root = std::bit_cast<float>(kSeed - std::bit_cast<uint32_t>(t) / kN);
  const auto miss = [&] {
    const float square = root * root;
    return fmaf(-t * root, kN == 2 ? root : (kN == 3 ? square : square * square), 1);
  };
  // Three terms of the series of (1 - e)^(-1/kN), and then Newton's step.
  constexpr float kFirst = 1.0f / kN;
  constexpr float kSecond = kFirst * (kFirst + 1) / 2;
  constexpr float kThird = kSecond * (kFirst + 2) / 3;
  const float e = miss();
  root = fmaf(root * e, fmaf(fmaf(kThird, e, kSecond), e, kFirst), root);
  return fmaf(root * kFirst, miss(), root);
}

VMAFD_HOST_DEVICE float ShortOfOne(FloatPair a) { return 1 - a.high - a.low; }

// 1.055^2.4. Linear leaves that factor in, and ToLab's matrix takes it out.
inline constexpr double kCurveScale = 1.1371189658248801;

VMAFD_HOST_DEVICE FloatPair Linear(FloatPair value, SureRounding& rounding) {
  constexpr float kKnee = 10.0f / 255;
  constexpr FloatPair kLift = FloatPair::Of(0.055);
  constexpr FloatPair kSlope = FloatPair::Of(kCurveScale / 12.92);
  value = Tidied(value);
  // The curve's two parts do not quite meet.
  rounding.Require(fabsf(value.high - kKnee) > 1e-7f);
  const FloatPair t = OrderedSum(value, kLift);
  const float root = InverseRoot<5>(t.high);
  const FloatPair square = ExactProduct(root, root);
  const FloatPair four_fifths = t * root;
  const FloatPair curve = Nudged(four_fifths * four_fifths * four_fifths,
                                 0.6f * ShortOfOne(square * square * four_fifths));
  return value.high > kKnee ? curve : value * kSlope;
}

// The two parts meet with the same slope, so it does not matter which a value near the knee takes.
VMAFD_HOST_DEVICE float Lightness(FloatPair t, SureRounding& rounding) {
  constexpr FloatPair kSlope = FloatPair::Of(24389.0 / 27 / 116);
  constexpr FloatPair kBlack = FloatPair::Of(16.0 / 116);
  const float root = InverseRoot<3>(t.nearest());
  const FloatPair third = t * ExactProduct(root, root);
  const FloatPair curve = Nudged(third, 2.0f / 3 * ShortOfOne(third * root));
  const FloatPair value = t.nearest() > 216.0f / 24389 ? curve : t * kSlope + kBlack;
  // The line may cancel to almost nothing, while its error stays.
  return rounding(value, Max(fabsf(value.high), 0.25f));
}

// factor * (x - y), rounded once. A sure lightness is beyond 2^-15 in size, so the difference's low
// part has so few bits that its product is exact.
VMAFD_HOST_DEVICE float Opposed(float factor, float x, float y) {
  const FloatPair difference = ExactSum(x, -y);
  return fmaf(factor, difference.high, factor * difference.low);
}

template <int kRow>
VMAFD_HOST_DEVICE FloatPair Mixture(FloatPair r, FloatPair g, FloatPair b) {
  constexpr double kMatrix[3][3] = {{0.4124564390896921, 0.357576077643909, 0.18043748326639894},
                                    {0.21267285140562248, 0.715152155287818, 0.07217499330655958},
                                    {0.019333895582329317, 0.119192025881303, 0.9503040785363677}};
  constexpr double kWhite[3] = {0.95047, 1, 1.08883};
  constexpr double kScale = 1 / (kWhite[kRow] * kCurveScale);
  constexpr FloatPair kOfRed = FloatPair::Of(kMatrix[kRow][0] * kScale);
  constexpr FloatPair kOfGreen = FloatPair::Of(kMatrix[kRow][1] * kScale);
  constexpr FloatPair kOfBlue = FloatPair::Of(kMatrix[kRow][2] * kScale);
  return r * kOfRed + g * kOfGreen + b * kOfBlue;
}

// The samples are on the scale of 8 bits.
VMAFD_HOST_DEVICE Lab ToLab(float luma, float cb, float cr, SureRounding& rounding) {
  constexpr FloatPair kLuma = FloatPair::Of(1.0 / 219);
  constexpr FloatPair kRedOfCr = FloatPair::Of(1.28033 / 224);
  constexpr FloatPair kGreenOfCb = FloatPair::Of(-0.21482 / 224);
  constexpr FloatPair kGreenOfCr = FloatPair::Of(-0.38059 / 224);
  constexpr FloatPair kBlueOfCb = FloatPair::Of(2.12798 / 224);
  const FloatPair y = kLuma * (luma - 16);
  const float u = cb - 128;
  const float v = cr - 128;
  const FloatPair r = Linear(y + kRedOfCr * v, rounding);
  const FloatPair g = Linear(y + kGreenOfCb * u + kGreenOfCr * v, rounding);
  const FloatPair b = Linear(y + kBlueOfCb * u, rounding);
  const float fx = Lightness(Mixture<0>(r, g, b), rounding);
  const float fy = Lightness(Mixture<1>(r, g, b), rounding);
  const float fz = Lightness(Mixture<2>(r, g, b), rounding);
  return {fmaf(116, fy, -16), Opposed(500, fx, fy), Opposed(200, fy, fz)};
}

// dividend / sqrt(square).
VMAFD_HOST_DEVICE FloatPair OverRoot(FloatPair dividend, FloatPair square) {
  const float root = InverseRoot<2>(Max(square.high, 1e-35f));
  return Nudged(dividend * root, 0.5f * ShortOfOne(square * root * root));
}

VMAFD_HOST_DEVICE float Length(float a, float b, SureRounding& rounding) {
  const FloatPair square = ExactProduct(a, a) + ExactProduct(b, b);
  return rounding(OverRoot(square, square));
}

// What both colours' a are multiplied by, given their mean chroma.
VMAFD_HOST_DEVICE FloatPair Stretch(float chroma) {
  constexpr FloatPair k25To7 = FloatPair::Of(6103515625 * 0x1p-35);
  // The seventh power stays in a float's range. Below that chroma it counts for less than 2^-44.
  const float c = Max(chroma / 32, 0x1p-13f);
  const FloatPair square = ExactProduct(c, c);
  const FloatPair seventh = Tidied(square * square * (square * c));
  const FloatPair share = OverRoot(seventh, seventh * (seventh + k25To7));
  return OrderedSum({1.5f, 0}, {-0.5f * share.high, -0.5f * share.low});
}

// Turns (x, y) back by the table's nearest angle, which leaves a tangent below 2^-9.
VMAFD_HOST_DEVICE float Angle(float x, float y, const FloatPair* angles, SureRounding& rounding) {
  constexpr FloatPair kHalfTurn = FloatPair::Of(std::numbers::pi);
  const float low = Min(fabsf(x), fabsf(y));
  const float high = Max(Max(fabsf(x), fabsf(y)), 1e-30f);
  // Just short of rounding, so that the numerator is no greater than `low`, and thus exact.
  const int step = Clamp(static_cast<int>(low / high * kAngleSteps + 0.499f), 0, kAngleSteps);
  const float tangent = static_cast<float>(step) / kAngleSteps;
  const float numerator = fmaf(-tangent, high, low);
  const FloatPair denominator = OrderedSum({high, 0}, ExactProduct(tangent, low));
  const float inverse = 1 / denominator.high;
  FloatPair rest = {numerator * inverse};
  rest.low =
      fmaf(-rest.high, denominator.low, fmaf(-rest.high, denominator.high, numerator)) * inverse;
  const float z = rest.nearest();
  rest.low = fmaf(z * z * z, fmaf(z * z, 0.2f, -1.0f / 3), rest.low);
  const FloatPair octant = OrderedSum(angles[step], rest);

  const bool is_steep = fabsf(y) > fabsf(x);
  const float half_turns = is_steep ? 0.5f : (x < 0 ? 1.0f : 0.0f);
  const float upper = rounding(OrderedSum({kHalfTurn.high * half_turns, kHalfTurn.low * half_turns},
                                          is_steep != (x < 0) ? -octant : octant));
  const float lower = rounding(OrderedSum({2 * kHalfTurn.high, 2 * kHalfTurn.low}, {-upper, 0}));
  return y < 0 ? lower : upper;
}

VMAFD_HOST_DEVICE void ToPolars(const Lab (&colours)[2], const FloatPair* angles,
                                SureRounding& rounding, Polar (&polars)[2]) {
  const FloatPair stretch = Stretch((Length(colours[0].a, colours[0].b, rounding) +
                                     Length(colours[1].a, colours[1].b, rounding)) *
                                    0.5f);
  const auto polar = [&](const Lab& colour) -> Polar {
    const float a = rounding(stretch * colour.a);
    return {colour.l, Length(a, colour.b, rounding), Angle(a, colour.b, angles, rounding)};
  };
  polars[0] = polar(colours[0]);
  polars[1] = polar(colours[1]);
}

}  // namespace vmafd::ciede::quick
