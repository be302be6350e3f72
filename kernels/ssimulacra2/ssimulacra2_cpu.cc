// SSIMULACRA2 on the CPU. A task takes a job through bands of rows: along them with a row in each
// lane, and then down them with a column in each.

#include "kernels/ssimulacra2/ssimulacra2_kernels.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/ssimulacra2/ssimulacra2_cpu.cc"
#include "hwy/foreach_target.h"
// Per-target headers follow foreach_target.h.
#include "kernels/ssimulacra2/blur-inl.h"
#include "kernels/ssimulacra2/colour-inl.h"

HWY_BEFORE_NAMESPACE();
namespace vmafd::ssimulacra2::HWY_NAMESPACE {
namespace {

constexpr int kBandHeight = 16;
static_assert(kBandHeight + kSpan <= kRingRows && kBandHeight % kLanes == 0);

HWY_INLINE void Transpose(Floats (&square)[kLanes]) {
  VMAFD_UNROLL
  for (int round = 1; round < kLanes; round *= 2) {
    Floats next[kLanes];
    VMAFD_UNROLL
    for (int i = 0; i < kLanes / 2; ++i) {
      next[i] = hn::ConcatEven(kF32, square[2 * i + 1], square[2 * i]);
      next[kLanes / 2 + i] = hn::ConcatOdd(kF32, square[2 * i + 1], square[2 * i]);
    }
    HWY_UNROLL(16)
    for (int i = 0; i < kLanes; ++i) square[i] = next[i];
  }
}

VMAFD_LANES_INLINE Floats ToBlur(int blur, Floats x, Floats y) {
  return blur == kX ? x : (blur == kY ? y : (blur == kYY ? y : x) * (blur == kXX ? x : y));
}

// The way down a column.
template <int kCount>
struct Column {
  Oscillators oscillators[kCount];
  MapSums sums[kMaps];

  // Takes the next sums of blurred rows. `x` and `y` lie kLead rows further up. `keep(plane,
  // errors)` hears of the errors of structure, in plane 0, and of edges.
  template <typename Keep>
  VMAFD_LANES_INLINE void Step(const Floats (&in)[kCount], bool inside, Floats x, Floats y,
                               Keep keep) {
    Floats mean[kBlurs];
    VMAFD_UNROLL
    for (int blur = 0; blur < kCount; ++blur) mean[blur] = oscillators[blur].Step(in[blur]);
    if (!inside) return;
    if constexpr (kCount == kBlurs) {
      const Floats structure = StructureError(mean);
      sums[0].Add(structure);
      keep(0, structure);
    }
    const Floats edge = EdgeError(mean, x, y);
    sums[1].Add(edge);
    sums[2].Add(0.0f - edge);
    keep(1, edge);
  }

  VMAFD_LANES_INLINE void Finish(const Arguments& arguments, int frame, const Job& job,
                                 int x) const {
    for (int map = 0; map < kMaps; ++map) sums[map].Finish(arguments, frame, job, map, x);
  }
};

template <int kCount>
class Blurring {
 public:
  Blurring(const Arguments& arguments, int frame, const Job& job)
      : shape_(arguments.scales[job.scale]),
        pictures_{arguments.plane(frame, job.scale, 0, job.channel),
                  arguments.plane(frame, job.scale, 1, job.channel)},
        errors_(arguments.with_map ? arguments.errors(frame, job) : nullptr),
        ring_(arguments.blur_memory(frame, job)),
        columns_(reinterpret_cast<Column<kCount>*>(ring_ + kCount * kRingRows * shape_.pitch)) {}

  void Run(const Arguments& arguments, int frame, const Job& job) {
    static_assert(sizeof(Column<kCount>) <= kStateFloats * sizeof(Floats));
    for (int x = 0; x < shape_.width; x += kLanes) columns_[x / kLanes] = {};
    for (int top = 0; top < shape_.height + kLead; top += kBandHeight) {
      for (int y = top; y < Min(top + kBandHeight, shape_.height); y += kLanes) Along(y);
      for (int x = 0; x < shape_.width; x += kLanes) Down(x, top);
    }
    for (int x = 0; x < shape_.width; x += kLanes)
      columns_[x / kLanes].Finish(arguments, frame, job, x);
  }

