#include "kernels/cvvdp/vision.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <numbers>

namespace vmafd::cvvdp {
namespace {

using light::Matrix;

Matrix Product(const Matrix& left, const Matrix& right) {
  Matrix product = {};
  for (int row = 0; row < 3; ++row) {
    for (int column = 0; column < 3; ++column) {
      for (int i = 0; i < 3; ++i) product[row][column] += left[row][i] * right[i][column];
    }
  }
  return product;
}

double TemporalResponse(int channel, double hertz) {
  if (channel == kTransient) {
    const double distance = std::pow(hertz, 0.1898) - std::pow(5.0, 0.1898);
    return std::exp(-distance * distance / 0.12314);
  }
  constexpr double kExponents[] = {1.3314, 1.1196, 0.947901};
  constexpr double kWidths[] = {5.79336, 14.1255, 6.63661};
  return std::exp(-std::pow(hertz, kExponents[channel]) / kWidths[channel]);
}

// Beyond the last of kTableSide values it extrapolates.
template <typename T>
double Between(const T* values, double place) {
  const int below = std::clamp(static_cast<int>(std::floor(place)), 0, kTableSide - 2);
  return values[below] + (static_cast<double>(values[below + 1]) - values[below]) * (place - below);
}

Masking::Power SoftPowerOf(double exponent) {
  return {static_cast<float>(exponent), static_cast<float>(std::pow(kSoftness, exponent))};
}

}  // namespace

Matrix ToOpponent(const Matrix& to_xyz) {
  constexpr Matrix kToCones = {{{0.187596268556126, 0.585168649077728, -0.026384263306304},
                                {-0.133397430663221, 0.405505777260049, 0.034502127690364},
                                {0.000244379021663, -0.000542995890619, 0.019406849066323}}};
  constexpr Matrix kFromCones = {
      {{1, 1, 0}, {1, -2.311130179947035, 0}, {-1, -1, 50.977571328718781}}};
  return Product(Product(kFromCones, kToCones), to_xyz);
}

std::vector<float> TemporalTaps(double frame_rate) {
  const int radius = static_cast<int>(std::ceil(frame_rate / 8));
  const int count = 2 * radius + 1;
  std::vector<float> taps;
  for (int tap = 0; tap < count; ++tap) {
    for (int channel = 0; channel < kChannels; ++channel) {
      double sum = TemporalResponse(channel, 0);
      for (int j = 1; j <= radius; ++j) {
        sum += 2 * TemporalResponse(channel, j * frame_rate / (2 * radius)) *
               std::cos(2 * std::numbers::pi * j * (tap - radius) / count);
      }
      taps.push_back(static_cast<float>(sum / count));
    }
  }
  return taps;
}

std::vector<double> BandFrequencies(Size size, double pixels_per_degree) {
  const size_t most = std::bit_width(static_cast<unsigned>(std::min(size.width, size.height))) - 2;
  std::vector<double> frequencies = {pixels_per_degree / 2};
  while (frequencies.size() < most && frequencies.back() > 0.2)
    frequencies.push_back(0.3228 * pixels_per_degree / (1 << frequencies.size()));
  frequencies.push_back(0.1);
  return frequencies;
}

std::vector<float> SensitivityRows(std::span<const double> table,
                                   std::span<const double> frequencies) {
  std::vector<float> rows;
  for (size_t band = 0; band < frequencies.size(); ++band) {
    // The table's frequencies run from 0.1 to 64, evenly in the logarithm.
    const double place = (kTableSide - 1) * std::log(frequencies[band] / 0.1) / std::log(640.0);
    for (int channel = 0; channel < kChannels; ++channel) {
      const bool is_base = band + 1 == frequencies.size();
      const double gain = is_base ? 1 : (band == 0 ? 1 : 2) * (channel == 1 ? 1.45 : 1);
      for (int i = 0; i < kRowLength; ++i) {
        const double* entries =
            &table[(channel * kTableSide + std::min(i, kTableSide - 1)) * kTableSide];
        rows.push_back(static_cast<float>((Between(entries, place) - 0.2797423303127289 / 20) *
                                              std::log2(10.0) +
                                          std::log2(gain)));
      }
    }
  }
  return rows;
}

double SensitivityAt(const float* row, double luminance) {
  const double place =
      (std::log2(luminance) - std::log2(0.005)) * ((kTableSide - 1) / std::log2(2e6));
  return std::pow(2.0, Between(row, std::clamp<double>(place, 0, kTableSide - 1)));
}

Masking MakeMasking() {
  constexpr double kExponents[kChannels] = {1.302622675895691, 2.8885908126831055,
                                            3.6807713508605957, 3.588787317276001};
  // Binary logarithms.
  constexpr double kWeights[kChannels][kChannels] = {
      {-0.18950104713439941, -5.962151050567627, -4.31834602355957, -1.9321587085723877},
      {2.5655593872070312, 0.34406712651252747, -2.719646453857422, -0.4970424771308899},
      {3.8118371963500977, -1.0051705837249756, -0.5193376541137695, -0.5653647780418396},
      {-7.054771423339844, -5.527150630950928, -3.5106418132781982, -2.08804988861084}};
  Masking masking = {.gain = static_cast<float>(std::pow(10.0, -0.7954971194267273)),
                     .of_difference = SoftPowerOf(2.264355182647705),
                     .ceiling = static_cast<float>(std::pow(10.0, 2.5642454624176025))};
  double total = 0;
  for (int k = -kBlurRadius; k <= kBlurRadius; ++k) total += std::exp(-k * k / 18.0);
  for (int k = 0; k <= kBlurRadius; ++k)
    masking.blur[k] = static_cast<float>(std::exp(-k * k / 18.0) / total);
  for (int i = 0; i < kChannels; ++i) {
    masking.of_mask[i] = SoftPowerOf(kExponents[i]);
    for (int channel = 0; channel < kChannels; ++channel)
      masking.weights[i][channel] = static_cast<float>(std::pow(2.0, kWeights[i][channel]));
  }
  return masking;
}

}  // namespace vmafd::cvvdp
