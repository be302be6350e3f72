// CAMBI on the CPU.

#include <algorithm>
#include <bitset>

#include "kernels/cambi/cambi_kernels.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cambi/cambi_cpu.cc"
#include "hwy/foreach_target.h"
// Per-target headers follow foreach_target.h.
#include "kernels/common/row_vectors-inl.h"

HWY_BEFORE_NAMESPACE();
namespace vmafd::cambi::HWY_NAMESPACE {
namespace {

using namespace vmafd::HWY_NAMESPACE;  // NOLINT(google-build-using-namespace)

// Samples in a vector.
constexpr int kSpan = 2 * kLanes;
constexpr int kBandHeight = 64;

HWY_INLINE U16 Load(const uint16_t* from) { return hn::LoadU(kU16, from); }
HWY_INLINE U16 Each(int value) { return hn::Set(kU16, value); }

// Stores the vector for column `x` of a row, or its even columns in a row of half the width.
HWY_INLINE void Store(U16 samples, uint16_t* row, int x, bool halved) {
  const hn::Rebind<uint16_t, decltype(kU32)> half;
  halved ? hn::StoreU(hn::TruncateTo(half, hn::BitCast(kU32, samples)), half, row + x / 2)
         : hn::StoreU(samples, kU16, row + x);
}

// With room for a repeated edge, and for vectors that reach past it.
using Line = uint16_t[kMaxSide + 2 * 32];

template <typename T>
void ReadLevels(const Arguments& arguments, Task task, int y, Line& out) {
  const int width = arguments.size.width;
  const int depth = sizeof(T) == 1 ? 8 : arguments.depth;
  const T* row = arguments.input_row<T>(task, Min(y, arguments.size.height - 1));
  const int in_vectors = arguments.resampled ? 0 : width / kSpan * kSpan;
  int x = 0;
  for (; x < in_vectors; x += kSpan) {
    Prefetch(row, 2 * width + x);
    const U16 samples = LoadWidened(kU16, row + x);
    const U16 levels = depth <= 10
                           ? hn::ShiftLeftSame(samples, 10 - depth)
                           : hn::AverageRound(hn::ShiftRightSame(samples, depth - 11), Each(0));
    hn::StoreU(hn::Min(levels, Each(kTopLevel)), kU16, out + x);
  }
  for (; x < width; ++x) out[x] = ToLevel(row[arguments.input_column(x)], depth);
  std::fill_n(out + width, kSpan + 1, out[width - 1]);
}

// A task takes a band of rows.
template <typename T>
void Prepare(const Arguments& arguments, Task task) {
  constexpr int kReach = kMaskSide / 2;
  constexpr int kRing = 8;
  const auto [width, height] = arguments.size;
  const int top = task.x * kBandHeight;
  const int first = Max(top - kReach, 0);
  const bool halved = arguments.halved;
  const U16 threshold = Each(arguments.mask_threshold);
  Line raw[2];
  Line levels[kRing];
  // For each row, how many of the 7 pixels around each place equal both their neighbours.
  Line counts[kRing];
  Line equal;
  Line totals;
  std::fill_n(equal, kReach, 0);
  std::fill_n(totals, width + kSpan, 0);
  const auto read = [&](int y) HWY_ATTR {
    Line& out = levels[y % kRing];
    if (!arguments.dithered) return ReadLevels<T>(arguments, task, y, out);
    if (y == first) ReadLevels<T>(arguments, task, y, raw[y % 2]);
    ReadLevels<T>(arguments, task, y + 1, raw[(y + 1) % 2]);
    for (int x = 0; x < width; x += kSpan)
      hn::StoreU(hn::ShiftRight<2>(Load(raw[0] + x) + Load(raw[0] + x + 1) + Load(raw[1] + x) +
                                   Load(raw[1] + x + 1)),
                 kU16, out + x);
    std::fill_n(out + width, kSpan + 1, out[width - 1]);
  };
  read(first);
  for (int y = first; y < Min(top + kBandHeight, height) + kReach; ++y) {
    if (y < height) {
      read(y + 1);
      const uint16_t* here = levels[y % kRing];
      const uint16_t* below = levels[(y + 1) % kRing];
      for (int x = 0; x < width; x += kSpan) {
        hn::StoreU(hn::IfThenElseZero(hn::And(Load(here + x) == Load(here + x + 1),
                                              Load(here + x) == Load(below + x)),
                                      Each(1)),
                   kU16, equal + kReach + x);
      }
    }
    std::fill(equal + kReach + (y < height ? width : 0), equal + 2 * kReach + width + kSpan, 0);
    const int row = y - kReach;
    const bool writes = row >= top && !(halved && row % 2 != 0);
    uint16_t* out = arguments.scratch<uint16_t>(task, arguments.scales[0].input_offset) +
                    (writes ? row >> halved : 0) * arguments.scales[0].pitch;
    for (int x = 0; x < width; x += kSpan) {
      U16 count = Load(equal + x);
      HWY_UNROLL(6)
      for (int k = 1; k < kMaskSide; ++k) count = count + Load(equal + x + k);
      hn::StoreU(count, kU16, counts[y % kRing] + x);
      U16 total = Load(totals + x) + count;
      if (y - kMaskSide >= first) total = total - Load(counts[(y - kMaskSide) % kRing] + x);
      hn::StoreU(total, kU16, totals + x);
      if (writes)
        Store(hn::Or(Load(levels[row % kRing] + x),
                     hn::IfThenElseZero(total > threshold, Each(kFlat))),
              out, x, halved);
    }
  }
}

HWY_INLINE U16 Modes(U16 a, U16 b, U16 c) {
  return hn::IfThenElse(hn::Or(a == b, a == c), a,
                        hn::IfThenElse(b == c, b, hn::Min(hn::Min(a, b), c)));
}

struct FilterLaunch {
  Arguments arguments;
  int scale;
};

void Filter(const FilterLaunch& launch, Task task) {
  const Arguments& arguments = launch.arguments;
  const Scale scale = arguments.scales[launch.scale];
  const uint16_t* in = arguments.scratch<uint16_t>(task, scale.input_offset);
  const int top = task.x * kBandHeight;
  using Columns = RowVectors<TagU16, kMaxSide>;
  // A repeated edge wins the vote, so the first and last columns stay.
  const auto from = [&](int first) {
    return Columns(first, scale.width, 0, scale.width,
                   [&](int i) { return Clamp(i, 0, scale.width - 1); });
  };
  const Columns lefts = from(-1);
  const Columns centres = from(0);
  const Columns rights = from(1);
  Line across[3];
  for (int y = Max(top - 1, 0); y <= Min(top + kBandHeight, scale.height); ++y) {
    const uint16_t* line = in + Min(y, scale.height - 1) * scale.pitch;
    for (int i = 0; i < centres.count(); ++i) {
      Prefetch(line, 2 * scale.pitch + i * kSpan);
      const auto level = [&](const Columns& columns)
                             HWY_ATTR { return hn::AndNot(Each(kFlat), columns.Load(line, i)); };
      hn::StoreU(Modes(level(lefts), level(centres), level(rights)), kU16,
                 across[y % 3] + i * kSpan);
    }
    const int row = y - 1;
    if (row < top) continue;
    const bool hands_on = launch.scale + 1 < kScales && row % 2 == 0;
    const Scale& next = arguments.scales[launch.scale + hands_on];
    uint16_t* filtered =
        arguments.scratch<uint16_t>(task, scale.filtered_offset) + row * scale.pitch;
    uint16_t* halved = arguments.scratch<uint16_t>(task, next.input_offset) + row / 2 * next.pitch;
    for (int x = 0; x < scale.width; x += kSpan) {
      U16 samples = Load(in + row * scale.pitch + x);
      if (row > 0 && y < scale.height)
        samples = hn::OrAnd(Modes(Load(across[0] + x), Load(across[1] + x), Load(across[2] + x)),
                            samples, Each(kFlat));
      Store(samples, filtered, x, false);
      if (hands_on) Store(samples, halved, x, true);
    }
  }
}

constexpr Size kContrastTile = {192, 256};

// For each level and each column of a tile, its count in the window around that column's pixel of
// the current row. Only pixels that are flat, and that differ from the one they replace, cost time.
class Histograms {
 public:
  Histograms(const Arguments& arguments, Task task, const Tile& tile)
      : arguments_(arguments),
        scale_(arguments.scales[tile.scale]),
        samples_(arguments.scratch<uint16_t>(task, scale_.filtered_offset)),
        left_(tile.left) {
    std::fill_n(window_, 2 * arguments.radius + 1, 1);
  }

