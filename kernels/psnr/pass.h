// One pass over the pictures for psnr, float_psnr and float_moment, whichever of them run.
#pragma once

#include <algorithm>

#include "kernels/common/metric.h"
#include "kernels/psnr/psnr_kernels.h"

namespace vmafd::psnr {

class Pass : public MetricPlan {
 public:
  struct Work {
    int plane_count = 1;
    bool with_moments = false;
    bool with_map = false;
  };

  Pass(const Format& format, const char* kernel, Work work) : format_(format), kernel_(kernel) {
    Include(work);
  }

  bool TakeOver(const MetricPlan& other) override {
    const auto* pass = dynamic_cast<const Pass*>(&other);
    if (pass != nullptr) Include(pass->work_);
    return pass != nullptr;
  }

  void Enqueue(Launcher& launcher) const override {
    const int piece_length = launcher.on_gpu() ? 16384 : 131072;
    VMAFD_LAUNCH(SquaredErrors, launcher,
                 {launcher.batch(),
                  kernel_,
                  format_.depth,
                  work_.plane_count,
                  {RunsOf(0), RunsOf(1), RunsOf(2)},
                  piece_length,
                  work_.with_moments,
                  work_.with_map});
  }

  Runs RunsOf(int plane) const {
    if (plane >= format_.plane_count()) return {};
    // Like libvmaf, this leaves out the last column or row of chroma where a side is odd.
    const int width = format_.size.width >> format_.shift_x(plane);
    const int height = format_.size.height >> format_.shift_y(plane);
    const int pitch = format_.plane_size(plane).width;
    const int offset = static_cast<int>(format_.plane_offset(plane) / format_.sample_bytes());
    return width == pitch ? Runs{offset, width * height, 1, 0} : Runs{offset, width, height, pitch};
  }

 private:
  void Include(Work work) {
    work_ = {std::max(work_.plane_count, work.plane_count), work_.with_moments || work.with_moments,
             work_.with_map || work.with_map};
    needs_.reference_planes = needs_.distorted_planes =
        work_.plane_count > 1 ? Planes::kAll : Planes::kLuma;
    needs_.sums.pair = kSumsBytes + (work_.with_map ? sizeof(uint16_t) * format_.size.area() : 0);
  }

  Format format_;
  const char* kernel_;
  Work work_;
};

}  // namespace vmafd::psnr
