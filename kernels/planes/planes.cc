// Each rounding to float below is one that libvmaf makes.

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>

#include "absl/strings/str_join.h"
#include "base/status.h"
#include "kernels/planes/planning.h"

namespace vmafd::planes {
namespace {

using std::numbers::pi;

float Cubic(float offset) {
  const float z = std::abs(offset);
  if (z < 1) return (1.25f * z - 2.25f) * z * z + 1;
  return z < 2 ? (((z - 5) * z + 8) * z - 4) * -0.75f : 0;
}

float Lanczos(double z) {
  if (z == 0) return 1;
  return std::abs(z) < 4
             ? static_cast<float>(4 * std::sin(pi * z) * std::sin(pi * z / 4) / (pi * pi * z * z))
             : 0;
}

std::vector<Resizer::Tap> AxisTaps(int from, int to, Method method) {
  const float ratio = static_cast<float>(from) / static_cast<float>(to);
  std::vector<Resizer::Tap> taps;
  for (int i = 0; i < to; ++i) {
    const auto place = static_cast<float>((i + 0.5) * ratio - 0.5);
    const int below = static_cast<int>(std::floor(place));
    if (method == Method::kNearest) {
      taps.push_back({std::min(static_cast<int>(static_cast<float>(i) * ratio), from - 1), 1});
    } else if (method == Method::kBilinear) {
      // Measured from the reflected index, so the first outputs extrapolate when enlarging.
      const int first = Reflect(below, from);
      const float beyond = place - static_cast<float>(first);
      taps.insert(taps.end(), {{first, 1 - beyond},
                               {Reflect(static_cast<int>(std::ceil(place)), from), beyond}});
    } else {
      const bool cubic = method == Method::kBicubic;
      for (int k = cubic ? -1 : -4; k <= (cubic ? 2 : 4); ++k) {
        const float offset = static_cast<float>(k) - (place - static_cast<float>(below));
        taps.push_back({Reflect(below + k, from), cubic ? Cubic(offset) : Lanczos(offset)});
      }
    }
  }
  return taps;
}

}  // namespace

Plane InputPlane(const Format& format, Home home, int plane, int back) {
  return {home,
          static_cast<uint8_t>(back),
          format.depth,
          format.size.width >> format.shift_x(plane),
          format.size.height >> format.shift_y(plane),
          format.plane_size(plane).width,
          format.plane_offset(plane)};
}

Colours InputColours(const Format& format, Home home) {
  Colours colours = {{}, format.shift_x(1), format.shift_y(1)};
  for (int i = 0; i < 3; ++i) {
    colours.planes[i] = InputPlane(format, home, i);
    colours.planes[i].width = format.plane_size(i).width;
    colours.planes[i].height = format.plane_size(i).height;
  }
  return colours;
}

absl::Status AskForChroma(const Format& format, Needs& needs) {
  needs.reference_planes = needs.distorted_planes = Planes::kAll;
  return format.chroma == Chroma::kMono ? Invalid("it needs chroma, which a monochrome input lacks")
                                        : absl::OkStatus();
}

RgbMatrix MakeRgbMatrix(const Options& options) {
  const int choice = options.Int(kRgbMatrixOption.name);
  const auto [red, green, blue] =
      choice % 2 == 0 ? std::array{0.2126f, 0.7152f, 0.0722f} : std::array{0.299f, 0.587f, 0.114f};
  const bool limited = choice < 2;
  return {limited ? 16.0f / 255 : 0,
          limited ? 255.0f / 219 : 1,
          limited ? 255.0f / 224 : 1,
          2 * (1 - red),
          2 * blue * (1 - blue) / green,
          2 * red * (1 - red) / green,
          2 * (1 - blue)};
}

std::vector<float> SrgbCurve() {
  std::vector<float> curve(kSrgbSteps + 2, 1);
  for (int i = 0; i < kSrgbSteps; ++i) {
    const double t = static_cast<double>(i) / kSrgbSteps;
    curve[i] = static_cast<float>(t <= 0.04045 ? t / 12.92 : std::pow((t + 0.055) / 1.055, 2.4));
  }
  return curve;
}

Plane ScratchPlane(Home home, Size size, size_t& used) {
  const Plane plane = {
      home, 0, kFloat, size.width, size.height, static_cast<int>(Aligned(size.width, 16)), used};
  used += Aligned(sizeof(float) * plane.pitch * size.height);
  return plane;
}

absl::Status CheckKernelScale(const Options& options, const char* name) {
  static constexpr double kScales[] = {4. / 9,  0.5,      2. / 3,   0.711111, 0.74074, 1,
                                       1.06667, 1.111111, 7. / 6,   1.25,     4. / 3,  17. / 12,
                                       1.4746,  1.5,      1.54,     1.6,      5. / 3,  2,
                                       2.4,     3,        360. / 97};
  const double value = options.Real(name);
  if (std::ranges::any_of(kScales,
                          [value](double known) { return std::abs(value - known) < 0.001; }))
    return absl::OkStatus();
  return Invalid(name, " must be within 0.001 of one of ", absl::StrJoin(kScales, ", "), "; not ",
                 value);
}

Taps GaussianTaps(int length, double kernel_scale, int fifths) {
  const int count = std::max(
      static_cast<int>(std::ceil(static_cast<float>(length) * static_cast<float>(kernel_scale))) |
          1,
      3);
  const double deviation = static_cast<float>(fifths * count / 5.0);
  Taps taps{count / 2};
  for (int k = 0; k <= taps.radius; ++k) {
    taps.from_centre[k] = static_cast<float>(std::exp(-0.5 * k / deviation * k / deviation)) /
                          static_cast<float>(1 / (deviation * std::sqrt(2 * pi)));
  }
  const float total = taps.Apply([](int) { return 1.0f; });
  for (float& weight : taps.from_centre) weight /= total;
  return taps;
}

Size Prescaled(Size size, double factor) {
  return {static_cast<int>(std::floor(size.width * factor + 0.5)),
          static_cast<int>(std::floor(size.height * factor + 0.5))};
}

Resizer MakeResizer(Size from, Size to, Method method, Needs& needs) {
  if (from == to) return {};
  const std::vector<Resizer::Tap> columns = AxisTaps(from.width, to.width, method);
  return {static_cast<int>(columns.size()) / to.width, method == Method::kLanczos,
          needs.AddConstants<Resizer::Tap>(columns),
          needs.AddConstants<Resizer::Tap>(AxisTaps(from.height, to.height, method))};
}

double Psnr(int depth, int64_t samples, double errors) {
  const double peak = std::ldexp((1 << depth) - 1, 8 - depth);
  return std::min(10 * std::log10(peak * peak * samples / std::max(errors, 1e-10)),
                  6.0 * depth + 12);
}

float AddRows(std::span<const float> totals) {
  return std::accumulate(totals.begin(), totals.end(), 0.0f);
}

}  // namespace vmafd::planes
