// From the energies of ADM's bands to its scores, for the integer and the float metric alike.
#pragma once

#include <array>
#include <span>
#include <string>
#include <vector>

#include "kernels/adm/adm_math.h"
#include "kernels/common/metric.h"

namespace vmafd::adm {

enum OutputIndex : uint8_t { kAdm2, kAim, kAdm3, kScale0, kDebug = kScale0 + kScales };

// The names in logs start with `prefix`, which is "integer_" or nothing.
std::vector<Output> NameOutputs(const std::string& prefix, const Options& options);

struct Energies {
  std::array<float, kBands> restored;
  std::array<float, kBands> reference;
  std::array<float, kBands> added;
  // How many positions were scored.
  int positions;
};

struct Pooling {
  Pooling(const Options& options, Size size);

  void Score(std::span<const Energies, kScales> energies, std::span<double> outputs) const;

  double least_total;
  double noise_weight;
  double dlm_weight;
  double min_value;
  bool skip_scale0;
  bool debug;
  // Only the float metric changes these.
  float root = 1.0f / 3.0f;
  int scale_without_aim = -1;
  bool clips_aim = false;
  bool harmonic = false;
};

}  // namespace vmafd::adm
