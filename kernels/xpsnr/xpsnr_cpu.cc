// XPSNR on the CPU. A task takes a row of blocks, with a lane for each column.

#include <algorithm>
#include <numeric>

#include "kernels/xpsnr/xpsnr_kernels.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/xpsnr/xpsnr_cpu.cc"
#include "hwy/foreach_target.h"
// Per-target headers follow foreach_target.h.
#include "kernels/xpsnr/xpsnr_math-inl.h"

HWY_BEFORE_NAMESPACE();
namespace vmafd::xpsnr::HWY_NAMESPACE {
namespace {

// No term but a squared error of 16 bits can wrap a lane in so many rows.
constexpr int kRowsAtOnce = 128;

// Columns and rows of samples or of cells, without their ends.
struct Area {
  int left;
  int right;
  int top;
  int bottom;
};

// Adds `terms(x, y)`, read as unsigned, down each column, and then each block's columns to
// `sum(block)`.
template <typename Terms, typename Sum>
HWY_INLINE void AddArea(const Area& area, int block_width, int rows_at_once, Terms terms, Sum sum) {
  constexpr int kPiece = 2048;
  HWY_ALIGN uint32_t columns[kPiece];
  for (int left = area.left; left < area.right; left += kPiece) {
    const int right = Min(left + kPiece, area.right);
    for (int top = area.top; top < area.bottom; top += rows_at_once) {
      std::fill_n(columns, Aligned(right - left, kLanes), 0);
      for (int y = top; y < Min(top + rows_at_once, area.bottom); ++y) {
        for (int x = left; x < right; x += kLanes) {
          uint32_t* const totals = columns + (x - left);
          hn::Store(hn::Load(kU32, totals) + hn::BitCast(kU32, terms(x, y)), kU32, totals);
        }
      }
      for (int x = left; x < right;) {
        const int end = Min((x / block_width + 1) * block_width, right);
        sum(x / block_width) +=
            std::accumulate(columns + (x - left), columns + (end - left), int64_t{0});
        x = end;
      }
    }
  }
}

// Gives `filter` the samples of a vector of cells, and those of kReach cells around them. The last
// column and row stand for any beyond.
template <int kStep, int kReach, typename T, typename Filter>
HWY_INLINE Ints FilterCells(const T* plane, Size size, int x, int y, Filter filter) {
  constexpr int kMargin = kReach * kStep;
  constexpr int kColumns = kLanes * kStep + 2 * kMargin;
  constexpr int kRows = kStep + 2 * kMargin;
  const int left = x * kStep - kMargin;
  const int top = y * kStep - kMargin;
  const T* corner = plane + (static_cast<ptrdiff_t>(top) * size.width + left);
  int pitch = size.width;
  T copy[kRows * kColumns];
  if (HWY_UNLIKELY(left + kColumns > size.width || top + kRows > size.height)) {
    for (int j = 0; j < kRows; ++j) {
      const T* row = plane + static_cast<size_t>(Min(top + j, size.height - 1)) * size.width;
      for (int i = 0; i < kColumns; ++i)
        copy[j * kColumns + i] = row[Min(left + i, size.width - 1)];
    }
    corner = copy;
    pitch = kColumns;
  }
  return filter([&](int i, int j) HWY_ATTR {
    const T* row = corner + (kMargin + j) * pitch + kMargin;
    if constexpr (kStep == 1) {
      return LoadWidened(kI32, row + i);
    } else {
      const U32 pairs = hn::BitCast(kU32, LoadWidened(kU16, row + (i & ~1)));
      return i % 2 == 0 ? hn::BitCast(kI32, pairs) & 0xffff
                        : hn::BitCast(kI32, hn::ShiftRight<16>(pairs));
    }
  });
}

template <typename T, int kStep>
HWY_FLATTEN void AddActivity(const Arguments& arguments, Task task) {
  const Batch& batch = arguments.batch;
  const Size size = arguments.planes[0].size;
  const Size cells = arguments.cells();
  const int side = arguments.planes[0].block.width / kStep;
  const Area all = {0, cells.width, task.x * side, Min((task.x + 1) * side, cells.height)};
  Activity* const blocks = batch.sums.reference<Activity>(task.y) + task.x * arguments.across;
  const T* frames[3] = {};
  int weights[3];
  for (int back = 0; back < 3; ++back) {
    weights[back] = arguments.temporal_weight(task.y, back);
    if (weights[back] != 0) frames[back] = batch.reference<T>(task.y, back);
  }
  AddArea(
      {1, cells.width - 1, Max(all.top, 1), Min(all.bottom, cells.height - 1)}, side, kRowsAtOnce,
      [&](int x, int y) HWY_ATTR {
        return hn::Abs(FilterCells<kStep, 1>(frames[0], size, x, y,
                                             [](auto at) HWY_ATTR { return HighPass<kStep>(at); }));
      },
      [&](int block) -> int64_t& { return blocks[block].spatial; });
  AddArea(
      all, side, kRowsAtOnce,
      [&](int x, int y) HWY_ATTR {
        const auto cell = [&](int back) HWY_ATTR {
          return FilterCells<kStep, 0>(frames[back], size, x, y,
                                       [](auto at) HWY_ATTR { return CellSum<kStep>(at); });
        };
        Ints change = cell(0);
        if (weights[1] != 0) change = change + weights[1] * cell(1);
        if (weights[2] != 0) change = change + cell(2);
        return hn::Abs(change);
      },
      [&](int block) -> int64_t& { return blocks[block].temporal; });
}

template <typename T>
HWY_FLATTEN void AddErrors(const Arguments& arguments, Task task) {
  const Batch& batch = arguments.batch;
  Errors* const blocks = batch.sums.side<Errors>(task.y, task.z) + task.x * arguments.across;
  for (int index = 0; index < arguments.plane_count; ++index) {
    const Plane plane = arguments.planes[index];
    const T* const reference = batch.reference<T>(task.y) + plane.offset;
    const T* const distorted = batch.distorted<T>(task.y, task.z - 1) + plane.offset;
    const int top = task.x * plane.block.height;
    AddArea(
        {0, plane.size.width, top, Min(top + plane.block.height, plane.size.height)},
        plane.block.width, arguments.depth == 16 ? 1 : kRowsAtOnce,
        [&](int x, int y) HWY_ATTR {
          const auto first = [](auto at) HWY_ATTR { return at(0, 0); };
          const Ints error = FilterCells<1, 0>(reference, plane.size, x, y, first) -
                             FilterCells<1, 0>(distorted, plane.size, x, y, first);
          return hn::BitCast(kU32, error) * hn::BitCast(kU32, error);
        },
        [&](int block) -> int64_t& { return blocks[block].of_plane[index]; });
  }
}

template <typename T>
void AddRowOfBlocks(const Arguments& arguments, Task task) {
  if (task.z > 0) return AddErrors<T>(arguments, task);
  if (arguments.step == 1) AddActivity<T, 1>(arguments, task);
  if (arguments.step == 2) AddActivity<T, 2>(arguments, task);
}

void AddAnyRowOfBlocks(const Arguments& arguments, Task task) {
  // The sides of one row follow each other, so that the reference is still in the cache.
  const Task own = {task.y, task.z, task.x};
  (arguments.depth == 8 ? AddRowOfBlocks<uint8_t> : AddRowOfBlocks<uint16_t>)(arguments, own);
}

void AddBlocks(Launcher& launcher, const Arguments& arguments) {
  launcher.LaunchCpu<AddAnyRowOfBlocks>(
      kKernels[0], {1 + arguments.batch.renditions, arguments.down, arguments.batch.frames},
      arguments);
}

}  // namespace
}  // namespace vmafd::xpsnr::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace vmafd::xpsnr {

HWY_EXPORT(AddBlocks);

void AddBlocksOnCpu(Launcher& launcher, const Arguments& arguments) {
  HWY_DYNAMIC_DISPATCH(AddBlocks)(launcher, arguments);
}

}  // namespace vmafd::xpsnr
#endif
