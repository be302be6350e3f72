// Sets up what planes.h describes.
#pragma once

#include <array>
#include <span>
#include <vector>

#include "absl/status/status.h"
#include "kernels/common/metric.h"
#include "kernels/planes/planes.h"

namespace vmafd::planes {

// A plane of an input. Like libvmaf, it leaves out the last column or row of chroma where a side is
// odd.
Plane InputPlane(const Format& format, Home home, int plane, int back = 0);

Colours InputColours(const Format& format, Home home);

// Has every plane of both inputs sent. Fails if they are monochrome.
absl::Status AskForChroma(const Format& format, Needs& needs);

// BT.709 and BT.601 with limited range, then with full range.
inline constexpr OptionSpec kRgbMatrixOption = {"yuv_matrix", nullptr, OptionSpec::kInt, 0, 0, 3};
RgbMatrix MakeRgbMatrix(const Options& options);
std::vector<float> SrgbCurve();

// A plane of floats at `used`, which grows by its size. Its rows have room for a whole last vector.
Plane ScratchPlane(Home home, Size size, size_t& used);

// A ScratchPlane for one level of a pyramid. Picture 0 is the reference, whose planes all
// renditions share. Picture 1 is the rendition, which has planes in each pair.
inline Plane PyramidPlane(int picture, Size size, Extent& used) {
  return picture == 0 ? ScratchPlane(Home::kReferenceScratch, size, used.reference)
                      : ScratchPlane(Home::kPairScratch, size, used.pair);
}

// Fails unless the value of that option is one of those that libvmaf knows.
absl::Status CheckKernelScale(const Options& options, const char* name);

// A Gaussian of the least odd length from `length` times the kernel scale on, whose deviation is
// `fifths` fifths of that length.
Taps GaussianTaps(int length, double kernel_scale, int fifths);

enum class Method : uint8_t { kNearest, kBilinear, kBicubic, kLanczos };
inline constexpr std::array<const char*, 4> kMethodNames = {"nearest", "bilinear", "bicubic",
                                                            "lanczos4"};

Size Prescaled(Size size, double factor);
Resizer MakeResizer(Size from, Size to, Method method, Needs& needs);

// With libvmaf's cap, of that many samples' squared errors on the scale of 8 bits.
double Psnr(int depth, int64_t samples, double errors);

// Adds the totals of rows from the top down, as libvmaf does.
float AddRows(std::span<const float> totals);

}  // namespace vmafd::planes
