// How a metric runs kernels. It never sees a stream, and can neither allocate, clear nor wait.
#pragma once

#include <atomic>
#include <cstddef>
#include <type_traits>

#include "kernels/common/batch.h"

namespace vmafd {

// Blocks of threads on the GPU. On the CPU, tasks that each run on one thread.
struct Grid {
  int x = 1;
  int y = 1;
  int z = 1;
};

// A position in a grid.
struct Task {
  int x;
  int y;
  int z;
};

inline constexpr size_t kMaxKernelArgumentBytes = 1024;

// One call of a kernel. Exactly one of the two entries is set.
struct KernelCall {
  // A label of /metrics, from the metric's list of kernels. It has static storage.
  const char* name;
  Grid grid;
  // Copied by the call that takes this.
  const void* arguments;
  size_t argument_bytes;
  void (*cpu_entry)(const void* arguments, Task task) = nullptr;
  const void* cuda_entry = nullptr;
  int cuda_threads = 0;
};

// A stream together with a batch whose sums and cells are already cleared on that stream. Kernels
// run in the order of their launches. The engine reports a failed launch.
class Launcher {
 public:
  virtual ~Launcher() = default;

  virtual const Batch& batch() const = 0;
  virtual bool on_gpu() const = 0;
  // How many CPU threads or GPU warps the device runs at a time: a guide to splitting work.
  virtual int parallelism() const = 0;

  template <auto kKernel, typename Arguments>
  void LaunchCpu(const char* name, Grid grid, const Arguments& arguments) {
    KernelCall call = Describe(name, grid, arguments);
    call.cpu_entry = [](const void* bytes, Task task) {
      kKernel(*static_cast<const Arguments*>(bytes), task);
    };
    Launch(call);
  }

  template <typename Arguments>
  void LaunchCuda(const char* name, void (*kernel)(Arguments), Grid grid, int threads,
                  const Arguments& arguments) {
    KernelCall call = Describe(name, grid, arguments);
    call.cuda_entry = reinterpret_cast<const void*>(kernel);
    call.cuda_threads = threads;
    Launch(call);
  }

  // The length of the pieces to cut `lines` lines of `length` into, so that the device is filled
  // about `waves` times: from `shortest` to `longest`, and as even as can be.
  int PieceLength(int length, int lines, int shortest, int longest, int waves = 1) const {
    const int wanted = DivideUp(parallelism() * waves, lines);
    const int pieces = Clamp(wanted, DivideUp(length, longest), DivideUp(length, shortest));
    return DivideUp(length, pieces);
  }

 private:
  template <typename Arguments>
  static KernelCall Describe(const char* name, Grid grid, const Arguments& arguments) {
    static_assert(std::is_trivially_copyable_v<Arguments>);
    static_assert(sizeof(Arguments) <= kMaxKernelArgumentBytes);
    return {name, grid, &arguments, sizeof(Arguments)};
  }

  virtual void Launch(const KernelCall& call) = 0;
};

// Adds to a sum that other CPU tasks of the same launch add to.
template <typename T>
void AddToSum(T& sum, std::type_identity_t<T> term) {
  std::atomic_ref<T>(sum).fetch_add(term, std::memory_order_relaxed);
}

}  // namespace vmafd

// Calls `name`OnCuda or `name`OnCpu, whichever the launcher's device runs. A build without CUDA has
// no GPU device.
#if VMAFD_WITH_CUDA
#define VMAFD_LAUNCH(name, launcher, ...) \
  ((launcher).on_gpu() ? name##OnCuda(launcher, __VA_ARGS__) : name##OnCpu(launcher, __VA_ARGS__))
#else
#define VMAFD_LAUNCH(name, launcher, ...) name##OnCpu(launcher, __VA_ARGS__)
#endif
