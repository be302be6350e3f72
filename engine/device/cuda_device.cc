// The CUDA back end. Everything lives in the GPU's primary context, which is the one that the
// runtime uses on every thread. The runtime is linked statically and finds the driver when it
// starts, so the programs also run where there is none.

#include <cuda.h>
#include <cuda_runtime_api.h>

#include <algorithm>
#include <atomic>
#include <cstdlib>

#include "absl/log/check.h"
#include "base/status.h"
#include "engine/device/device.h"
#include "engine/device/gpu_binding.h"

namespace vmafd {

// From delay.cu. It takes a number of microseconds.
const void* DelayKernel();

namespace {

struct CudaRuntime {
  static int GetDevice(int* gpu) { return cudaGetDevice(gpu); }
  static int SetDevice(int gpu) { return cudaSetDevice(gpu); }
  static void ClearError() { cudaGetLastError(); }
  static const char* Describe(int error) {
    return cudaGetErrorString(static_cast<cudaError_t>(error));
  }
};

using Binding = GpuBinding<CudaRuntime>;

static_assert(MeansNoCodeForGpu(cudaErrorUnsupportedPtxVersion) &&
              MeansNoCodeForGpu(cudaErrorNoKernelImageForDevice));
static_assert(kCudaOutOfMemory == cudaErrorMemoryAllocation);
static_assert(IsStickyCudaError(cudaErrorIllegalAddress) && IsStickyCudaError(cudaErrorAssert) &&
              IsStickyCudaError(cudaErrorLaunchFailure) &&
              IsStickyCudaError(cudaErrorECCUncorrectable) &&
              !IsStickyCudaError(cudaErrorLaunchOutOfResources));

// Releases fail only once the context is lost, which the work in flight reports.
class CudaEvent final : public Event {
 public:
  CudaEvent(Binding gpu, cudaEvent_t event) : gpu_(gpu), event_(event) {}
  ~CudaEvent() override { gpu_.Call("", cudaEventDestroy, event_).IgnoreError(); }

  static cudaEvent_t Handle(const Event& event) {
    return static_cast<const CudaEvent&>(event).event_;
  }

  absl::Status Wait() override {
    return gpu_.Call("waiting for the GPU", cudaEventSynchronize, event_);
  }

  absl::StatusOr<double> SecondsSince(const Event& earlier) const override {
    float milliseconds = 0;
    VMAFD_RETURN_IF_ERROR(
        gpu_.Call("timing events", cudaEventElapsedTime, &milliseconds, Handle(earlier), event_));
    return milliseconds * 1e-3;
  }

 private:
  Binding gpu_;
  cudaEvent_t event_;
};

class CudaStream final : public Stream {
 public:
  CudaStream(Binding gpu, cudaStream_t stream) : gpu_(gpu), stream_(stream) {}
  ~CudaStream() override {
    Drain().IgnoreError();
    gpu_.Call("", cudaStreamDestroy, stream_).IgnoreError();
  }

  absl::Status Upload(void* device, const void* host, size_t bytes) override {
    return gpu_.Call("uploading", cudaMemcpyAsync, device, host, bytes, cudaMemcpyHostToDevice,
                     stream_);
  }

  absl::Status Download(void* host, const void* device, size_t bytes) override {
    return gpu_.Call("reading back", cudaMemcpyAsync, host, device, bytes, cudaMemcpyDeviceToHost,
                     stream_);
  }

  absl::Status Fill(void* device, uint8_t value, size_t bytes) override {
    return gpu_.Call("clearing", cudaMemsetAsync, device, value, bytes, stream_);
  }

  absl::Status Launch(const KernelCall& call) override {
    CHECK(call.cuda_entry != nullptr) << call.name;
    void* arguments = const_cast<void*>(call.arguments);
    return gpu_.Call(call.name, cudaLaunchKernel, call.cuda_entry,
                     dim3(call.grid.x, call.grid.y, call.grid.z), dim3(call.cuda_threads),
                     &arguments, 0, stream_);
  }

  absl::Status Delay(int microseconds) override {
    return Launch({.name = "delay",
                   .arguments = &microseconds,
                   .cuda_entry = DelayKernel(),
                   .cuda_threads = 1});
  }

  absl::Status Record(Event& event) override {
    return gpu_.Call("recording an event", cudaEventRecord, CudaEvent::Handle(event), stream_);
  }

  absl::Status WaitFor(const Event& event) override {
    return gpu_.Call("ordering streams", cudaStreamWaitEvent, stream_, CudaEvent::Handle(event), 0);
  }

  absl::Status Drain() override {
    return gpu_.Call("waiting for a stream", cudaStreamSynchronize, stream_);
  }

  uint64_t progress() const override { return marks_passed_; }

  absl::Status MarkProgress() override {
    const cudaHostFn_t count = [](void* marks) { ++*static_cast<std::atomic<uint64_t>*>(marks); };
    return gpu_.Call("marking progress", cudaLaunchHostFunc, stream_, count, &marks_passed_);
  }

