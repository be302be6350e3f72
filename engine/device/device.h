// The little that the engine needs of a back end: memory, ordered streams and events.
//
// The code of a failure says how far it reaches. UNAVAILABLE means that the device is lost to this
// process. Any other code, such as RESOURCE_EXHAUSTED, means that this one call had no effect.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>

#include "absl/status/statusor.h"
#include "engine/scores/request.h"
#include "kernels/common/launcher.h"

namespace vmafd {

enum class Memory : uint8_t { kDevice, kPinned, kPageable };

inline bool LosesDevice(const absl::Status& failure) { return absl::IsUnavailable(failure); }

// A point in a stream. Recording moves it; one never recorded has passed.
class Event {
 public:
  virtual ~Event() = default;

  // Sleeps until the point has passed.
  virtual absl::Status Wait() = 0;
  // Both have passed. Negative if `earlier` passed later.
  virtual absl::StatusOr<double> SecondsSince(const Event& earlier) const = 0;
};

// Runs its work in order, and orders nothing else. Only Drain and destruction wait for that work.
class Stream {
 public:
  virtual ~Stream() = default;

  virtual absl::Status Upload(void* device, const void* host, size_t bytes) = 0;
  virtual absl::Status Download(void* host, const void* device, size_t bytes) = 0;
  virtual absl::Status Fill(void* device, uint8_t value, size_t bytes) = 0;
  virtual absl::Status Launch(const KernelCall& call) = 0;
  virtual absl::Status Delay(int microseconds) = 0;
  virtual absl::Status Record(Event& event) = 0;
  // Later work waits for the point that the event marks now.
  virtual absl::Status WaitFor(const Event& event) = 0;
  // Waits for all work so far, without the help of an event. Any thread may call it.
  virtual absl::Status Drain() = 0;

  // A count that grows while the stream gets work done, and stands still when it hangs. Any thread
  // may read it. It grows at least when the work ahead of each MarkProgress has finished.
  virtual uint64_t progress() const = 0;
  virtual absl::Status MarkProgress() = 0;

  // Equal for streams of one context.
  virtual uintptr_t context() const = 0;
  // The driver's own name for it, if there is one.
  virtual uintptr_t handle() const { return 0; }
};

// Thread-safe. It outlives its memory, streams and events.
class Device {
 public:
  virtual ~Device() = default;

  virtual Backend backend() const = 0;
  virtual std::string name() const = 0;
  // See Launcher::parallelism.
  virtual int parallelism() const = 0;
  // What nobody has taken of its own memory, if it has any and can tell.
  virtual std::optional<size_t> free_bytes() const { return std::nullopt; }

  // These four may stall every stream. Memory is aligned to kAlignment, and holds anything.
  virtual absl::StatusOr<uint8_t*> Allocate(Memory kind, size_t bytes) = 0;
  virtual void Free(Memory kind, uint8_t* data) = 0;
  virtual absl::Status Pin(uint8_t* host, size_t bytes) = 0;
  virtual void Unpin(uint8_t* host) = 0;
  // Tells a test device that memory passes to a new owner.
  virtual void OnHandOut(Memory /*kind*/, uint8_t* /*data*/, size_t /*bytes*/) {}

  virtual absl::StatusOr<std::unique_ptr<Stream>> CreateStream() = 0;
  // Only an event made for it may be waited for on the host.
  virtual absl::StatusOr<std::unique_ptr<Event>> CreateEvent(bool for_host_wait) = 0;
};

struct DeviceChoice {
  Backend backend = Backend::kAuto;
  // Which GPU. If it is given, kAuto means CUDA.
  std::optional<int> gpu;
  // CPU threads, or 0 for one on each core that the process may use.
  int threads = 0;
};

// kCuda without a usable GPU is an error. kAuto then takes the CPU, and puts the reason in
// `why_cpu`.
absl::StatusOr<std::unique_ptr<Device>> OpenDevice(const DeviceChoice& choice,
                                                   std::string* why_cpu = nullptr);

std::unique_ptr<Device> OpenCpuDevice(int threads);
absl::StatusOr<std::unique_ptr<Device>> OpenCudaDevice(int gpu);

// Ordinary host memory, for either back end. Release it with std::free.
absl::StatusOr<uint8_t*> AllocatePageable(size_t bytes);

}  // namespace vmafd
