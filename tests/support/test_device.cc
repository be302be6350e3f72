#include "tests/support/test_device.h"

#include <algorithm>
#include <array>
#include <cstring>
#include <random>
#include <span>
#include <vector>

#include "base/mutex.h"
#include "base/status.h"
#include "tests/support/environment.h"

namespace vmafd::test {
namespace {

constexpr uint8_t kJunk = 0xa5;
// Uploads from this size on are pictures, not tables.
constexpr size_t kPictureBytes = 16384;

bool Springs(const DeviceControls& controls, Trap::Kind kind) {
  Trap* trap = controls.trap;
  if (trap == nullptr || trap->kind != kind) return false;
  if (trap->countdown-- == 1) return trap->sprung = true;
  return kind == Trap::kSticky && trap->sprung;
}

absl::Status Enter(const DeviceControls& controls, bool needs_memory = false) {
  if (Springs(controls, Trap::kSticky)) return absl::UnavailableError("a planted error");
  if (Springs(controls, Trap::kRefusal)) return absl::InternalError("a planted refusal");
  return needs_memory && Springs(controls, Trap::kOutOfMemory)
             ? absl::ResourceExhaustedError("a planted lack of memory")
             : absl::OkStatus();
}

class TestEvent final : public Event {
 public:
  TestEvent(std::unique_ptr<Event> inner, DeviceControls& controls)
      : inner_(std::move(inner)), controls_(controls) {
    ++controls_.events_made;
    ++controls_.live_events;
  }
  ~TestEvent() override { --controls_.live_events; }

  static Event& Inner(const Event& event) { return *static_cast<const TestEvent&>(event).inner_; }

  absl::Status Wait() override {
    VMAFD_RETURN_IF_ERROR(Enter(controls_));
    ++controls_.host_waits;
    return inner_->Wait();
  }
  absl::StatusOr<double> SecondsSince(const Event& earlier) const override {
    VMAFD_RETURN_IF_ERROR(Enter(controls_));
    return inner_->SecondsSince(Inner(earlier));
  }

 private:
  std::unique_ptr<Event> inner_;
  DeviceControls& controls_;
};

// One thread submits to all streams.
class TestStream final : public Stream {
 public:
  TestStream(Device& device, DeviceControls& controls, std::vector<std::span<uint8_t>>& uploaded)
      : inner_(Must(device.CreateStream())),
        other_(controls.fault == Fault::kMisorderedClear ? Must(device.CreateStream()) : nullptr),
        controls_(controls),
        uploaded_(uploaded) {}

  absl::Status Upload(void* device, const void* host, size_t bytes) override {
    VMAFD_RETURN_IF_ERROR(Enter(controls_));
    VMAFD_RETURN_IF_ERROR(Pause(*inner_, 2));
    VMAFD_RETURN_IF_ERROR(inner_->Upload(device, host, bytes));
    ++controls_.uploads;
    if (bytes < kPictureBytes) return absl::OkStatus();
    if (controls_.fault == Fault::kEarlyHostReuse) std::memset(const_cast<void*>(host), 0, bytes);
    if (controls_.fault == Fault::kEarlyDeviceReuse)
      uploaded_.emplace_back(static_cast<uint8_t*>(device), bytes);
    return absl::OkStatus();
  }

  absl::Status Download(void* host, const void* device, size_t bytes) override {
    VMAFD_RETURN_IF_ERROR(Enter(controls_));
    VMAFD_RETURN_IF_ERROR(Pause(*inner_, 2));
    VMAFD_RETURN_IF_ERROR(inner_->Download(host, device, bytes));
    for (const std::span<uint8_t> slot : std::exchange(uploaded_, {}))
      VMAFD_RETURN_IF_ERROR(inner_->Fill(slot.data(), 0, slot.size()));
    return absl::OkStatus();
  }

  absl::Status Fill(void* device, uint8_t value, size_t bytes) override {
    VMAFD_RETURN_IF_ERROR(Enter(controls_));
    Stream& stream = other_ != nullptr ? *other_ : *inner_;
    VMAFD_RETURN_IF_ERROR(Pause(stream, 2));
    return stream.Fill(device, value, bytes);
  }

  absl::Status Launch(const KernelCall& call) override {
    if (controls_.fail_launches) return absl::UnavailableError("a planted launch failure");
    VMAFD_RETURN_IF_ERROR(Pause(*inner_, 8));
    VMAFD_RETURN_IF_ERROR(Enter(controls_, /*needs_memory=*/true));
    if (controls_.trap != nullptr) {
      const Trap& trap = *controls_.trap;
      const int hang = trap.hang_microseconds > 0 ? trap.hang_microseconds.load() : 20'000'000;
      const int pause = Springs(controls_, Trap::kHang) ? hang : trap.slow_microseconds.load();
      if (pause > 0) VMAFD_RETURN_IF_ERROR(inner_->Delay(pause));
    }
    if (!Springs(controls_, Trap::kBadAddress)) return inner_->Launch(call);
    // The arguments of the test model's kernels start with the batch.
    std::array<Batch, kMaxKernelArgumentBytes / sizeof(Batch) + 1> arguments;
    std::memcpy(arguments.data(), call.arguments, call.argument_bytes);
    arguments[0].pictures.table = nullptr;
    KernelCall stray = call;
    stray.arguments = arguments.data();
    return inner_->Launch(stray);
  }

