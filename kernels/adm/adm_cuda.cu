// ADM on the GPU. A warp walks down a strip with one column of coefficients in each lane. It keeps
// the rows above in registers, and takes what it needs of its neighbours by shuffles.

#include "kernels/adm/adm_kernels.h"
#include "kernels/common/warp.cuh"

namespace vmafd::adm {
namespace {

constexpr int kWarps = 4;
constexpr int kThreads = kWarps * kWarpSize;
// Lanes 0 and 30 hold the neighbours that mask the strip's edges, and lane 31 only feeds lane 30.
constexpr int kStripWidth = kWarpSize - 3;

// A division takes 17 instructions. Most sizes are small, so their entries stay in the cache.
struct Inverses {
  uint32_t of[kLargestInverted + 1];
};

constexpr Inverses MakeInverses() {
  Inverses inverses{};
  for (uint32_t size = 0; size <= kLargestInverted; ++size) inverses.of[size] = InverseOf(size);
  return inverses;
}

__device__ constexpr Inverses kInverses = MakeInverses();

struct Coefficients {
  int32_t approximation;
  int32_t detail[kBands];
};

// Loads into a whole register. A narrow value that waits for the next row would be widened twice.
template <typename T>
__device__ __forceinline__ int32_t LoadIntoWord(const T* from) {
  int32_t value;
  if constexpr (std::is_same_v<T, uint8_t>) {
    asm("ld.global.nc.u8 %0, [%1];" : "=r"(value) : "l"(from));
  } else if constexpr (std::is_same_v<T, int16_t>) {
    asm("ld.global.nc.s16 %0, [%1];" : "=r"(value) : "l"(from));
  } else {
    value = __ldg(from);
  }
  return value;
}

// The four inputs of one column that the vertical filters read.
template <typename T, int kScale>
class Window {
 public:
  __device__ __forceinline__ void Advance(int32_t upper, int32_t lower, int depth) {
    const int centre = kScale > 0 ? 0 : 1 << (depth - 1);
    in_[0] = in_[2], in_[1] = in_[3], in_[2] = upper - centre, in_[3] = lower - centre;
  }

  __device__ __forceinline__ int32_t Filtered(bool high, int depth) const {
    using Sum = std::conditional_t<kScale <= 1, int32_t, int64_t>;
    return Wavelet<Sum>(high, in_, VerticalShift(kScale, depth));
  }

 private:
  int32_t in_[4] = {};
};

// Bytes lie in one word, and one instruction takes two of them through their taps. The sum is
// linear, so it can start with what the samples' centre would take away.
template <>
class Window<uint8_t, 0> {
 public:
  __device__ __forceinline__ void Advance(uint32_t upper, uint32_t lower, int) {
    in_ = __byte_perm(in_, __byte_perm(upper, lower, 0x0040), 0x5432);
  }

  __device__ __forceinline__ int32_t Filtered(bool high, int) const {
    const auto taps = [high](int k) { return (Tap(high, k) & 0xffff) | Tap(high, k + 1) << 16; };
    int32_t sum = 128 - 128 * (Tap(high, 0) + Tap(high, 1) + Tap(high, 2) + Tap(high, 3));
    asm("dp2a.lo.s32.u32 %0, %1, %2, %0;" : "+r"(sum) : "r"(taps(0)), "r"(in_));
    asm("dp2a.hi.s32.u32 %0, %1, %2, %0;" : "+r"(sum) : "r"(taps(2)), "r"(in_));
    return sum >> VerticalShift(0, 8);
  }

 private:
  uint32_t in_ = 0;
};

// The wavelet transform of one picture. A lane reads the first two of its four input columns.
template <typename T, int kScale>
class Transform {
 public:
  __device__ Transform(const Arguments& arguments, const T* plane, int column, int first_row)
      : arguments_(arguments),
        columns_{plane + arguments.geometry.x.Input(2 * column - 1),
                 plane + arguments.geometry.x.Input(2 * column)} {
    Fetch(2 * first_row - 1);
    Advance();
    Fetch(2 * first_row + 1);
  }

