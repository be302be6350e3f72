// Runs CUDA calls on one GPU, and turns their results into statuses. It includes nothing of CUDA's,
// so that a test can give it a made-up runtime with two GPUs.
#pragma once

#include <algorithm>
#include <array>
#include <string_view>

#include "absl/status/status.h"
#include "absl/strings/str_cat.h"

namespace vmafd {

inline constexpr int kCudaOutOfMemory = 2;

// Whether a cudaError_t spoils the context, so that all CUDA work fails until the process restarts.
constexpr bool IsStickyCudaError(int error) {
  constexpr std::array kSticky = {
      // The hardware or the driver has gone: no GPU available, an uncorrectable error of ECC or
      // NVLink, an error that the GPU has contained, a destroyed context, an unknown error.
      46, 214, 220, 226, 709, 999,
      // A kernel has failed: a bad address, a timeout, an assertion, a bad stack, instruction,
      // alignment, address space or program counter, any other exception, leaked tensor memory.
      700, 702, 710, 714, 715, 716, 717, 718, 719, 721,
      // MPS has ended this client, or an external device has failed.
      810, 911};
  return std::ranges::find(kSticky, error) != kSticky.end();
}

// Whether it says that the driver can neither run this build's machine code nor compile its PTX:
// there is none for the GPU, the compiler is missing or turned off, or the PTX is too new for it.
constexpr bool MeansNoCodeForGpu(int error) {
  return error == 209 || (error >= 221 && error <= 223);
}

// `Runtime` has the static functions GetDevice, SetDevice, ClearError and Describe. Thread-safe.
template <typename Runtime>
class GpuBinding {
 public:
  explicit GpuBinding(int gpu) : gpu_(gpu) {}

  // Calls `function` with this GPU as the thread's current one. `what` leads an error's message.
  template <typename Function, typename... Arguments>
  absl::Status Call(std::string_view what, Function function, Arguments... arguments) const {
    // Only the runtime knows the current GPU: another engine, or the program around this library,
    // may have changed it since the last call.
    int current = -1;
    if (Runtime::GetDevice(&current) != 0 || current != gpu_) {
      if (const int error = Runtime::SetDevice(gpu_)) return Failure(error, "selecting the GPU");
    }
    const int error = function(arguments...);
    return error == 0 ? absl::OkStatus() : Failure(error, what);
  }

 private:
  static absl::Status Failure(int error, std::string_view what) {
    // Takes an error that is not sticky off this thread, lest a later call report it.
    Runtime::ClearError();
    absl::StatusCode code = absl::StatusCode::kInternal;
    if (IsStickyCudaError(error)) code = absl::StatusCode::kUnavailable;
    if (error == kCudaOutOfMemory) code = absl::StatusCode::kResourceExhausted;
    const char* const remedy =
        MeansNoCodeForGpu(error)
            ? "; this build has no machine code for this GPU, and the driver cannot compile its "
              "PTX: use the archive of `./dev package`, or a driver as new as the CUDA toolkit"
            : "";
    return absl::Status(code, absl::StrCat(what, ": ", Runtime::Describe(error), remedy));
  }

  int gpu_;
};

}  // namespace vmafd
