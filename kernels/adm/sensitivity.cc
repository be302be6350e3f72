// Each rounding to float below is one that libvmaf makes.

#include "kernels/adm/sensitivity.h"

#include <cmath>
#include <numbers>

#include "base/status.h"

namespace vmafd::adm {
namespace {

// The default geometry, 3 heights from 1080 rows, is the coarsest whose weights fit the integers.
constexpr double kLeastResolution = 3240;

float Single(double x) { return static_cast<float>(x); }

float Watson(float pixels_per_degree, int scale, bool diagonal) {
  constexpr float kAmplitudes[2][kScales] = {{0.67234f, 0.41317f, 0.22727f, 0.11792f},
                                             {0.72709f, 0.49428f, 0.28688f, 0.15214f}};
  const double orientation = diagonal ? 0.534f : 1.0f;
  const float tau =
      Single(std::log10(std::ldexp(0.401f * orientation, scale + 1) / pixels_per_degree));
  const double exponent = 0.466f * tau * tau;
  return 1 / Single(2.0 * 0.495f * std::pow(10.0, exponent) / kAmplitudes[diagonal][scale]);
}

float Barten(float frequency, double factor) {
  const float alpha = Single(1 + std::pow(double{0.382407725f * frequency}, double{2.9807415f}));
  const double ratio = frequency / 7;
  const float beta = Single(1 / std::pow(1 - std::exp(-ratio * ratio), double{1.147156f}));
  const float sigma = Single(7.25679541f / std::pow(double{alpha * beta}, 0.5));
  constexpr float kOptics[4][2] = {{0.424838596301290f, 0.028f},
                                   {0.572435103936480f, 0.37f},
                                   {0.000167576239164937f, 37},
                                   {0.00255872352306433f, 360}};
  float transfer = 0;
  for (const auto& [share, decay] : kOptics) {
    transfer = Single(transfer + share * std::exp(-double{decay * frequency}));
  }
  return Single(sigma * transfer * 30.1219521f * factor);
}

float Mannos(float frequency, bool diagonal) {
  const double seen = diagonal ? Single(frequency / 0.7) : frequency;
  return Single((0.31 + 0.69 * seen) * std::exp(-0.29 * seen));
}

absl::StatusOr<Weights> Blended(const Viewing& viewing) {
  struct Row {
    int display_height;
    double distance;
    // Modes 2 and 3; horizontal and vertical, then diagonal.
    double weights[2][2][kScales];
  };
  static constexpr Row kRows[] = {
      {1080,
       3,
       {{{0.01183, 0.025026, 0.04295, 0.058621}, {0.004302, 0.011778, 0.023918, 0.035901}},
        {{0.011249, 0.022606, 0.035930, 0.045673}, {0.004097, 0.010921, 0.021430, 0.031313}}}},
      {1080,
       5,
       {{{0.004212, 0.014809, 0.029642, 0.047464}, {0.000984, 0.005852, 0.0146, 0.027574}},
        {{0.004052, 0.013939, 0.026298, 0.038833}, {0.000927, 0.005544, 0.013415, 0.024515}}}},
      {2160,
       3,
       {{{0.00226, 0.01183, 0.025026, 0.04295}, {0.000479, 0.004302, 0.011778, 0.023918}},
        {{0.002166, 0.011249, 0.022606, 0.035930}, {0.000447, 0.004097, 0.010921, 0.021430}}}},
      {2160,
       5,
       {{{0.000092, 0.004212, 0.014809, 0.029642}, {0.000050, 0.000984, 0.005852, 0.0146}},
        {{0.000077, 0.004052, 0.013939, 0.026298}, {0.000045, 0.000927, 0.005544, 0.013415}}}},
      {720,
       5,
       {{{0.010144, 0.022561, 0.040309, 0.05672}, {0.003463, 0.010282, 0.021839, 0.034641}},
        {{0.009689, 0.020577, 0.034162, 0.044523}, {0.003302, 0.009579, 0.019661, 0.030318}}}},
  };
  const bool like_default = viewing.display_height == 2160 && viewing.distance == 1.5;
  for (const Row& row : kRows) {
    if (like_default ||
        (row.display_height == viewing.display_height && row.distance == viewing.distance)) {
      const auto& table = row.weights[viewing.mode - 2];
      Weights weights;
      for (int s = 0; s < kScales; ++s) weights[s] = {Single(table[0][s]), Single(table[1][s])};
      return weights;
    }
  }
  return Invalid("adm_csf_mode ", viewing.mode,
                 " needs adm_ref_display_height and adm_norm_view_dist to be 720 and 5, "
                 "1080 and 3 or 5, or 2160 and 1.5, 3 or 5");
}

}  // namespace

Viewing ViewingOf(const Options& options) {
  return {options.Int("adm_csf_mode"),
          options.Real("adm_norm_view_dist"),
          options.Int("adm_ref_display_height"),
          {options.Real("adm_csf_scale"), options.Real("adm_csf_diag_scale")}};
}

absl::StatusOr<Weights> SensitivityWeights(const Viewing& viewing) {
  const double resolution = viewing.distance * viewing.display_height;
  if (resolution < kLeastResolution) {
    return Invalid("adm_norm_view_dist times adm_ref_display_height must be at least ",
                   kLeastResolution, ", not ", resolution);
  }
  if (viewing.mode >= 2) return Blended(viewing);
  return FloatWeights(viewing);
}

Weights FloatWeights(const Viewing& viewing) {
  const float pixels_per_degree =
      Single(viewing.distance * viewing.display_height * std::numbers::pi / 180);
  Weights weights;
  for (int scale = 0; scale < kScales; ++scale) {
    const float frequency = std::ldexp(pixels_per_degree, -scale - 1);
    for (const bool diagonal : {false, true}) {
      weights[scale][diagonal] = viewing.mode == 1   ? Barten(frequency, viewing.factors[diagonal])
                                 : viewing.mode == 2 ? Mannos(frequency, diagonal)
                                                     : Watson(pixels_per_degree, scale, diagonal);
    }
  }
  return weights;
}

absl::StatusOr<Variant> MakeVariant(const Viewing& viewing, const Weights& weights,
                                    double gain_limit) {
  Variant variant{GainLimit::Of(gain_limit), {}};
  for (int scale = 0; scale < kScales; ++scale) {
    for (const bool diagonal : {false, true}) {
      const int fraction_bits = scale > 0 ? 32 : (diagonal ? 23 : 21);
      const double multiplier = std::ldexp(double{weights[scale][diagonal]}, fraction_bits);
      if (!(multiplier < (scale > 0 ? 0x1p32 : 0x1p16))) {
        return Invalid("the weights of adm_csf_mode ", viewing.mode, " overflow at scale ", scale,
                       "; lower ", diagonal ? "adm_csf_diag_scale" : "adm_csf_scale");
      }
      variant.multipliers[scale][diagonal] = static_cast<uint32_t>(multiplier);
    }
  }
  // For the default geometry libvmaf has constants that differ slightly from its formula.
  if (viewing.mode == 0 &&
      std::abs(viewing.distance * viewing.display_height - kLeastResolution) < 1e-8) {
    variant.multipliers[0][0] = 36453;
    variant.multipliers[0][1] = 49417;
  }
  return variant;
}

}  // namespace vmafd::adm