 private:
  // The ring keeps all that one vector of columns needs together.
  float* Blurred(int blur, int x, int y) const {
    return ring_ + x * kRingRows * kCount + (y % kRingRows * kCount + blur) * kLanes;
  }
  const float* Row(int picture, int y) const {
    return pictures_[picture] + static_cast<size_t>(Clamp(y, 0, shape_.height - 1)) * shape_.pitch;
  }

  void Along(int top) {
    constexpr int kKept = 16;
    Oscillators oscillators[kCount] = {};
    Floats earlier[kKept][kCount] = {};
    for (int left = -kLanes; left < shape_.width; left += kLanes) {
      Floats in[2][kLanes];
      for (int picture = 0; picture < 2; ++picture) {
        for (int i = 0; i < kLanes; ++i)
          in[picture][i] = SamplesOr0(Row(picture, top + i), left + kLead, shape_.width);
        Transpose(in[picture]);
      }
      Floats out[kCount][kLanes];
      for (int i = 0; i < kLanes; ++i) {
        const int place = left + kLanes + i;
        VMAFD_UNROLL
        for (int blur = 0; blur < kCount; ++blur) {
          const Floats value = earlier[(place + kSpan) % kKept][blur] =
              ToBlur(blur, in[0][i], in[1][i]);
          out[blur][i] = oscillators[blur].Step(earlier[place % kKept][blur] + value);
        }
      }
      for (int blur = 0; left >= 0 && blur < kCount; ++blur) {
        Transpose(out[blur]);
        for (int i = 0; i < kLanes; ++i) Write(out[blur][i], Blurred(blur, left, top + i));
      }
    }
  }

  void Down(int x, int top) {
    Column<kCount> column = columns_[x / kLanes];
    for (int y = top; y < Min(top + kBandHeight, shape_.height + kLead); ++y) {
      Floats in[kCount];
      VMAFD_UNROLL
      for (int blur = 0; blur < kCount; ++blur)
        in[blur] = (y < shape_.height ? Read(Blurred(blur, x, y)) : All(0)) +
                   (y >= kSpan ? Read(Blurred(blur, x, y - kSpan)) : All(0));
      column.Step(in, y >= kLead, Read(Row(0, y - kLead) + x), Read(Row(1, y - kLead) + x),
                  [&](int plane, Floats errors) HWY_ATTR {
                    if (HWY_UNLIKELY(errors_ != nullptr))
                      Write(errors,
                            errors_ + (plane * shape_.height + y - kLead) * shape_.pitch + x);
                  });
    }
    columns_[x / kLanes] = column;
  }

  const Scale shape_;
  const float* pictures_[2];
  float* errors_;
  float* ring_;
  Column<kCount>* columns_;
};

void RunJob(const Arguments& arguments, Task task) {
  const Job& job = arguments.jobs[task.x];
  if (job.blurs == kBlurs) {
    Blurring<kBlurs>(arguments, task.z, job).Run(arguments, task.z, job);
  } else {
    Blurring<kXX>(arguments, task.z, job).Run(arguments, task.z, job);
  }
}

template <typename T>
HWY_FLATTEN void ColourTile(const Arguments& arguments, Task task) {
  typename Colour<T>::Memory memory;
  Colour<T>::Run(arguments, task, memory);
}

void ColourAnyTile(const Arguments& arguments, Task task) {
  (arguments.pictures[0].planes[0].depth == 8 ? ColourTile<uint8_t>
                                              : ColourTile<uint16_t>)(arguments, task);
}

void Analyse(Launcher& launcher, const Arguments& arguments) {
  const Grid jobs = {arguments.job_count, 1, arguments.batch.frames};
  launcher.LaunchCpu<ColourAnyTile>(kKernels[kColour], Colour<uint8_t>::GridOf(arguments),
                                    arguments);
  launcher.LaunchCpu<RunJob>(kKernels[kColumns], jobs, arguments);
  team::LaunchCpu<Totals>(launcher, kKernels[kTotals], jobs, arguments);
}

}  // namespace
}  // namespace vmafd::ssimulacra2::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace vmafd::ssimulacra2 {

HWY_EXPORT(Analyse);

void AnalyseOnCpu(Launcher& launcher, const Arguments& arguments) {
  HWY_DYNAMIC_DISPATCH(Analyse)(launcher, arguments);
}

}  // namespace vmafd::ssimulacra2
#endif
