// ColorVideoVDP's model of the eye: what is worked out once for a session.
#pragma once

#include <array>
#include <span>
#include <vector>

#include "kernels/cvvdp/cvvdp_kernels.h"
#include "kernels/light/display.h"

namespace vmafd::cvvdp {

// What a channel's difference counts for, and what it counts for besides in the base band.
inline constexpr std::array<double, kChannels> kChannelWeights = {1, 1, 1, kTransientWeight};
inline constexpr std::array<double, kChannels> kBaseWeights = {
    0.0036334486212581396, 1.6627724170684814, 4.11874532699585, 25.25969886779785};
// A single picture has no transient channel, and its differences count this much.
inline constexpr double kStillWeight = 0.577918291091919;

// From a display's light to brightness, red against green, and violet against yellow.
light::Matrix ToOpponent(const light::Matrix& to_xyz);

// kChannels weights for each of the frames that are filtered, from the newest back.
std::vector<float> TemporalTaps(double frame_rate);

// In cycles a degree, of each band and then of the base band.
std::vector<double> BandFrequencies(Size size, double pixels_per_degree);

// For each of those and each channel, the binary logarithm of the sensitivity at kRowLength
// luminances. `table` is Target::sensitivities.
std::vector<float> SensitivityRows(std::span<const double> table,
                                   std::span<const double> frequencies);
double SensitivityAt(const float* row, double luminance);

Masking MakeMasking();

}  // namespace vmafd::cvvdp
