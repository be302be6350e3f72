// PSNR on the CPU. A task takes one piece.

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
  // At 8 bits a lane takes a quarter of a piece at most, which cannot wrap it.
  I32 narrow = hn::Zero(kI32);
  U64 wide = hn::Zero(kU64);
  int i = 0;
  for (; i + 2 * kLanes <= length; i += 2 * kLanes) {
    PrefetchAhead(a + i);
    PrefetchAhead(b + i);
    const U16 errors = hn::AbsDiff(LoadWidened(kU16, a + i), LoadWidened(kU16, b + i));
    if constexpr (sizeof(T) == 1) {
      narrow = AddPairProducts(narrow, hn::BitCast(kI16, errors), hn::BitCast(kI16, errors));
    } else {
      wide = AddWidened(wide, hn::BitCast(kI32, hn::MulEven(errors, errors)));
      wide = AddWidened(wide, hn::BitCast(kI32, hn::MulOdd(errors, errors)));
    }
  }
  int64_t sum = Total(AddWidened(wide, narrow));
  for (; i < length; ++i) sum += (int64_t{a[i]} - b[i]) * (a[i] - b[i]);
  return sum;
}

template <typename T>
void SumPiece(const Arguments& arguments, Task task) {
  const Piece piece(arguments, task.x);
  const Batch& batch = arguments.batch;
  AddToSum(batch.sums.pair<int64_t>(task.y, task.z)[piece.plane],
           SumSquaredErrors(batch.reference<T>(task.y) + piece.offset,
                            batch.distorted<T>(task.y, task.z) + piece.offset, piece.length));
}

void SumAnyPiece(const Arguments& arguments, Task task) {
  (arguments.depth == 8 ? SumPiece<uint8_t> : SumPiece<uint16_t>)(arguments, task);
}

void SquaredErrors(Launcher& launcher, const Arguments& arguments) {
  launcher.LaunchCpu<SumAnyPiece>(
      kKernels[0], {arguments.all_pieces(), arguments.batch.frames, arguments.batch.renditions},
      arguments);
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