  // Rows come in order. The next one's inputs are on their way meanwhile.
  __device__ __forceinline__ Coefficients Row(int row) {
    using HorizontalSum = std::conditional_t<kScale == 0, int32_t, int64_t>;
    Advance();
    Fetch(2 * row + 3);
    int32_t lines[2][4];
#pragma unroll
    for (int high = 0; high < 2; ++high) {
#pragma unroll
      for (int column = 0; column < 2; ++column) {
        lines[high][column] = windows_[column].Filtered(high, arguments_.depth);
        lines[high][column + 2] = __shfl_down_sync(kWholeWarp, lines[high][column], 1);
      }
    }
    const auto across = [&](bool vertical_high, bool high) {
      return Wavelet<HorizontalSum>(high, lines[vertical_high], HorizontalShift(kScale));
    };
    return {across(false, false), {across(true, false), across(false, true), across(true, true)}};
  }

 private:
  __device__ __forceinline__ void Fetch(int input_row) {
    const Geometry& geometry = arguments_.geometry;
#pragma unroll
    for (int k = 0; k < 2; ++k) {
      const uint32_t start = geometry.y.Input(input_row + k) * geometry.x.input_size;
      fetched_[0][k] = LoadIntoWord(columns_[0] + start);
      fetched_[1][k] = LoadIntoWord(columns_[1] + start);
    }
  }

  __device__ __forceinline__ void Advance() {
#pragma unroll
    for (int column = 0; column < 2; ++column)
      windows_[column].Advance(fetched_[column][0], fetched_[column][1], arguments_.depth);
  }

  const Arguments& arguments_;
  const T* columns_[2];
  int32_t fetched_[2][2];
  Window<T, kScale> windows_[2];
};

// One role of a position: a signal, and the masker that goes with it.
struct Masking {
  uint32_t signal[kBands];
  uint32_t neighbour;
  // What the centre has beyond its share of the 3x3 sum of `neighbour`.
  uint32_t centre_extra;
};

// Adds rows across a warp. The lanes' terms wait in shared memory until there are enough for each
// lane to add up one row of one sum.
class RowAdder {
 public:
  static constexpr int kStagePitch = kWarpSize + 1;
  using Stage = int64_t[kWarpSize][kStagePitch];

  // Each row has `pair_sums` terms, then `reference_sums`.
  __device__ RowAdder(Stage& stage, int64_t* pair_cells, int pair_sums, int64_t* reference_cells,
                      int reference_sums)
      : stage_(stage), next_term_(&stage[0][Lane()]), sums_(pair_sums + reference_sums) {
    const int rows = kWarpSize / sums_;
    const int row = Lane() / sums_;
    const int sum = Lane() % sums_;
    const bool pair = sum < pair_sums;
    cell_ = pair ? pair_cells + row * kPairSums + sum
                 : reference_cells + row * kBands + (sum - pair_sums);
    cell_step_ = rows * (pair ? kPairSums : kBands);
  }

  __device__ __forceinline__ void Set(int sum, int64_t term) {
    next_term_[sum * kStagePitch] = term;
  }

  // Only lanes [first, end) count.
  __device__ __forceinline__ void EndRow(bool last, int first, int end) {
    used_ += sums_;
    next_term_ += sums_ * kStagePitch;
    if (!last && used_ + sums_ <= kWarpSize) return;
    __syncwarp();
    if (Lane() < used_) {
      uint64_t total = 0;
      if (end - first == kStripWidth) {
#pragma unroll
        for (int lane = 1; lane <= kStripWidth; ++lane) total += stage_[Lane()][lane];
      } else {
#pragma unroll 1
        for (int lane = first; lane < end; ++lane) total += stage_[Lane()][lane];
      }
      AtomicAdd(cell_, total);
    }
    __syncwarp();
    cell_ += cell_step_;
    next_term_ -= used_ * kStagePitch;
    used_ = 0;
  }

