// What SSIMULACRA2's kernels take and give.
//
//   colour    samples to XYB at every scale
//   columns   the recursive blur along rows and down columns, and the maps, added down each
//             column in doubles
//   totals    the columns' sums, added from left to right
//
// The blur's oscillators are undamped, so each rounding travels to the end of its line and is part
// of the score. A line can be neither cut nor replaced by a short filter.
//
// Renditions take turns in the reference's scratch, so a ladder needs no more of it than a pair.
#pragma once

#include <array>

#include "kernels/planes/planes.h"

namespace vmafd::ssimulacra2 {

inline constexpr int kScales = 6;
inline constexpr int kChannels = 3;

enum KernelIndex : uint8_t { kColour, kColumns, kTotals };
inline constexpr std::array<const char*, 3> kKernels = {"ssimulacra2_colour", "ssimulacra2_columns",
                                                        "ssimulacra2_totals"};

// What is blurred. The edge maps need only the first two.
enum Blur : uint8_t { kX, kY, kXX, kYY, kXY, kBlurs };
// Of the maps of structure, ringing and blurring, and then of their fourth powers.
inline constexpr int kMaps = 3;
inline constexpr int kSums = 2 * kMaps;

// Output i of the blur takes the inputs i + kLead and i + kLead - kSpan.
inline constexpr int kLead = 4;
inline constexpr int kSpan = 10;

// The CPU keeps this many blurred rows of a plane, and a state of this many floats for each column.
inline constexpr int kRingRows = 32;
inline constexpr int kStateFloats = 6 * kBlurs + 2 * kSums + 2;

// The GPU blurs square tiles. It keeps the state in which each of a tile's rows leaves each blur.
inline constexpr int kTile = 32;
inline constexpr int kTileStateFloats = 6 * kTile;

struct Scale {
  int width;
  int height;
  // A multiple of 32.
  int pitch;
  // Of the reference's channels, which the distorted picture's follow.
  size_t offset;

  VMAFD_HOST_DEVICE int tiles_across() const { return DivideUp(width + kLead, kTile); }
  VMAFD_HOST_DEVICE int tiles_down() const { return DivideUp(height + kLead, kTile); }
};

// One channel at one scale. Those whose weights are all 0 have none.
struct Job {
  uint8_t scale;
  uint8_t channel;
  uint8_t blurs;
  // With a map, in floats among the sums: the plane of structure, and then that of edges.
  uint32_t errors_offset;
  // Of kSums lines of doubles, which the blur's memory follows.
  size_t offset;
};

// A task's z is its frame.
struct Arguments {
  Batch batch;
  int rendition;
  planes::Colours pictures[2];
  planes::RgbMatrix matrix;
  bool with_map;
  int scale_count;
  Scale scales[kScales];
  int job_count;
  Job jobs[kScales * kChannels];

  // The first rendition's turn does the reference's work for all.
  VMAFD_HOST_DEVICE bool leads() const { return rendition == 0; }

  VMAFD_HOST_DEVICE float* plane(int frame, int scale, int picture, int channel) const {
    const Scale& shape = scales[scale];
    return reinterpret_cast<float*>(batch.scratch.reference<uint8_t>(frame) + shape.offset) +
           static_cast<size_t>(picture * kChannels + channel) * shape.pitch * shape.height;
  }
  VMAFD_HOST_DEVICE double* column_sums(int frame, const Job& job, int sum) const {
    return reinterpret_cast<double*>(batch.scratch.reference<uint8_t>(frame) + job.offset) +
           sum * scales[job.scale].pitch;
  }
  VMAFD_HOST_DEVICE float* errors(int frame, const Job& job) const {
    return batch.sums.pair<float>(frame, rendition) + job.errors_offset;
  }
  VMAFD_HOST_DEVICE float* blur_memory(int frame, const Job& job) const {
    return reinterpret_cast<float*>(column_sums(frame, job, kSums));
  }

  // The GPU's counters, in the rendition's cells: one for the launch, and one for each blur of each
  // strip of tiles.
  int counter_count() const { return 1 + job_count * scales[0].tiles_across() * kBlurs; }
  VMAFD_HOST_DEVICE int* strips_taken() const { return batch.cells.pair<int>(0, rendition); }
  VMAFD_HOST_DEVICE int* tiles_passed(int frame, int job, int strip) const {
    return batch.cells.pair<int>(frame, rendition) + 1 +
           (job * scales[0].tiles_across() + strip) * kBlurs;
  }
};

// A task takes a job.
struct Totals {
  using Arguments = ssimulacra2::Arguments;
  using Memory = team::NoMemory;

  static VMAFD_HOST_DEVICE void Run(const Arguments& arguments, Task task, Memory&) {
    const Job& job = arguments.jobs[task.x];
    team::For(kSums, [&](int sum) {
      const double* columns = arguments.column_sums(task.z, job, sum);
      double total = 0;
      for (int x = 0; x < arguments.scales[job.scale].width; ++x) total += columns[x];
      arguments.batch.sums.pair<double>(task.z, arguments.rendition)[task.x * kSums + sum] = total;
    });
  }
};

void AnalyseOnCpu(Launcher& launcher, const Arguments& arguments);
void AnalyseOnCuda(Launcher& launcher, const Arguments& arguments);

}  // namespace vmafd::ssimulacra2