  // Gives for a column of row y the levels of flat pixels that lie within `reach` of those with a
  // contrast. It holds copies of what it needs, which no store can then be feared to change.
  HWY_INLINE auto Levels(int y, int reach) const {
    const bool inside = y >= 0 && y < scale_.height;
    const uint16_t* row = samples_ + (inside ? y : 0) * scale_.pitch;
    const int width = inside ? scale_.width : 0;
    const U16 least = Each(Max(arguments_.lowest_level - reach, 0));
    const U16 greatest = Each(Min(arguments_.highest_level + reach, kTopLevel));
    return [=](int x) HWY_ATTR {
      const U16 levels = hn::Xor(Load(row + x), Each(kFlat));
      auto counts = hn::And(hn::Max(levels, least) == levels, hn::Min(levels, greatest) == levels);
      if (HWY_UNLIKELY(x + kSpan > width))
        counts = hn::And(counts, hn::FirstN(kU16, Max(width - x, 0)));
      return hn::IfThenElse(counts, levels, Each(kNoLevel));
    };
  }

  // Either row may lie outside the picture.
  void Slide(int entering, int leaving) {
    const int radius = arguments_.radius;
    const int begin = Max(left_ - kMaxRadius, 0);
    const int end = Min(left_ + kContrastTile.width + radius, scale_.width);
    const auto entering_levels = Levels(entering, arguments_.steps);
    const auto leaving_levels = Levels(leaving, arguments_.steps);
    // The hardware does not foresee a tile's next rows.
    PrefetchRow(samples_ + Clamp(entering + 4, 0, scale_.height - 1) * scale_.pitch + begin,
                end - begin);
    for (int x = begin; x < end; x += kSpan) {
      const U16 rows[2] = {entering_levels(x), leaving_levels(x)};
      uint16_t levels[2][kSpan];
      for (int i = 0; i < 2; ++i) hn::StoreU(rows[i], kU16, levels[i]);
      for (uint64_t lanes = hn::BitsFromMask(kU16, rows[0] != rows[1]); lanes != 0;
           lanes &= lanes - 1) {
        const int lane = std::countr_zero(lanes);
        const int first = kMargin + x + lane - left_ - radius;
        if (levels[0][lane] != kNoLevel) Change<true>(Ready(levels[0][lane]) + first);
        if (levels[1][lane] != kNoLevel)
          Change<false>(counts_[kMaxSteps + levels[1][lane]] + first);
      }
    }
  }

