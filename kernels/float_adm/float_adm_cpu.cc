// Float ADM on the CPU. A task takes a row of tiles.

#include <algorithm>

#include "kernels/float_adm/float_adm_kernels.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/float_adm/float_adm_cpu.cc"
#include "hwy/foreach_target.h"
// Per-target headers follow foreach_target.h.
#include "kernels/float_adm/float_adm_math-inl.h"
#include "kernels/planes/planes-inl.h"

HWY_BEFORE_NAMESPACE();
namespace vmafd::float_adm::HWY_NAMESPACE {
namespace {

struct Tile {
  int index;
  int left;
  int top;
  float weighted[kSums][kTile][kTile];
  // Vectors read one place beyond each end of a row.
  float maskers[2][kTile][1 + kTile + 1];
};

// The places of a tile, from `corner` on, that are its own and lie in `range`.
adm::Range Own(int corner, adm::Range range) {
  return {Max(range.begin - corner, 1), Min(range.end - corner, kInner + 1)};
}

template <typename T>
void TransformRow(const Arguments& arguments, const planes::View<T>& view, int left, int row,
                  Coefficients (&out)[kTile / kLanes]) {
  const adm::Axis& x = arguments.x;
  HWY_ALIGN float lines[2][2 * kTile + kLanes];
  for (int i = 0; i <= 2 * kTile; i += kLanes) {
    F32 in[4];
    HWY_UNROLL(4)
    for (int k = 0; k < 4; ++k)
      in[k] = LoadFloats(view, 2 * left - 1 + i, arguments.y.Input(2 * row - 1 + k),
                         x.written.begin, x.written.end, [&x](int at) { return x.Input(at); });
    hn::Store(Wavelet(false, in), kF32, lines[0] + i);
    hn::Store(Wavelet(true, in), kF32, lines[1] + i);
  }
  for (int i = 0; i < kTile; i += kLanes) {
    F32 in[2][4];
    HWY_UNROLL(4)
    for (int k = 0; k < 8; k += 2)
      hn::LoadInterleaved2(kF32, lines[k / 4] + 2 * i + k % 4, in[k / 4][k % 4],
                           in[k / 4][k % 4 + 1]);
    out[i / kLanes] = Across(in[0], in[1]);
  }
}

// A leader writes the reference's row to `kept`, and a follower reads it from there.
void ShareRow(planes::Part part, TileDetail& kept, int row,
              Coefficients (&reference)[kTile / kLanes]) {
  for (int band = 0; band < kBands; ++band) {
    for (int i = 0; i < kTile; i += kLanes) {
      F32& detail = reference[i / kLanes].detail[band];
      if (part == planes::Part::kLeader) {
        hn::StoreU(detail, kF32, kept[band][row] + i);
      } else {
        detail = hn::LoadU(kF32, kept[band][row] + i);
      }
    }
  }
}

template <typename T>
void DecoupleTile(const Arguments& arguments, Task task, Tile& tile) {
  const adm::Range columns = Own(tile.left, arguments.x.needed);
  const adm::Range rows = Own(tile.top, arguments.y.needed);
  for (int j = 0; j <= rows.end; ++j) {
    Coefficients pictures[2][kTile / kLanes];
    for (int picture = arguments.part == planes::Part::kFollower ? 1 : 0; picture < 2; ++picture) {
      TransformRow(arguments, arguments.pictures[picture].view<T>(arguments.batch, task.y, task.z),
                   tile.left, adm::Mirror(tile.top + j, arguments.y.size), pictures[picture]);
      if (arguments.scale + 1 == kScales || !rows.contains(j)) continue;
      HWY_ALIGN float line[kTile];
      for (int i = 0; i < kTile; i += kLanes)
        hn::Store(pictures[picture][i / kLanes].approximation, kF32, line + i);
      std::copy(
          line + columns.begin, line + columns.end,
          arguments.next[picture].view<float>(arguments.batch, task.y, task.z).row(tile.top + j) +
              (tile.left + columns.begin));
    }
    if (arguments.part != planes::Part::kAlone)
      ShareRow(arguments.part, arguments.kept_detail(task.y, tile.index), j, pictures[0]);
    for (int i = 0; i < kTile; i += kLanes) {
      const Weighted weighted =
          Decouple(pictures[0][i / kLanes].detail, pictures[1][i / kLanes].detail,
                   arguments.variant, arguments.scale);
      HWY_UNROLL(9)
      for (int sum = 0; sum < kSums; ++sum)
        hn::StoreU(weighted.at[sum], kF32, &tile.weighted[sum][j][i]);
      for (int role = 0; role < 2; ++role)
        hn::StoreU(weighted.Masker(role), kF32, &tile.maskers[role][j][1 + i]);
    }
    for (auto& maskers : tile.maskers) {
      float* masker = maskers[j] + 1;
      if (tile.left < 0) masker[0] = masker[2];
      if (tile.left + columns.end == arguments.x.size)
        masker[columns.end] = masker[columns.end - 1];
    }
  }
}

void AddTile(const Arguments& arguments, const Tile& tile, double* sums) {
  const adm::Range columns = Own(tile.left, arguments.x.scored);
  const adm::Range rows = Own(tile.top, arguments.y.scored);
  for (int role = 0; role < 3; ++role) {
    HWY_ALIGN double totals[kBands][kTile] = {};
    for (int j = rows.begin; j < rows.end; ++j) {
      for (int i = 0; i < kTile; i += kLanes) {
        const F32 threshold =
            role == 2 ? All(0)
                      : Threshold(
                            [&](int dx, int dy) HWY_ATTR {
                              return hn::LoadU(kF32, &tile.maskers[role][j + dy][1 + i + dx]);
                            },
                            arguments.variant);
        for (int band = 0; band < kBands; ++band) {
          const F32 term = Term(hn::LoadU(kF32, &tile.weighted[role * kBands + band][j][i]),
                                threshold, arguments.variant.exponent);
          double* total = totals[band] + i;
          hn::Store(hn::Load(kF64, total) + hn::PromoteLowerTo(kF64, term), kF64, total);
          hn::Store(hn::Load(kF64, total + kLanes / 2) + hn::PromoteUpperTo(kF64, term), kF64,
                    total + kLanes / 2);
        }
      }
    }
    for (int i = columns.begin; i < columns.end; ++i) {
      for (int band = 0; band < kBands; ++band) sums[role * kBands + band] += totals[band][i];
    }
  }
}

template <typename T>
void ScanTiles(const Arguments& arguments, Task task) {
  Tile tile{};
  for (int index = task.x * arguments.tiles_across();
       index < (task.x + 1) * arguments.tiles_across(); ++index) {
    tile.index = index;
    tile.left = arguments.left(index);
    tile.top = arguments.top(index);
    DecoupleTile<T>(arguments, task, tile);
    AddTile(arguments, tile, arguments.sums(task.y, task.z, index));
  }
}

void Scale(Launcher& launcher, const Arguments& arguments) {
  const Grid grid = {arguments.tiles() / arguments.tiles_across(), arguments.batch.frames,
                     arguments.batch.renditions};
  arguments.pictures[0].WithType([&](auto type) {
    launcher.LaunchCpu<ScanTiles<decltype(type)>>(kKernels[arguments.scale], grid, arguments);
  });
}

}  // namespace
}  // namespace vmafd::float_adm::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace vmafd::float_adm {

HWY_EXPORT(Scale);

void ScaleOnCpu(Launcher& launcher, const Arguments& arguments) {
  HWY_DYNAMIC_DISPATCH(Scale)(launcher, arguments);
}

}  // namespace vmafd::float_adm
#endif