  absl::Status Delay(int microseconds) override {
    VMAFD_RETURN_IF_ERROR(Enter(controls_));
    return inner_->Delay(microseconds);
  }
  absl::Status Record(Event& event) override {
    VMAFD_RETURN_IF_ERROR(Enter(controls_));
    return inner_->Record(TestEvent::Inner(event));
  }
  absl::Status WaitFor(const Event& event) override {
    VMAFD_RETURN_IF_ERROR(Enter(controls_));
    return inner_->WaitFor(TestEvent::Inner(event));
  }
  absl::Status Drain() override {
    VMAFD_RETURN_IF_ERROR(Enter(controls_));
    return inner_->Drain();
  }
  uint64_t progress() const override { return inner_->progress(); }
  absl::Status MarkProgress() override {
    VMAFD_RETURN_IF_ERROR(Enter(controls_));
    return inner_->MarkProgress();
  }
  uintptr_t handle() const override { return inner_->handle(); }
  uintptr_t context() const override { return inner_->context(); }

 private:
  absl::Status Pause(Stream& stream, int one_in) {
    const int longest = controls_.delay_microseconds;
    if (longest == 0 || random_() % one_in != 0) return absl::OkStatus();
    return stream.Delay(static_cast<int>(random_() % longest));
  }

  std::unique_ptr<Stream> inner_;
  std::unique_ptr<Stream> other_;
  DeviceControls& controls_;
  std::vector<std::span<uint8_t>>& uploaded_;
  std::minstd_rand random_{std::random_device()()};
};

class TestDevice final : public Device {
 public:
  TestDevice(std::unique_ptr<Device> inner, DeviceControls& controls)
      : inner_(std::move(inner)), controls_(controls) {}

  Backend backend() const override { return inner_->backend(); }
  std::string name() const override { return inner_->name(); }
  int parallelism() const override { return inner_->parallelism(); }
  std::optional<size_t> free_bytes() const override {
    return controls_.free_bytes ? controls_.free_bytes : inner_->free_bytes();
  }

  absl::StatusOr<uint8_t*> Allocate(Memory kind, size_t bytes) override {
    VMAFD_RETURN_IF_ERROR(Enter(controls_, /*needs_memory=*/true));
    if (kind == Memory::kPinned ? controls_.refuse_pinning
                                : kind == Memory::kDevice && controls_.refuse_device_memory) {
      return absl::ResourceExhaustedError("a planted lack of memory");
    }
    ++controls_.allocations;
    ++controls_.live_allocations;
    return inner_->Allocate(kind, bytes);
  }

  void Free(Memory kind, uint8_t* data) override {
    --controls_.live_allocations;
    inner_->Free(kind, data);
  }

  absl::Status Pin(uint8_t* host, size_t bytes) override {
    VMAFD_RETURN_IF_ERROR(Enter(controls_, /*needs_memory=*/true));
    return controls_.refuse_pinning ? absl::ResourceExhaustedError("a planted lack of memory")
                                    : inner_->Pin(host, bytes);
  }
  void Unpin(uint8_t* host) override { inner_->Unpin(host); }

  void OnHandOut(Memory kind, uint8_t* data, size_t bytes) override {
    if (!controls_.poison) return;
    if (kind != Memory::kDevice) return static_cast<void>(std::memset(data, kJunk, bytes));
    const MutexLock lock(mutex_);
    CHECK_OK(poison_stream_->Fill(data, kJunk, bytes));
    CHECK_OK(poison_stream_->Record(*poisoned_));
    CHECK_OK(poisoned_->Wait());
  }

  absl::StatusOr<std::unique_ptr<Stream>> CreateStream() override {
    VMAFD_RETURN_IF_ERROR(Enter(controls_));
    auto stream = std::make_unique<TestStream>(*inner_, controls_, uploaded_);
    controls_.contexts.insert(stream->context());
    return stream;
  }

  absl::StatusOr<std::unique_ptr<Event>> CreateEvent(bool for_host_wait) override {
    VMAFD_RETURN_IF_ERROR(Enter(controls_));
    return std::make_unique<TestEvent>(Must(inner_->CreateEvent(for_host_wait)), controls_);
  }

 private:
  const std::unique_ptr<Device> inner_;
  DeviceControls& controls_;
  // The pictures of the batch being submitted.
  std::vector<std::span<uint8_t>> uploaded_;
  Mutex mutex_;
  const std::unique_ptr<Event> poisoned_ ABSL_PT_GUARDED_BY(mutex_) =
      Must(inner_->CreateEvent(true));
  const std::unique_ptr<Stream> poison_stream_ ABSL_PT_GUARDED_BY(mutex_) =
      Must(inner_->CreateStream());
};

}  // namespace

std::unique_ptr<Device> WrapForTest(std::unique_ptr<Device> device, DeviceControls& controls) {
  return std::make_unique<TestDevice>(std::move(device), controls);
}

}  // namespace vmafd::test
