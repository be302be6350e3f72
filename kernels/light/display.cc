#include "kernels/light/display.h"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <vector>

#include "base/status.h"

namespace vmafd::light {
namespace {

using std::numbers::pi;

constexpr int kSrgb = 13;
constexpr int kPq = 16;
constexpr int kHlg = 18;

struct Display {
  Size pixels;
  double diagonal_inches;
  double distance_metres;
  // In candela a square metre.
  double peak;
  double black;
  double room_lux;
  int transfer;
  int primaries;
};

// In the order of kDisplayNames.
constexpr Display kDisplays[kDisplayNames.size()] = {
    {{3840, 2160}, 30, 0.7472, 200, 0.2, 250, kSrgb, 1},
    {{1920, 1080}, 24, 0.6, 200, 0.2, 250, kSrgb, 1},
    {{3840, 2160}, 30, 0.7472, 1500, 0.0015, 10, kPq, 9},
    {{3840, 2160}, 30, 0.7472, 1500, 0.0015, 10, kHlg, 9},
    {{2400, 1080}, 6, 0.4, 500, 0.05, 250, kSrgb, 1},
    {{1920, 1080}, 24, 0.6, 100, 0.1, 250, kSrgb, 1},
    {{3840, 2160}, 30, 0.6, 100, 0.1, 250, kSrgb, 1},
    {{3840, 2160}, 64.5, 2.5654, 272, 0.014, 100, kSrgb, 1},
    {{2532, 1170}, 6.1, 0.508, 1590, 0.0004, 10, kHlg, 9}};

// Red of Cr, green of Cb and of Cr, and blue of Cb.
absl::StatusOr<std::array<float, 4>> ChromaWeights(int matrix) {
  if (matrix == 1 || matrix == 2) return std::array{1.5748f, 0.1873f, 0.4681f, 1.8556f};
  if (matrix == 5 || matrix == 6) return std::array{1.402f, 0.344136f, 0.714136f, 1.772f};
  if (matrix == 9) return std::array{1.4746f, 0.16455f, 0.57135f, 1.8814f};
  return Invalid("option matrix must be 1 (BT.709), 5 or 6 (BT.601), 9 (BT.2020) or 2, not ",
                 matrix);
}

absl::StatusOr<Matrix> ToXyz(int primaries) {
  if (primaries == 1) {
    return Matrix{{{0.4124564, 0.3575761, 0.1804375},
                   {0.2126729, 0.7151522, 0.0721750},
                   {0.0193339, 0.1191920, 0.9503041}}};
  }
  if (primaries == 9)
    return Matrix{{{0.6370, 0.1446, 0.1689}, {0.2627, 0.6780, 0.0593}, {0, 0.0281, 1.0610}}};
  if (primaries == 12)
    return Matrix{{{0.4866, 0.2657, 0.1982}, {0.2290, 0.6917, 0.0793}, {0, 0.0451, 1.0437}}};
  return Invalid("option primaries must be 1 (BT.709), 9 (BT.2020), 12 (P3) or 2, not ", primaries);
}

// NaN for an unknown transfer.
double Curve(int transfer, double t) {
  switch (transfer) {
    case 1:
    case 6:
    case 14:
    case 15:
      return std::pow(t, 2.4);
    case 4:
      return std::pow(t, 2.2);
    case 5:
      return std::pow(t, 2.8);
    case kSrgb:
      return t <= 0.04045 ? t / 12.92 : std::pow((t + 0.055) / 1.055, 2.4);
    case kPq: {
      const double s = std::pow(t, 32.0 / 2523);
      return 10000 * std::pow(std::max(s - 107.0 / 128, 0.0) / (2413.0 / 128 - 2392.0 / 128 * s),
                              8192.0 / 1305);
    }
    case kHlg: {
      constexpr double kA = 0.17883277;
      return t <= 0.5 ? t * t / 3 : (std::exp((t - 0.5) / kA + std::log(4 * kA)) + 1 - 4 * kA) / 12;
    }
    default:
      return NAN;
  }
}

double SystemGamma(const Display& display) {
  if (display.peak <= 1000) return 1.2;
  return 1.2 + 0.42 * std::log10(display.peak / 1000) - 0.07623 * std::log10(display.room_lux / 5);
}

double PixelsPerDegree(const Display& display) {
  const double metres_a_pixel =
      0.0254 * display.diagonal_inches / std::hypot(display.pixels.width, display.pixels.height);
  return pi / (360 * std::atan(metres_a_pixel / (2 * display.distance_metres)));
}

// Of values from `first` to `first + span` in the codes of a depth.
Range RangeOf(double first, double span) {
  return {static_cast<float>(1 / span), static_cast<float>(first / span)};
}

}  // namespace

absl::StatusOr<Viewing> PlanViewing(const Format& format, const Options& options, Needs& needs) {
  const Display& display = kDisplays[options.Int("display")];
  const auto or_displays = [&](const char* name, int own) {
    return options.Int(name) == Colour::kUnspecified ? own : options.Int(name);
  };
  const int transfer = or_displays("transfer", display.transfer);
  if (std::isnan(Curve(transfer, 0))) {
    return Invalid(
        "option transfer must be 13 (sRGB), 1, 6, 14 or 15 (a power of 2.4), 4 (2.2), 5 "
        "(2.8), 16 (PQ), 18 (HLG) or 2, not ",
        transfer);
  }
  VMAFD_ASSIGN_OR_RETURN(const auto weights, ChromaWeights(options.Int("matrix")));
  VMAFD_ASSIGN_OR_RETURN(const Matrix to_xyz, ToXyz(or_displays("primaries", display.primaries)));
  std::vector<float> curve(kCurveSteps + 2);
  for (int i = 0; i < std::ssize(curve); ++i)
    curve[i] = static_cast<float>(Curve(transfer, std::min(1.0 * i / kCurveSteps, 1.0)));

  const bool is_full = options.Bool("full_range");
  const double unit = 1 << (format.depth - 8);
  const double top = (1 << format.depth) - 1;
  needs.reference_planes = needs.distorted_planes = Planes::kAll;
  const Model model = {
      .depth = format.depth,
      .size = format.size,
      .chroma_size = format.chroma == Chroma::kMono ? Size() : format.plane_size(1),
      .shift_x = format.shift_x(1),
      .shift_y = format.shift_y(1),
      .luma = is_full ? RangeOf(0, top) : RangeOf(16 * unit, 219 * unit),
      .chroma = RangeOf(128 * unit, is_full ? top : 224 * unit),
      .red_of_cr = weights[0],
      .green_of_cb = weights[1],
      .green_of_cr = weights[2],
      .blue_of_cb = weights[3],
      .curve_offset = needs.AddConstants<float>(curve),
      .scale = transfer == kPq ? Scale::kAbsolute
                               : (transfer == kHlg ? Scale::kScene : Scale::kShareOfPeak),
      .peak = static_cast<float>(display.peak),
      .span = static_cast<float>(display.peak - display.black),
      // The screen reflects 0.5% of the room's light.
      .floor = static_cast<float>(display.black + 0.005 * display.room_lux / pi),
      .scene_exponent = static_cast<float>(SystemGamma(display) - 1)};
  return Viewing{model, to_xyz, PixelsPerDegree(display)};
}

}  // namespace vmafd::light
