// PSNR on the CPU. A task takes one piece.

#include <algorithm>

#include "kernels/psnr/psnr_kernels.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/psnr/psnr_cpu.cc"
#include "hwy/foreach_target.h"
// Per-target headers follow foreach_target.h.
#include "kernels/common/simd-inl.h"

HWY_BEFORE_NAMESPACE();
namespace vmafd::psnr::HWY_NAMESPACE {
namespace {

using namespace vmafd::HWY_NAMESPACE;  // NOLINT(google-build-using-namespace)

template <typename T>
int64_t SumSquaredErrors(const T* a, const T* b, int length) {
  constexpr hn::Repartition<T, TagI32> kSamples;
  constexpr int kSpan = hn::MaxLanes(kSamples);
  // At 8 bits a lane takes an eighth of a piece at most, which cannot wrap it.
  I32 narrow[2] = {hn::Zero(kI32), hn::Zero(kI32)};
  U64 wide = hn::Zero(kU64);
  int i = 0;
  for (; i + kSpan <= length; i += kSpan) {
    PrefetchAhead(a + i);
    PrefetchAhead(b + i);
    const auto errors = hn::AbsDiff(hn::LoadU(kSamples, a + i), hn::LoadU(kSamples, b + i));
    if constexpr (sizeof(T) == 1) {
      const I16 even = hn::BitCast(kI16, hn::PromoteEvenTo(kU16, errors));
      const I16 odd = hn::BitCast(kI16, hn::PromoteOddTo(kU16, errors));
      narrow[0] = AddPairProducts(narrow[0], even, even);
      narrow[1] = AddPairProducts(narrow[1], odd, odd);
    } else {
      wide = AddWidened(wide, hn::BitCast(kI32, hn::MulEven(errors, errors)));
      wide = AddWidened(wide, hn::BitCast(kI32, hn::MulOdd(errors, errors)));
    }
  }
  int64_t sum = Total(AddWidened(AddWidened(wide, narrow[0]), narrow[1]));
  for (; i < length; ++i) sum += (int64_t{a[i]} - b[i]) * (a[i] - b[i]);
  return sum;
}

// The squared errors and the moments of luma together.
template <typename T>
void AddWithMoments(const T* reference, const T* distorted, int length, int64_t* sums) {
  constexpr int kSpan = 2 * kLanes;
  // A span adds less than 2^25 to a lane.
  constexpr int kRun = 128 * kSpan;
  constexpr int kTerms = 1 + kMoments;
  U64 totals[kTerms];
  for (U64& total : totals) total = hn::Zero(kU64);
  for (int first = 0; first < length; first += kRun) {
    I32 runs[kTerms];
    for (I32& run : runs) run = hn::Zero(kI32);
    const auto add = [&](const T* a, const T* b) HWY_ATTR {
      const I16 x = LoadWidened(kI16, a);
      const I16 y = LoadWidened(kI16, b);
      const I16 one = hn::Set(kI16, 1);
      const I16 error = hn::Sub(x, y);
      const I16 factors[kTerms][2] = {{error, error}, {x, one}, {y, one}, {x, x}, {y, y}};
      HWY_UNROLL(5)
      for (int i = 0; i < kTerms; ++i)
        runs[i] = AddPairProducts(runs[i], factors[i][0], factors[i][1]);
    };
    const int last = Min(first + kRun, length);
    int at = first;
    for (; at + kSpan <= last; at += kSpan) {
      PrefetchAhead(reference + at);
      PrefetchAhead(distorted + at);
      add(reference + at, distorted + at);
    }
    if (at < last) {
      T rest[2][kSpan] = {};
      std::copy(reference + at, reference + last, rest[0]);
      std::copy(distorted + at, distorted + last, rest[1]);
      add(rest[0], rest[1]);
    }
    HWY_UNROLL(5)
    for (int i = 0; i < kTerms; ++i) totals[i] = AddWidened(totals[i], runs[i]);
  }
  AddToSum(sums[kSquaredErrors], Total(totals[0]));
  for (int i = 0; i < kMoments; ++i) AddToSum(sums[kReference + i], Total(totals[1 + i]));
}

template <typename T>
void SumPiece(const Arguments& arguments, Task task) {
  const Piece piece(arguments, task.x);
  const T* reference = arguments.batch.reference<T>(task.y) + piece.offset;
  const T* distorted = arguments.batch.distorted<T>(task.y, task.z) + piece.offset;
  int64_t* sums = arguments.batch.sums.pair<int64_t>(task.y, task.z);
  if (arguments.with_moments && piece.plane == 0)
    return AddWithMoments(reference, distorted, piece.length, sums);
  AddToSum(sums[kSquaredErrors + piece.plane],
           SumSquaredErrors(reference, distorted, piece.length));
}

void SumAnyPiece(const Arguments& arguments, Task task) {
  (arguments.depth == 8 ? SumPiece<uint8_t> : SumPiece<uint16_t>)(arguments, task);
}

void SquaredErrors(Launcher& launcher, const Arguments& arguments) {
  launcher.LaunchCpu<SumAnyPiece>(
      arguments.kernel,
      {arguments.all_pieces(), arguments.batch.frames, arguments.batch.renditions}, arguments);
  if (arguments.with_map)
    team::LaunchCpu<ErrorSizes>(launcher, kKernels[1], ErrorSizes::GridOf(arguments), arguments);
}

}  // namespace
}  // namespace vmafd::psnr::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace vmafd::psnr {

HWY_EXPORT(SquaredErrors);

void SquaredErrorsOnCpu(Launcher& launcher, const Arguments& arguments) {
  HWY_DYNAMIC_DISPATCH(SquaredErrors)(launcher, arguments);
}

}  // namespace vmafd::psnr
#endif
