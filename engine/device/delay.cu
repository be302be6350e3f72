// A kernel that only takes time.

#include <cstdint>

namespace vmafd {
namespace {

__device__ uint64_t Nanoseconds() {
  uint64_t now;
  asm volatile("mov.u64 %0, %globaltimer;" : "=l"(now));
  return now;
}

__global__ void Delay(int microseconds) {
  if (microseconds == 0) return;
  const uint64_t end = Nanoseconds() + uint64_t{1000} * microseconds;
  while (Nanoseconds() < end) __nanosleep(500);
}

}  // namespace

const void* DelayKernel() { return reinterpret_cast<const void*>(Delay); }

}  // namespace vmafd
