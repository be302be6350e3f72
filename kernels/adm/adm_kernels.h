// What ADM's kernels take and give.
//
// One launch a scale does the transform, the decoupling, the masking and the sums of each row, and
// writes only the approximation that the next scale reads. libvmaf rounds each whole row's sum, so
// rows are gathered in cells, and a last launch rounds and adds them.
#pragma once

#include <array>
#include <cstdint>

#include "kernels/adm/adm_math.h"
#include "kernels/common/launcher.h"

namespace vmafd::adm {

inline constexpr std::array<const char*, kScales + 1> kKernels = {
    "adm_scale0", "adm_scale1", "adm_scale2", "adm_scale3", "adm_rows"};

// A rendition's sums for one row or scale: the restored detail of each band, then the added.
inline constexpr int kPairSums = 2 * kBands;

// Columns or rows [begin, end).
struct Range {
  int begin;
  int end;

  VMAFD_HOST_DEVICE int size() const { return end - begin; }
  VMAFD_HOST_DEVICE bool contains(int i) const { return i >= begin && i < end; }
};

// One direction of one scale.
struct Axis {
  int input_size;
  // The inputs that hold values.
  Range written;
  int size;
  // The coefficients that this scale or a later one depends on.
  Range needed;
  Range scored;

  // Where to read input i. Lanes that reach further than anything needed get some written input.
  VMAFD_HOST_DEVICE int Input(int i) const {
    return Clamp(Mirror(i, input_size), written.begin, written.end - 1);
  }
};

// Of each scale, along a side of the picture.
std::array<Axis, kScales> MakeAxes(int side);

struct Geometry {
  Axis x;
  Axis y;
  // Of the approximations, in the scratch of the reference and of each rendition alike.
  size_t input_offset;
  size_t output_offset;
  // The scored rows of earlier scales.
  int first_cell;
  int cube_shift[kBands];
  int row_shift;
  int reference_cube_shift;
  int reference_row_shift;
};

// What the kernels need of a set of options. Each distinct one takes a pass.
struct Variant {
  GainLimit gain_limit;
  // For each scale: the multiplier of the horizontal and vertical bands, then the diagonal's.
  uint32_t multipliers[kScales][2];

  bool operator==(const Variant&) const = default;
};

struct Arguments {
  Batch batch;
  int scale;
  int depth;
  Geometry geometry;
  Variant variant;
  // The first pass also writes the approximations and the reference's cells.
  int pass;
  bool with_added;
  int cell_rows;

  template <typename T>
  VMAFD_HOST_DEVICE const T* reference(int frame) const {
    if (scale == 0) return batch.reference<T>(frame);
    return reinterpret_cast<T*>(batch.scratch.reference<uint8_t>(frame) + geometry.input_offset);
  }
  template <typename T>
  VMAFD_HOST_DEVICE const T* distorted(int frame, int rendition) const {
    if (scale == 0) return batch.distorted<T>(frame, rendition);
    return reinterpret_cast<T*>(batch.scratch.pair<uint8_t>(frame, rendition) +
                                geometry.input_offset);
  }
  // Where the approximation goes, or null if another writes it or none reads it.
  template <typename T>
  VMAFD_HOST_DEVICE T* reference_output(int frame, int rendition) const {
    if (!leads(rendition) || scale + 1 == kScales) return nullptr;
    return reinterpret_cast<T*>(batch.scratch.reference<uint8_t>(frame) + geometry.output_offset);
  }
  template <typename T>
  VMAFD_HOST_DEVICE T* distorted_output(int frame, int rendition) const {
    if (pass > 0 || scale + 1 == kScales) return nullptr;
    return reinterpret_cast<T*>(batch.scratch.pair<uint8_t>(frame, rendition) +
                                geometry.output_offset);
  }
  VMAFD_HOST_DEVICE bool leads(int rendition) const { return pass == 0 && rendition == 0; }
  VMAFD_HOST_DEVICE uint32_t multiplier(int band) const {
    return variant.multipliers[scale][band == kDiagonal];
  }
  VMAFD_HOST_DEVICE int64_t* reference_cells(int frame, int row) const {
    return batch.cells.reference<int64_t>(frame) + cell(row) * kBands;
  }
  VMAFD_HOST_DEVICE int64_t* pair_cells(int frame, int rendition, int row) const {
    return batch.cells.pair<int64_t>(frame, rendition) + (pass * cell_rows + cell(row)) * kPairSums;
  }
  VMAFD_HOST_DEVICE int cell(int row) const {
    return geometry.first_cell + row - geometry.y.scored.begin;
  }
};

// The cells of one sum.
struct RowCells {
  const int64_t* cells;
  int stride;
  int rows;
  int shift;
  int64_t* sum;

  VMAFD_HOST_DEVICE int64_t Rounded(int row) const {
    const uint64_t half = (uint64_t{1} << shift) >> 1;
    return static_cast<int64_t>(cells[row * stride] + half) >> shift;
  }
};

// The sums are [scale][band] for the reference and [pass][scale][kPairSums] for a rendition.
struct RowArguments {
  Batch batch;
  int passes;
  int cell_rows;
  struct {
    int first_cell;
    int rows;
    int row_shift;
    int reference_row_shift;
  } scales[kScales];

  VMAFD_HOST_DEVICE int pair_sums() const { return passes * kScales * kPairSums; }
  // The first rendition also takes the reference's.
  VMAFD_HOST_DEVICE int sums(int rendition) const {
    return pair_sums() + (rendition == 0 ? kScales * kBands : 0);
  }
  VMAFD_HOST_DEVICE RowCells Of(int frame, int rendition, int index) const {
    if (index >= pair_sums()) {
      index -= pair_sums();
      const auto& scale = scales[index / kBands];
      return {batch.cells.reference<int64_t>(frame) + scale.first_cell * kBands + index % kBands,
              kBands, scale.rows, scale.reference_row_shift,
              batch.sums.reference<int64_t>(frame) + index};
    }
    const auto& scale = scales[index / kPairSums % kScales];
    const int cell = index / (kPairSums * kScales) * cell_rows + scale.first_cell;
    return {batch.cells.pair<int64_t>(frame, rendition) + cell * kPairSums + index % kPairSums,
            kPairSums, scale.rows, scale.row_shift,
            batch.sums.pair<int64_t>(frame, rendition) + index};
  }
};

void ScaleOnCpu(Launcher& launcher, const Arguments& arguments);
void ScaleOnCuda(Launcher& launcher, const Arguments& arguments);
void AddRowsOnCpu(Launcher& launcher, const RowArguments& arguments);
void AddRowsOnCuda(Launcher& launcher, const RowArguments& arguments);

}  // namespace vmafd::adm
