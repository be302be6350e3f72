// The GPU's pairs of floats against libvmaf's doubles. Every operation in them is correctly
// rounded, so the host computes what the GPU does.

#include "kernels/ciede/quick_polar.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>
#include <random>

#include "gtest/gtest.h"

namespace vmafd::ciede::quick {
namespace {

// What holds at this shows how much kTolerance has to spare.
constexpr float kStrictTolerance = kTolerance / 8;

using Pixel = std::array<float, 3>;

Lab LabInDoubles(const Pixel& pixel) {
  const auto linear = [](double value) {
    return value > 10.0 / 255 ? std::pow((value + 0.055) / 1.055, 2.4) : value / 12.92;
  };
  const double y = (pixel[0] - 16.0) / 219;
  const double u = (pixel[1] - 128.0) / 224;
  const double v = (pixel[2] - 128.0) / 224;
  const double r = linear(y + 1.28033 * v);
  const double g = linear(y - 0.21482 * u - 0.38059 * v);
  const double b = linear(y + 2.12798 * u);
  const auto lightness = [&](double of_r, double of_g, double of_b, double white) -> double {
    const double t = (r * of_r + g * of_g + b * of_b) / white;
    return static_cast<float>(t > 216.0 / 24389 ? std::cbrt(t) : (24389.0 / 27 * t + 16) / 116);
  };
  const double fx = lightness(0.4124564390896921, 0.357576077643909, 0.18043748326639894, 0.95047);
  const double fy = lightness(0.21267285140562248, 0.715152155287818, 0.07217499330655958, 1);
  const double fz = lightness(0.019333895582329317, 0.119192025881303, 0.9503040785363677, 1.08883);
  return {static_cast<float>(116 * fy - 16), static_cast<float>(500 * (fx - fy)),
          static_cast<float>(200 * (fy - fz))};
}

Polar PolarInDoubles(const Lab& own, const Lab& other) {
  const auto length = [](double a, double b) { return static_cast<float>(std::hypot(a, b)); };
  const double seventh = std::pow(double{(length(own.a, own.b) + length(other.a, other.b)) / 2}, 7);
  const auto a = static_cast<float>(
      own.a + own.a / 2.0 * (1 - std::sqrt(seventh / (seventh + std::pow(25.0, 7)))));
  const auto hue = static_cast<float>(std::atan2(double{own.b}, double{a}));
  return {own.l, length(a, own.b), hue < 0 ? static_cast<float>(hue + 2 * std::numbers::pi) : hue};
}

bool operator==(const Polar& a, const Polar& b) {
  return a.lightness == b.lightness && a.chroma == b.chroma && a.hue == b.hue;
}

// Returns whether the pairs of floats were sure.
bool ComesOutAlike(const Pixel& first, const Pixel& second, float tolerance) {
  static const AngleTable angles = MakeAngleTable();
  SureRounding rounding(tolerance);
  Polar polars[2];
  ToPolars({ToLab(first[0], first[1], first[2], rounding),
            ToLab(second[0], second[1], second[2], rounding)},
           angles.data(), rounding, polars);
  if (!rounding.sure()) return false;
  const Lab exact[] = {LabInDoubles(first), LabInDoubles(second)};
  if (!(polars[0] == PolarInDoubles(exact[0], exact[1]) &&
        polars[1] == PolarInDoubles(exact[1], exact[0])))
    ADD_FAILURE() << testing::PrintToString(std::array{first, second});
  return true;
}

TEST(QuickPolarTest, EveryColourOf8BitsIsExactOrUnsure) {
  const auto pixel = [](int code) {
    return Pixel{static_cast<float>(code >> 16), static_cast<float>(code >> 8 & 255),
                 static_cast<float>(code & 255)};
  };
  for (int code = 0; code < 1 << 24 && !HasFailure(); code += 2)
    ComesOutAlike(pixel(code), pixel(code + 1), kStrictTolerance);
}

TEST(QuickPolarTest, DeepColoursAreExactOrUnsure) {
  std::mt19937 random(1);  // NOLINT(bugprone-random-generator-seed): runs are to repeat.
  const auto sample = [&](float centre, float reach) {
    const float step = std::round(static_cast<float>(random() % 65536) * reach / 128 - reach * 256);
    return std::clamp(centre + step / 256, 0.0f, 65535.0f / 256);
  };
  for (int i = 0; i < 2'000'000 && !HasFailure(); ++i) {
    // From greys to the edges of the range, and from near neighbours to strangers.
    const float colourful = std::ldexp(128.0f, -(i % 16));
    const float apart = std::ldexp(256.0f, -(i % 15));
    const Pixel first = {sample(128, 128), sample(128, colourful), sample(128, colourful)};
    ComesOutAlike(first,
                  {sample(first[0], apart), sample(first[1], apart), sample(first[2], apart)},
                  kStrictTolerance);
  }
}

TEST(QuickPolarTest, FewPixelsOfVideoAreUnsure) {
  std::mt19937 random(2);  // NOLINT(bugprone-random-generator-seed): runs are to repeat.
  const auto near = [&](float centre, int reach) {
    return centre + static_cast<float>(random() % (2 * reach + 1)) - static_cast<float>(reach);
  };
  constexpr int kPixels = 200'000;
  for (const int colourful : {0, 2, 30}) {
    int unsure = 0;
    for (int i = 0; i < kPixels; ++i) {
      const Pixel first = {near(125, 109), near(128, colourful), near(128, colourful)};
      const int apart = std::min(colourful, 2);
      unsure += !ComesOutAlike(
          first, {near(first[0], 4), near(first[1], apart), near(first[2], apart)}, kTolerance);
    }
    EXPECT_LT(unsure, kPixels / 300) << colourful;
  }
}

}  // namespace
}  // namespace vmafd::ciede::quick
