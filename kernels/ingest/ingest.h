// Checks and converts uploaded pictures on the device, where a client can no longer change them.
#pragma once

#include <span>
#include <vector>

#include "absl/status/status.h"
#include "base/format.h"
#include "kernels/common/metric.h"
#include "kernels/ingest/ingest_kernels.h"

namespace vmafd::ingest {

// Looks for samples beyond the depth in the batch's reference.
class RangeCheck final : public Stage {
 public:
  // Whether the format has room for such samples.
  static bool AppliesTo(const Format& format);

  RangeCheck(const Format& format, Planes planes);

  void Enqueue(Launcher& launcher) const override;
  // Names the plane and the value, given a frame's reference sums.
  absl::Status Verdict(const uint8_t* sums) const;

 private:
  CheckArguments arguments_{};
};

// Writes the batch's reference, which has full range, to its conversion target: planar, at a
// greater depth, and multiplied so that white stays white.
class DepthScaling final : public Stage {
 public:
  static Format FormatAfter(Format from, int depth);

  DepthScaling(const Format& from, int depth, Planes planes);

  void Enqueue(Launcher& launcher) const override;

 private:
  ScaleDepthArguments arguments_{};
};

// Writes the batch's reference, in another format, to its conversion target. `to` is planar, at
// least as deep as `from`, and has no plane that `from` lacks.
class Conversion final : public Stage {
 public:
  // Whether the planes differ in their bytes at all.
  static bool Needed(const Format& from, const Format& to, Planes planes);

  Conversion(const Format& from, const Format& to, Planes planes, Scaler scaler);

  void Enqueue(Launcher& launcher) const override;

 private:
  AxisTables AddTables(const AxisFilter& filter);

  std::vector<ConvertArguments> passes_;
};

}  // namespace vmafd::ingest
