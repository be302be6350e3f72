#include "engine/device/device.h"

#include <sys/mman.h>

#include <cstdlib>

#include "base/status.h"

namespace vmafd {

#if !VMAFD_WITH_CUDA
absl::StatusOr<std::unique_ptr<Device>> OpenCudaDevice(int) {
  return absl::FailedPreconditionError("no usable GPU: this program was built without CUDA");
}
#endif

absl::StatusOr<std::unique_ptr<Device>> OpenDevice(const DeviceChoice& choice,
                                                   std::string* why_cpu) {
  if (choice.backend == Backend::kCpu) {
    if (choice.gpu) return Invalid("a GPU was chosen, but the back end is cpu");
    return OpenCpuDevice(choice.threads);
  }
  absl::StatusOr<std::unique_ptr<Device>> gpu = OpenCudaDevice(choice.gpu.value_or(0));
  if (gpu.ok() || choice.backend == Backend::kCuda || choice.gpu) return gpu;
  if (why_cpu != nullptr) *why_cpu = gpu.status().message();
  return OpenCpuDevice(choice.threads);
}

absl::StatusOr<uint8_t*> AllocatePageable(size_t bytes) {
  constexpr size_t kHugePage = size_t{2} << 20;
  void* data = nullptr;
  if (posix_memalign(&data, bytes >= kHugePage ? kHugePage : kAlignment, bytes) != 0) {
    return absl::ResourceExhaustedError(absl::StrCat("out of host memory for ", bytes, " bytes"));
  }
  // Fewer faults and TLB misses where the kernel grants it.
  if (bytes >= kHugePage) madvise(data, bytes, MADV_HUGEPAGE);
  return static_cast<uint8_t*>(data);
}

}  // namespace vmafd
