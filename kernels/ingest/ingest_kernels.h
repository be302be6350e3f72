// The kernels that stand between an upload and the metrics. Each takes the picture that the batch
// calls its reference.
#pragma once

#include <array>
#include <cstdint>

#include "kernels/common/launcher.h"
#include "kernels/common/team.h"
#include "kernels/ingest/scaler.h"

namespace vmafd::ingest {

inline constexpr std::array<const char*, 4> kKernels = {"check_range", "convert_across",
                                                        "convert_down", "scale_depth"};

// The greatest sample of each plane, if it is beyond the depth, and else 0.
struct Excess {
  uint32_t greatest[3];
};

struct CheckArguments {
  Batch batch;
  int depth;
  int planes;
  // In samples: where each plane starts, and where the last ends.
  int bounds[4];

  VMAFD_HOST_DEVICE int samples() const { return bounds[planes]; }
  VMAFD_HOST_DEVICE int PlaneOf(int sample) const {
    return (planes > 1 && sample >= bounds[1]) + (planes > 2 && sample >= bounds[2]);
  }
};

// An AxisFilter among the constants. Its weights lie in pairs of taps, as [pair][output][2], and
// both tables are padded with zeros to `stride` outputs.
struct AxisTables {
  int taps;
  int stride;
  size_t first_offset;
  size_t weights_offset;

  VMAFD_HOST_DEVICE const int32_t* first(const Batch& batch) const {
    return reinterpret_cast<const int32_t*>(batch.constants + first_offset);
  }
  VMAFD_HOST_DEVICE const int16_t* weights(const Batch& batch, int tap, int output) const {
    return reinterpret_cast<const int16_t*>(batch.constants + weights_offset) +
           (tap / 2 * stride + output) * 2 + tap % 2;
  }
};

// One plane, or both chroma planes. The pass across leaves rows of 16-bit samples in the scratch,
// and the pass down writes the batch's conversion target.
struct ConvertArguments {
  Batch batch;
  int planes;
  Size from;
  Size to;
  int from_depth;
  int to_depth;
  // The bits below a high-aligned sample.
  int padding_bits;
  // In samples: the start of the first plane, the way to the second, and to the next sample.
  int from_offset;
  int from_plane_step;
  int from_sample_step;
  int to_offset;
  // Of the rows in the scratch. A multiple of 32.
  int pitch;
  AxisTables across;
  AxisTables down;

  template <typename T>
  VMAFD_HOST_DEVICE const T* source(int frame, int plane, int row) const {
    return batch.reference<T>(frame) + from_offset + plane * from_plane_step +
           row * from.width * from_sample_step;
  }
  VMAFD_HOST_DEVICE uint16_t* between(int frame, int plane, int row) const {
    return batch.scratch.reference<uint16_t>(frame) + (plane * from.height + row) * pitch;
  }
  template <typename T>
  VMAFD_HOST_DEVICE T* target(int frame, int plane, int row) const {
    return batch.conversion_target<T>(frame) + to_offset + (plane * to.height + row) * to.width;
  }
  VMAFD_HOST_DEVICE int across_shift() const { return kWeightBits + from_depth - 16; }
  VMAFD_HOST_DEVICE int down_shift() const { return kWeightBits + 16 - to_depth; }
};

// Rounds a pass's sum, and clamps it to `depth` bits.
VMAFD_HOST_DEVICE uint32_t Finish(int32_t sum, int shift, int depth) {
  return Clamp(RoundShift(sum, shift), 0, (1 << depth) - 1);
}

// Where the samples of one plane lie in a picture.
struct PlaneSamples {
  int first;
  int step;
  int count;
};

// The constants are a table for luma and then one for chroma, with an entry for each old sample.
struct ScaleDepthArguments {
  Batch batch;
  int from_depth;
  // The bits below a high-aligned sample.
  int padding_bits;
  int planes;
  PlaneSamples from[3];
  int to_offsets[3];
};

// A task's x is a piece of a plane, its y the plane and its z the frame.
template <typename T>
struct DepthScaler {
  using Arguments = ScaleDepthArguments;
  using Memory = team::NoMemory;
  static constexpr int kPieceSamples = 4096;

  static Grid GridOf(const Arguments& arguments) {
    return {DivideUp(arguments.from[0].count, kPieceSamples), arguments.planes,
            arguments.batch.frames};
  }

  static VMAFD_HOST_DEVICE void Run(const Arguments& arguments, Task task, Memory&) {
    const PlaneSamples plane = arguments.from[task.y];
    const int begin = task.x * kPieceSamples;
    const int padding_bits = arguments.padding_bits;
    const int greatest = (1 << arguments.from_depth) - 1;
    const uint16_t* table = reinterpret_cast<const uint16_t*>(arguments.batch.constants) +
                            (task.y > 0 ? greatest + 1 : 0);
    const T* from = arguments.batch.reference<T>(task.z) + plane.first;
    uint16_t* to =
        arguments.batch.conversion_target<uint16_t>(task.z) + arguments.to_offsets[task.y];
    team::For(Min(kPieceSamples, plane.count - begin), [&](int i) {
      to[begin + i] = table[Min(from[(begin + i) * plane.step] >> padding_bits, greatest)];
    });
  }
};

void CheckOnCpu(Launcher& launcher, const CheckArguments& arguments);
void CheckOnCuda(Launcher& launcher, const CheckArguments& arguments);
void ConvertOnCpu(Launcher& launcher, const ConvertArguments& arguments);
void ConvertOnCuda(Launcher& launcher, const ConvertArguments& arguments);
void ScaleDepthOnCpu(Launcher& launcher, const ScaleDepthArguments& arguments);
void ScaleDepthOnCuda(Launcher& launcher, const ScaleDepthArguments& arguments);

}  // namespace vmafd::ingest
