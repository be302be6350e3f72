// SpEED on the CPU. Each lane holds one whole sum, so any width gives the same bits.

#include <algorithm>
#include <vector>

#include "kernels/speed/speed_kernels.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/speed/speed_cpu.cc"
#include "hwy/foreach_target.h"
// Per-target headers follow foreach_target.h.
#include "kernels/planes/planes-inl.h"

HWY_BEFORE_NAMESPACE();
namespace vmafd::speed::HWY_NAMESPACE {
namespace {

using namespace vmafd::HWY_NAMESPACE;  // NOLINT(google-build-using-namespace)

// Shrink without a prescale. A task takes a row.
template <typename T>
void ShrinkRow(const Arguments& arguments, Task task) {
  if (arguments.skips(task)) return;
  constexpr int kOutputs = 64;
  const Source<T> source(arguments, arguments.subject(task));
  const planes::Plane plane = arguments.inputs[0][0];
  const planes::Taps& taps = arguments.shrinking_taps;
  float* out = arguments.shrunk(arguments.subject(task)) + task.x * arguments.width();
  HWY_ALIGN float down[kOutputs * kShrink + 2 * planes::Taps::kMaxRadius];
  for (int first = 0; first < arguments.width(); first += kOutputs) {
    const int count = Min(kOutputs, arguments.width() - first);
    // The filter is narrower than the plane, so what it mirrors at an edge lies among these too.
    const int left = Max(first * kShrink - taps.radius, 0);
    const int length = Min((first + count - 1) * kShrink + taps.radius + 1, plane.width) - left;
    // As Taps::Apply, with the taps in the outer loop: no addition then waits for the one before.
    std::fill_n(down, DivideUp(length, kLanes) * kLanes, 0.0f);
    for (int k = -taps.radius; k <= taps.radius; ++k) {
      const F32 tap = All(taps.at(k));
      const int y = task.x * kShrink + k;
      const T* ahead = source.first.row(Min(y + kShrink, plane.height - 1)) + left;
      for (int i = 0; i < length; i += kLanes) {
        Prefetch(ahead, i);
        F32 samples = LoadFloats(source.first, plane, left + i, y);
        if (source.temporal) samples = samples - LoadFloats(source.second, plane, left + i, y);
        hn::Store(hn::Load(kF32, down + i) + tap * samples, kF32, down + i);
      }
    }
    for (int i = first; i < first + count; ++i)
      out[i] =
          taps.Apply([&](int k) { return down[Reflect(i * kShrink + k, plane.width) - left]; });
  }
}

// Gives the bits of the kernel Detail, but filters each column once and not for every tap across.
// A task takes a plane.
void FindDetail(const Arguments& arguments, Task task) {
  if (arguments.skips(task)) return;
  const int width = arguments.width();
  const int height = arguments.height();
  const float* shrunk = arguments.shrunk(arguments.subject(task));
  float* detail = arguments.detail(arguments.subject(task));
  const planes::Taps& taps = arguments.mean_taps;
  std::vector<float> padded(width + 2 * taps.radius + kLanes);
  float* down = padded.data() + taps.radius;
  for (int y = 0; y < height; ++y) {
    const auto load = [&](int row, int x)
                          HWY_ATTR { return hn::LoadN(kF32, shrunk + row * width + x, width - x); };
    for (int x = 0; x < width; x += kLanes)
      hn::StoreU(Apply(taps, [&](int k) HWY_ATTR { return load(Reflect(y + k, height), x); }), kF32,
                 down + x);
    for (int k = 1; k <= taps.radius; ++k) {
      down[-k] = down[Reflect(-k, width)];
      down[width - 1 + k] = down[Reflect(width - 1 + k, width)];
    }
    for (int x = 0; x < width; x += kLanes) {
      const F32 mean = Apply(taps, [&](int k) HWY_ATTR { return hn::LoadU(kF32, down + x + k); });
      hn::StoreN(load(y, x) - mean, kF32, detail + y * width + x, width - x);
    }
  }
}

void Covariance(const Arguments& arguments, Task task) {
  if (arguments.skips(task)) return;
  constexpr int kPadded = 32;
  const int pitch = arguments.width();
  const Size patches = arguments.patches();
  const int count = patches.width * patches.height;
  const float* detail = arguments.detail(arguments.subject(task));
  // Calls `use(row, x, values)` for each vector of a patch. Lanes beyond the patch hold 0.
  const hn::CappedTag<float, 8> tag;
  constexpr int kPiece = hn::MaxLanes(tag);
  const auto each_piece = [&](int patch, auto use) HWY_ATTR {
    const float* corner = detail + patch / patches.width * pitch + patch % patches.width;
    HWY_UNROLL(5)
    for (int row = 0; row < kSide; ++row) {
      for (int x = 0; x < kSide; x += kPiece)
        use(row, x, hn::LoadN(tag, corner + row * pitch + x, kSide - x));
    }
  };
  HWY_ALIGN float totals[kSide][8] = {};
  for (int patch = 0; patch < count; ++patch) {
    each_piece(patch, [&](int row, int x, auto values) HWY_ATTR {
      hn::Store(hn::Load(tag, totals[row] + x) + values, tag, totals[row] + x);
    });
  }
  HWY_ALIGN double means[kPadded] = {};
  for (int i = 0; i < kOrder; ++i)
    means[i] = totals[i / kSide][i % kSide] / static_cast<float>(count);

  // Several patches at a time, so that the sums stay in registers meanwhile.
  constexpr int kPatches = 8;
  HWY_ALIGN double sums[kOrder][kPadded] = {};
  for (int first = 0; first < count; first += kPatches) {
    const int taken = Min(kPatches, count - first);
    HWY_ALIGN float elements[kPatches][kPadded] = {};
    for (int k = 0; k < taken; ++k) {
      // Each row overwrites the spare lanes of the one before.
      each_piece(first + k, [&](int row, int x, auto values) HWY_ATTR {
        hn::StoreU(values, tag, elements[k] + row * kSide + x);
      });
    }
    HWY_ALIGN double centred[kPatches][kPadded];
    for (int k = 0; k < kPatches; ++k) {
      for (int i = 0; i < kPadded; i += kLanes / 2) {
        const F64 element =
            hn::PromoteTo(kF64, hn::Load(hn::Rebind<float, decltype(kF64)>(), elements[k] + i));
        hn::Store(k < taken ? element - hn::Load(kF64, means + i) : hn::Zero(kF64), kF64,
                  centred[k] + i);
      }
    }
    for (int i = 0; i < kOrder; ++i) {
      F64 factors[kPatches];
      HWY_UNROLL(8)
      for (int k = 0; k < kPatches; ++k) factors[k] = hn::Set(kF64, centred[k][i]);
      for (int j = 0; j <= i; j += kLanes / 2) {
        F64 sum = hn::Load(kF64, sums[i] + j);
        HWY_UNROLL(8)
        for (int k = 0; k < kPatches; ++k) sum = sum + factors[k] * hn::Load(kF64, centred[k] + j);
        hn::Store(sum, kF64, sums[i] + j);
      }
    }
  }
  Matrix& covariance = arguments.model(arguments.subject(task)).covariance;
  for (int i = 0; i < kOrder; ++i) {
    for (int j = 0; j <= i; ++j)
      covariance[i][j] = covariance[j][i] = static_cast<float>(sums[i][j] / count);
  }
}

// Compiles a team's kernel for this instruction set, so that its loops use the widest vectors.
template <typename Kernel>
HWY_FLATTEN void RunWide(const Arguments& arguments, Task task) {
  typename Kernel::Memory memory;
  Kernel::Run(arguments, task, memory);
}

template <typename T>
void LaunchShrink(Launcher& launcher, const char* name, const Arguments& arguments) {
  if (arguments.resizer.taps > 0)
    return team::LaunchCpu<Shrink<T>>(launcher, name, Shrink<T>::GridOf(arguments), arguments);
  launcher.LaunchCpu<ShrinkRow<T>>(name, arguments.grid(arguments.height()), arguments);
}

void Analyse(Launcher& launcher, const KernelNames& names, const Arguments& arguments) {
  (arguments.inputs[0][0].depth == 8
       ? LaunchShrink<uint8_t>
       : LaunchShrink<uint16_t>)(launcher, names[kShrinking], arguments);
  launcher.LaunchCpu<FindDetail>(names[kDetail], arguments.grid(1), arguments);
  launcher.LaunchCpu<Covariance>(names[kCovariance], arguments.grid(1), arguments);
  launcher.LaunchCpu<RunWide<Decompose>>(names[kDecomposition], arguments.grid(2), arguments);
  launcher.LaunchCpu<RunWide<Entropy>>(
      names[kEntropy], arguments.grid(DivideUp(arguments.blocks(), Entropy::kBlocks)), arguments);
}

}  // namespace
}  // namespace vmafd::speed::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace vmafd::speed {

HWY_EXPORT(Analyse);

void AnalyseOnCpu(Launcher& launcher, const KernelNames& names, const Arguments& arguments) {
  HWY_DYNAMIC_DISPATCH(Analyse)(launcher, names, arguments);
}

}  // namespace vmafd::speed
#endif
