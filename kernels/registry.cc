#include "kernels/registry.h"

#include "kernels/ingest/ingest_kernels.h"

// Each of these is a namespace that defines kMetric.
#define VMAFD_FOR_EACH_METRIC(APPLY) \
  APPLY(adm)                         \
  APPLY(butteraugli)                 \
  APPLY(cambi)                       \
  APPLY(ciede)                       \
  APPLY(cvvdp)                       \
  APPLY(float_adm)                   \
  APPLY(float_ansnr)                 \
  APPLY(float_moment)                \
  APPLY(float_motion)                \
  APPLY(float_ms_ssim)               \
  APPLY(float_psnr)                  \
  APPLY(float_ssim)                  \
  APPLY(float_vif)                   \
  APPLY(motion)                      \
  APPLY(motion_v2)                   \
  APPLY(psnr)                        \
  APPLY(psnr_hvs)                    \
  APPLY(pu_psnr)                     \
  APPLY(speed_chroma)                \
  APPLY(speed_temporal)              \
  APPLY(ssim)                        \
  APPLY(ssimulacra2)                 \
  APPLY(vif)                         \
  APPLY(xpsnr)

namespace vmafd {

#define VMAFD_DECLARE(name)    \
  namespace name {             \
  extern const Metric kMetric; \
  }
VMAFD_FOR_EACH_METRIC(VMAFD_DECLARE)

std::span<const Metric* const> AllMetrics() {
#define VMAFD_ADDRESS(name) &name::kMetric,
  static constexpr const Metric* kMetrics[] = {VMAFD_FOR_EACH_METRIC(VMAFD_ADDRESS)};
  return kMetrics;
}

const Metric* FindMetric(std::string_view name) {
  for (const Metric* metric : AllMetrics()) {
    if (metric->name == name) return metric;
  }
  return nullptr;
}

std::vector<const char*> AllKernelNames() {
  std::vector<const char*> names(ingest::kKernels.begin(), ingest::kKernels.end());
  for (const Metric* metric : AllMetrics()) {
    names.insert(names.end(), metric->kernels.begin(), metric->kernels.end());
  }
  return names;
}

}  // namespace vmafd