 private:
  Stage& stage_;
  int64_t* next_term_;
  int sums_;
  int used_ = 0;
  int64_t* cell_;
  int cell_step_;
};

struct Launch {
  Arguments arguments;
  int strips_across;
  int strip_height;
};

// kRoles is 1 for the restored detail alone, and 2 with the added impairment.
template <typename T, int kScale, int kRoles, bool kWholeLimit>
__global__ void __launch_bounds__(kThreads, 5) Adm(const __grid_constant__ Launch launch) {
  __shared__ RowAdder::Stage stages[kWarps];
  const Arguments& arguments = launch.arguments;
  const Geometry& geometry = arguments.geometry;
  const Axis& x = geometry.x;
  const Axis& y = geometry.y;
  const int frame = blockIdx.y;
  const int rendition = blockIdx.z;
  const int strip = WarpInGrid();
  const int left = x.needed.begin + strip % launch.strips_across * kStripWidth;
  const int top = y.needed.begin + strip / launch.strips_across * launch.strip_height;
  const int bottom = Min(top + launch.strip_height, y.needed.end);
  if (top >= bottom) return;

  const int column = left - 1 + Lane();
  const bool owns_column = Lane() >= 1 && Lane() <= kStripWidth && column < x.needed.end;
  const Range lanes = {Max(x.scored.begin - left, 0) + 1,
                       Min(x.scored.end - left, kStripWidth) + 1};
  const Range rows = {Max(top, y.scored.begin), Min(bottom, y.scored.end)};
  const bool scores = lanes.size() > 0 && rows.size() > 0;
  const Range ring = scores ? Range{rows.begin - 1, rows.end + 1} : Range{top, top};
  const int first_row = Max(Min(top, ring.begin), 0);
  const int left_lane = Lane() + Mirror(column - 1, x.size) - column;
  const int right_lane = Lane() + Mirror(column + 1, x.size) - column;

  using Output = Approximation<kScale>;
  Output* reference_output = arguments.reference_output<Output>(frame, rendition);
  Output* distorted_output = arguments.distorted_output<Output>(frame, rendition);
  const bool leads = arguments.leads(rendition);
  Transform<T, kScale> reference(arguments, arguments.reference<T>(frame), column, first_row);
  Transform<T, kScale> distorted(arguments, arguments.distorted<T>(frame, rendition), column,
                                 first_row);
  RowAdder adder(stages[threadIdx.x / kWarpSize],
                 arguments.pair_cells(frame, rendition, rows.begin), kRoles * kBands,
                 arguments.reference_cells(frame, rows.begin), leads ? kBands : 0);

  const bool hands_on = kScale + 1 < kScales && owns_column && distorted_output != nullptr;
  const bool hands_reference_on = hands_on && reference_output != nullptr;
  Coefficients o;
  Coefficients t;
  const auto transform = [&](int row) {
    o = reference.Row(row);
    t = distorted.Row(row);
    if (row < top || row >= bottom) return;
    const uint32_t place = row * x.size + column;
    if (hands_reference_on) reference_output[place] = o.approximation;
    if (hands_on) distorted_output[place] = t.approximation;
  };

  int row = first_row;
#pragma unroll 1
  for (; row < ring.begin; ++row) transform(row);
  // Each turn transforms `row` and scores the row above it.
  Masking above[kRoles] = {};
  uint32_t two_above[kRoles] = {};
  uint32_t magnitudes_above[kBands] = {};
#pragma unroll 1
  for (; row < ring.end; ++row) {
    transform(row);
    const bool aligned = SameDirection<std::conditional_t<kScale == 0, int32_t, int64_t>>(
        o.detail[0], o.detail[1], t.detail[0], t.detail[1]);
    Masking here[kRoles] = {};
#pragma unroll
    for (int band = 0; band < kBands; ++band) {
      const int32_t restored = Restored<kScale, kWholeLimit>(
          o.detail[band], t.detail[band], aligned, arguments.variant.gain_limit,
          [](uint32_t size) { return __ldg(kInverses.of + size); });
      const uint32_t multiplier = arguments.variant.multipliers[kScale][band == kDiagonal];
      const Weighted parts[2] = {Weigh<kScale>(restored, multiplier, band),
                                 Weigh<kScale>(t.detail[band] - restored, multiplier, band)};
#pragma unroll
      for (int role = 0; role < kRoles; ++role) {
        here[role].signal[band] = parts[role].signal;
        here[role].neighbour += parts[1 - role].neighbour;
        here[role].centre_extra += parts[1 - role].centre - parts[1 - role].neighbour;
      }
    }

    if (rows.contains(row - 1)) {
#pragma unroll
      for (int role = 0; role < kRoles; ++role) {
        const uint32_t below = row == y.size ? above[role].neighbour : here[role].neighbour;
        const uint32_t sum = (row == 1 ? below : two_above[role]) + above[role].neighbour + below;
        const uint32_t threshold = __shfl_sync(kWholeWarp, sum, left_lane) + sum +
                                   __shfl_sync(kWholeWarp, sum, right_lane) +
                                   above[role].centre_extra;
#pragma unroll
        for (int band = 0; band < kBands; ++band) {
          adder.Set(role * kBands + band, MaskedTerm<kScale>(above[role].signal[band], threshold,
                                                             band, geometry.cube_shift[band]));
        }
      }
      if (leads) {
#pragma unroll
        for (int band = 0; band < kBands; ++band) {
          adder.Set(kRoles * kBands + band,
                    ReferenceTerm<kScale>(magnitudes_above[band], geometry.reference_cube_shift));
        }
      }
      adder.EndRow(row == rows.end, lanes.begin, lanes.end);
    }
#pragma unroll
    for (int role = 0; role < kRoles; ++role) {
      two_above[role] = above[role].neighbour;
      above[role] = here[role];
    }
#pragma unroll
    for (int band = 0; band < kBands; ++band) magnitudes_above[band] = Magnitude(o.detail[band]);
  }
#pragma unroll 1
  for (; row < bottom; ++row) transform(row);
}

// A warp takes one sum.
__global__ void __launch_bounds__(kThreads)
    AdmRows(const __grid_constant__ RowArguments arguments) {
  const int index = WarpInGrid();
  if (index >= arguments.sums(blockIdx.z)) return;
  const RowCells cells = arguments.Of(blockIdx.y, blockIdx.z, index);
  uint64_t sum = 0;
#pragma unroll 8
  for (int row = Lane(); row < cells.rows; row += kWarpSize) sum += cells.Rounded(row);
  AddWarpToSum(cells.sum, sum);
}

template <int kRoles, bool kWholeLimit>
auto KernelFor(const Arguments& arguments) {
  constexpr void (*kByScale[kScales])(Launch) = {
      Adm<uint16_t, 0, kRoles, kWholeLimit>, Adm<int16_t, 1, kRoles, kWholeLimit>,
      Adm<int32_t, 2, kRoles, kWholeLimit>, Adm<int32_t, 3, kRoles, kWholeLimit>};
  return arguments.scale == 0 && arguments.depth == 8 ? Adm<uint8_t, 0, kRoles, kWholeLimit>
                                                      : kByScale[arguments.scale];
}

template <int kRoles>
auto KernelFor(const Arguments& arguments) {
  return arguments.variant.gain_limit.whole.exists() ? KernelFor<kRoles, true>(arguments)
                                                     : KernelFor<kRoles, false>(arguments);
}

}  // namespace

void ScaleOnCuda(Launcher& launcher, const Arguments& arguments) {
  const Batch& batch = arguments.batch;
  const int rows = arguments.geometry.y.needed.size();
  const int across = DivideUp(arguments.geometry.x.needed.size(), kStripWidth);
  // A strip also works through the row above it and the one below, so tall ones are cheaper.
  const int height = launcher.PieceLength(rows, across * batch.frames * batch.renditions, 4, 64);
  launcher.LaunchCuda(
      kKernels[arguments.scale],
      arguments.with_added ? KernelFor<2>(arguments) : KernelFor<1>(arguments),
      {DivideUp(across * DivideUp(rows, height), kWarps), batch.frames, batch.renditions}, kThreads,
      Launch{arguments, across, height});
}

void AddRowsOnCuda(Launcher& launcher, const RowArguments& arguments) {
  launcher.LaunchCuda(
      kKernels[kScales], AdmRows,
      {DivideUp(arguments.sums(0), kWarps), arguments.batch.frames, arguments.batch.renditions},
      kThreads, arguments);
}

}  // namespace vmafd::adm