  uintptr_t handle() const override { return reinterpret_cast<uintptr_t>(stream_); }

  uintptr_t context() const override {
    void* get_context = nullptr;
    CUcontext context = nullptr;
    if (gpu_.Call("", cudaGetDriverEntryPointByVersion, "cuStreamGetCtx", &get_context, 12000,
                  cudaEnableDefault, nullptr)
            .ok() &&
        get_context != nullptr) {
      reinterpret_cast<CUresult (*)(CUstream, CUcontext*)>(get_context)(stream_, &context);
    }
    return reinterpret_cast<uintptr_t>(context);
  }

 private:
  Binding gpu_;
  cudaStream_t stream_;
  std::atomic<uint64_t> marks_passed_ = 0;
};

class CudaDevice final : public Device {
 public:
  CudaDevice(int gpu, const cudaDeviceProp& properties)
      : gpu_(gpu), name_(properties.name), multiprocessors_(properties.multiProcessorCount) {}

  Backend backend() const override { return Backend::kCuda; }
  std::string name() const override { return name_; }
  // What the kernels' registers leave room for.
  int parallelism() const override { return 12 * multiprocessors_; }

  std::optional<size_t> free_bytes() const override {
    size_t free = 0;
    size_t total = 0;
    return gpu_.Call("", cudaMemGetInfo, &free, &total).ok() ? std::optional(free) : std::nullopt;
  }

  absl::StatusOr<uint8_t*> Allocate(Memory kind, size_t bytes) override {
    if (kind == Memory::kPageable) return AllocatePageable(bytes);
    void* data = nullptr;
    const std::string what = absl::StrCat("allocating ", bytes, " bytes of ",
                                          kind == Memory::kDevice ? "GPU" : "pinned", " memory");
    VMAFD_RETURN_IF_ERROR(
        gpu_.Call(what, kind == Memory::kDevice ? cudaMalloc : cudaMallocHost, &data, bytes));
    return static_cast<uint8_t*>(data);
  }

  void Free(Memory kind, uint8_t* data) override {
    if (kind == Memory::kPageable) return std::free(data);
    gpu_.Call("", kind == Memory::kDevice ? cudaFree : cudaFreeHost, data).IgnoreError();
  }

  absl::Status Pin(uint8_t* host, size_t bytes) override {
    return gpu_.Call("pinning memory", cudaHostRegister, host, bytes, cudaHostRegisterDefault);
  }

  void Unpin(uint8_t* host) override { gpu_.Call("", cudaHostUnregister, host).IgnoreError(); }

  absl::StatusOr<std::unique_ptr<Stream>> CreateStream() override {
    cudaStream_t stream = nullptr;
    VMAFD_RETURN_IF_ERROR(
        gpu_.Call("creating a stream", cudaStreamCreateWithFlags, &stream, cudaStreamNonBlocking));
    return std::make_unique<CudaStream>(gpu_, stream);
  }

  absl::StatusOr<std::unique_ptr<Event>> CreateEvent(bool for_host_wait) override {
    cudaEvent_t event = nullptr;
    VMAFD_RETURN_IF_ERROR(gpu_.Call("creating an event", cudaEventCreateWithFlags, &event,
                                    for_host_wait ? cudaEventBlockingSync : cudaEventDefault));
    return std::make_unique<CudaEvent>(gpu_, event);
  }

 private:
  Binding gpu_;
  std::string name_;
  int multiprocessors_;
};

}  // namespace

absl::StatusOr<std::unique_ptr<Device>> OpenCudaDevice(int gpu) {
  const auto unusable = [](const auto&... why) {
    return absl::FailedPreconditionError(absl::StrCat("no usable GPU: ", why...));
  };
  int count = 0;
  if (const cudaError_t result = cudaGetDeviceCount(&count); result != cudaSuccess) {
    return unusable(result == cudaErrorInsufficientDriver ? "there is no NVIDIA driver for CUDA 13"
                                                          : cudaGetErrorString(result));
  }
  if (gpu < 0 || gpu >= count)
    return unusable("there is no device ", gpu, "; this machine has ", count);
  cudaDeviceProp properties{};
  VMAFD_RETURN_IF_ERROR(
      Binding(gpu).Call("opening the GPU", cudaGetDeviceProperties, &properties, gpu));
  if (properties.major * 10 + properties.minor < 75) {
    return unusable(properties.name, " is older than compute capability 7.5");
  }
  // Else every session would fail at its first kernel.
  int error = 0;
  const absl::Status loaded = Binding(gpu).Call(properties.name, [&error] {
    cudaFuncAttributes attributes{};
    return error = cudaFuncGetAttributes(&attributes, DelayKernel());
  });
  if (MeansNoCodeForGpu(error)) return unusable(loaded.message());
  return std::make_unique<CudaDevice>(gpu, properties);
}

}  // namespace vmafd
