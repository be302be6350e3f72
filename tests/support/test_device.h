// A device that makes hidden races and leaks show. It wraps the CPU's or the GPU's.
#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <optional>
#include <set>

#include "engine/device/device.h"
#include "tests/support/trap.h"

namespace vmafd::test {

enum class Fault : uint8_t {
  kNone,
  // Sums are cleared on another stream than their kernels'.
  kMisorderedClear,
  // A pinned slot is written again before its upload has run.
  kEarlyHostReuse,
  // A device slot is written again after its own batch, before the next has read it for motion.
  kEarlyDeviceReuse,
};

// It outlives the device. A test may change the atomics while that runs.
struct DeviceControls {
  // Streams pause at random for up to this long.
  std::atomic<int> delay_microseconds = 0;
  // Fills memory with junk whenever it gets a new owner.
  bool poison = true;
  Fault fault = Fault::kNone;
  bool refuse_pinning = false;
  // In place of the device's own.
  std::optional<size_t> free_bytes;
  std::atomic<bool> refuse_device_memory = false;
  std::atomic<bool> fail_launches = false;
  Trap* trap = nullptr;

  // What the engine has asked for.
  std::atomic<int64_t> allocations = 0;
  std::atomic<int64_t> live_allocations = 0;
  std::atomic<int64_t> events_made = 0;
  std::atomic<int64_t> live_events = 0;
  std::atomic<int64_t> host_waits = 0;
  std::atomic<int64_t> uploads = 0;
  // Of all streams. They are made on one thread.
  std::set<uintptr_t> contexts;
};

std::unique_ptr<Device> WrapForTest(std::unique_ptr<Device> device, DeviceControls& controls);

}  // namespace vmafd::test
