#include "kernels/adm/adm_outputs.h"

#include <cmath>

#include "absl/strings/str_cat.h"

namespace vmafd::adm {

std::vector<Output> NameOutputs(const std::string& prefix, const Options& options) {
  std::vector<Output> outputs;
  for (const char* name :
       {"adm2", "aim", "adm3", "adm_scale0", "adm_scale1", "adm_scale2", "adm_scale3"}) {
    const bool logged_name_serves = !prefix.empty() && outputs.size() >= kScale0;
    outputs.push_back(
        {prefix + name,
         logged_name_serves ? "" : absl::StrCat("VMAF_", prefix, "feature_", name, "_score")});
  }
  if (options.Bool("debug")) AppendRatioOutputs(prefix + "adm", kScales, outputs);
  return outputs;
}

Pooling::Pooling(const Options& options, Size size)
    : least_total(1e-10 * size.area() / (1920.0 * 1080.0)),
      noise_weight(options.Real("adm_noise_weight")),
      dlm_weight(options.Real("adm_dlm_weight")),
      min_value(options.Real("adm_min_val")),
      skip_scale0(options.Bool("adm_skip_scale0")),
      debug(options.Bool("debug")) {}

void Pooling::Score(std::span<const Energies, kScales> energies, std::span<double> outputs) const {
  // libvmaf's bits need the C library's powf; cbrtf differs from it for most arguments.
  const auto pooled = [this](const std::array<float, kBands>& bands, float noise) {
    return (std::pow(bands[0], root) + noise) + (std::pow(bands[1], root) + noise) +
           (std::pow(bands[2], root) + noise);
  };
  std::array<Ratio, kScales> ratios;
  Ratio total;
  Ratio added;
  for (int scale = 0; scale < kScales; ++scale) {
    const Energies& bands = energies[scale];
    const bool skipped = scale == 0 && skip_scale0;
    const float noise = std::pow(static_cast<float>(bands.positions * noise_weight), root);
    const Ratio ratio = ratios[scale] =
        skipped ? Ratio{0, 1e-10f}
                : Ratio{pooled(bands.restored, noise), pooled(bands.reference, noise)};
    outputs[kScale0 + scale] = ratio.num / ratio.den;
    total += ratio;
    if (scale != scale_without_aim) added += {skipped ? 0 : pooled(bands.added, 0), ratio.den};
  }
  if (total.num < least_total) total.num = 0;
  if (total.den < least_total) total.den = 0;
  const double adm2 = outputs[kAdm2] = total.den == 0 ? 1 : total.num / total.den;
  double aim = total.den == 0 ? 0 : added.num / added.den;
  outputs[kAim] = aim = clips_aim ? std::min(aim, 1.0) : aim;
  // As in libvmaf, the harmonic form takes aim and not 1 - aim.
  const double blend =
      harmonic ? 2 * adm2 * aim / (adm2 + aim) : adm2 * dlm_weight + (1 - aim) * (1 - dlm_weight);
  outputs[kAdm3] = blend > min_value ? blend : min_value;
  if (debug) WriteRatioOutputs(total, ratios, outputs.subspan(kDebug));
}

}  // namespace vmafd::adm
