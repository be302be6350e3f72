// ColorVideoVDP's displays, and the options that say what samples mean on one.
#pragma once

#include <array>

#include "absl/status/statusor.h"
#include "kernels/common/metric.h"
#include "kernels/light/light.h"

namespace vmafd::light {

inline constexpr std::array<const char*, 9> kDisplayNames = {
    "standard_4k", "standard_fhd", "standard_hdr_pq",  "standard_hdr_hlg", "standard_phone",
    "sdr_fhd_24",  "sdr_4k_30",    "lg_oled_2017_sdr", "iphone_14_pro_hdr"};

// The numbers are code points of ITU-T H.273.
inline constexpr OptionSpec kDisplayOption = {
    .name = "display", .suffix = nullptr, .type = OptionSpec::kChoice, .choices = kDisplayNames};
inline constexpr OptionSpec kFullRangeOption = {"full_range", nullptr, OptionSpec::kBool};
inline constexpr OptionSpec kMatrixOption = {"matrix", nullptr, OptionSpec::kInt, 2, 0, 255};
inline constexpr OptionSpec kPrimariesOption = {"primaries", nullptr, OptionSpec::kInt, 2, 0, 255};
inline constexpr OptionSpec kTransferOption = {"transfer", nullptr, OptionSpec::kInt, 2, 0, 255};

using Matrix = std::array<std::array<double, 3>, 3>;

struct Viewing {
  Model model;
  // From the model's light to CIE X, Y and Z.
  Matrix to_xyz;
  double pixels_per_degree;
};

// Has every plane sent, and adds the curve to the constants. Fails for an unknown code point.
absl::StatusOr<Viewing> PlanViewing(const Format& format, const Options& options, Needs& needs);

}  // namespace vmafd::light
