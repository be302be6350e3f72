// Kernels whose one scalar body serves both back ends. They suit work that is small or ordered.
//
// Such a kernel is a struct with the types Arguments and Memory, and
//
//   static VMAFD_HOST_DEVICE void Run(const Arguments&, Task, Memory&);
//
// On the GPU every thread of a block runs that, and Memory is their shared memory. On the CPU one
// thread does. So only the bodies of team::For may write to memory.
#pragma once

#include <cstdint>

#include "kernels/common/launcher.h"

namespace vmafd::team {

// Deals body(0) to body(count - 1) out to the team, and waits for all of them.
template <typename Body>
VMAFD_HOST_DEVICE void For(int count, Body body) {
#ifdef __CUDA_ARCH__
  for (int i = threadIdx.x; i < count; i += blockDim.x) body(i);
  __syncthreads();
#else
  for (int i = 0; i < count; ++i) body(i);
#endif
}

template <typename Body>
VMAFD_HOST_DEVICE void Once(Body body) {
  For(1, [&](int) { body(); });
}

// Adds to a sum that only this team adds to.
VMAFD_HOST_DEVICE void Add(uint32_t& sum, uint32_t term) {
#ifdef __CUDA_ARCH__
  atomicAdd(&sum, term);
#else
  sum += term;
#endif
}

// Item k of one of `parts` parts of `length` items, dealt out so that reads follow each other in
// memory.
VMAFD_HOST_DEVICE int Interleaved(int part, int k, [[maybe_unused]] int parts,
                                  [[maybe_unused]] int length) {
#ifdef __CUDA_ARCH__
  return k * parts + part;
#else
  return part * length + k;
#endif
}

// How many of `count` neighbouring items a body should take: all where they can share vectors.
VMAFD_HOST_DEVICE constexpr int Together([[maybe_unused]] int count) {
#ifdef __CUDA_ARCH__
  return 1;
#else
  return count;
#endif
}

struct NoMemory {};

#ifdef __CUDACC__
template <typename Kernel, int kThreads>
__global__ void __launch_bounds__(kThreads)
    Run(const __grid_constant__ typename Kernel::Arguments arguments) {
  __shared__ typename Kernel::Memory memory;
  Kernel::Run(
      arguments,
      {static_cast<int>(blockIdx.x), static_cast<int>(blockIdx.y), static_cast<int>(blockIdx.z)},
      memory);
}

template <typename Kernel, int kThreads>
void LaunchCuda(Launcher& launcher, const char* name, Grid grid,
                const typename Kernel::Arguments& arguments) {
  launcher.LaunchCuda(name, Run<Kernel, kThreads>, grid, kThreads, arguments);
}
#else
template <typename Kernel>
void RunAlone(const typename Kernel::Arguments& arguments, Task task) {
  typename Kernel::Memory memory;
  Kernel::Run(arguments, task, memory);
}

template <typename Kernel>
void LaunchCpu(Launcher& launcher, const char* name, Grid grid,
               const typename Kernel::Arguments& arguments) {
  launcher.LaunchCpu<RunAlone<Kernel> >(name, grid, arguments);
}
#endif

}  // namespace vmafd::team