  HWY_INLINE int Count(int level, int x) const {
    return counts_[kMaxSteps + level][kMargin + x - left_];
  }

 private:
  // Windows reach this far beyond the tile on the left, and a vector or two further on the right.
  static constexpr int kMargin = 2 * kMaxRadius;

  // Clears the counts of a level, and of those near it, when it first comes.
  HWY_INLINE uint16_t* Ready(int level) {
    if (HWY_UNLIKELY(!seen_[level])) {
      seen_.set(level);
      for (int row = kMaxSteps + level - arguments_.steps;
           row <= kMaxSteps + level + arguments_.steps; ++row) {
        if (!cleared_[row]) std::ranges::fill(counts_[row], 0);
        cleared_.set(row);
      }
    }
    return counts_[kMaxSteps + level];
  }

  template <bool kAdd>
  HWY_INLINE void Change(uint16_t* counts) const {
    for (int i = 0; i <= 2 * arguments_.radius; i += kSpan)
      hn::StoreU(kAdd ? Load(counts + i) + Load(window_ + i) : Load(counts + i) - Load(window_ + i),
                 kU16, counts + i);
  }

  static constexpr int kRows = kTopLevel + 1 + 2 * kMaxSteps;
  const Arguments& arguments_;
  const Scale scale_;
  const uint16_t* samples_;
  const int left_;
  uint16_t window_[2 * kMaxRadius + 32] = {};
  std::bitset<kTopLevel + 1> seen_;
  std::bitset<kRows> cleared_;
  uint16_t counts_[kRows][kContrastTile.width + 2 * kMargin + 32];
};

HWY_FLATTEN void AddContrasts(const Arguments& arguments, Task task) {
  const Tile tile = arguments.TileAt(task.x, kContrastTile);
  const Scale& scale = arguments.scales[tile.scale];
  Sums& sums = arguments.sums(task, tile.scale);
  Histograms histograms(arguments, task, tile);
  const int radius = arguments.radius;
  for (int y = tile.top - radius; y < tile.top + radius; ++y) histograms.Slide(y, -1);
  int64_t total = 0;
  for (int y = tile.top; y < Min(tile.top + kContrastTile.height, scale.height); ++y) {
    histograms.Slide(y + radius, y > tile.top ? y - radius - 1 : -1);
    float contrasts[kContrastTile.width + 1];
    uint32_t count = 0;
    const auto own_levels = histograms.Levels(y, 0);
    for (int x = tile.left; x < Min(tile.left + kContrastTile.width, scale.width); x += kSpan) {
      const U16 own = own_levels(x);
      uint16_t levels[kSpan];
      hn::StoreU(own, kU16, levels);
      for (uint64_t lanes = hn::BitsFromMask(kU16, own != Each(kNoLevel)); lanes != 0;
           lanes &= lanes - 1) {
        const int lane = std::countr_zero(lanes);
        const float contrast = contrasts[count] =
            Contrast(arguments, levels[lane],
                     [&](int d) HWY_ATTR { return histograms.Count(levels[lane] + d, x + lane); });
        count += contrast > 0;
        total += ToFixed(contrast);
        if (HWY_UNLIKELY(arguments.with_maps)) arguments.map(task, scale, x + lane, y) = contrast;
      }
    }
    if (count > 0)
      std::copy_n(contrasts, count,
                  arguments.scratch<float>(task, scale.list_offset) +
                      std::atomic_ref(sums.count).fetch_add(count, std::memory_order_relaxed));
  }
  AddToSum(sums.total, total);
}

void PrepareAny(const Arguments& arguments, Task task) {
  (arguments.depth == 8 ? Prepare<uint8_t> : Prepare<uint16_t>)(arguments, task);
}

void Analyse(Launcher& launcher, const Arguments& arguments) {
  launcher.LaunchCpu<PrepareAny>(
      kKernels[0], arguments.grid(DivideUp(arguments.size.height, kBandHeight)), arguments);
  for (int scale = 0; scale < kScales; ++scale) {
    launcher.LaunchCpu<Filter>(
        kKernels[1], arguments.grid(DivideUp(arguments.scales[scale].height, kBandHeight)),
        FilterLaunch{arguments, scale});
  }
  launcher.LaunchCpu<AddContrasts>(kKernels[2], arguments.grid(arguments.tiles(kContrastTile)),
                                   arguments);
  team::LaunchCpu<Select>(launcher, kKernels[3], arguments.grid(kScales), arguments);
}

}  // namespace
}  // namespace vmafd::cambi::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace vmafd::cambi {

HWY_EXPORT(Analyse);

void AnalyseOnCpu(Launcher& launcher, const Arguments& arguments) {
  HWY_DYNAMIC_DISPATCH(Analyse)(launcher, arguments);
}

}  // namespace vmafd::cambi
#endif
