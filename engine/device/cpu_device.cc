// The CPU back end: asynchronous streams on a pool of threads. The work at the head of each stream
// is cut into tasks, and a free thread takes the next task of the oldest such work.

#include <sched.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <condition_variable>
#include <cstring>
#include <deque>
#include <functional>
#include <mutex>
#include <thread>
#include <vector>

#include "absl/log/check.h"
#include "base/status.h"
#include "engine/device/device.h"

namespace vmafd {
namespace {

using Clock = std::chrono::steady_clock;

// One recording of an event.
struct Mark {
  bool passed = false;
  Clock::time_point time;
  std::condition_variable changed;
};

struct Work {
  // Tasks to run, a mark to pass, or a mark to wait for.
  std::function<void(int)> run;
  int tasks = 0;
  std::shared_ptr<Mark> passes;
  std::shared_ptr<Mark> awaits;

  uint64_t sequence = 0;
  int started = 0;
  int finished = 0;
};

using Queue = std::deque<Work>;

class Pool {
 public:
  explicit Pool(int threads) {
    for (int i = 0; i < threads; ++i) workers_.emplace_back([this] { Serve(); });
  }

  ~Pool() {
    const std::lock_guard lock(mutex_);
    stopping_ = true;
    runnable_.notify_all();
  }

  int threads() const { return static_cast<int>(workers_.size()); }

  void Attach(Queue& queue) {
    const std::lock_guard lock(mutex_);
    queues_.push_back(&queue);
  }

  void Detach(Queue& queue) {
    const auto last = std::make_shared<Mark>();
    Push(queue, {.passes = last});
    Wait(*last);
    const std::lock_guard lock(mutex_);
    std::erase(queues_, &queue);
  }

  void Push(Queue& queue, Work work) {
    const std::lock_guard lock(mutex_);
    work.sequence = next_sequence_++;
    queue.push_back(std::move(work));
    if (queue.size() == 1) Advance();
  }

  void Wait(Mark& mark) {
    std::unique_lock lock(mutex_);
    mark.changed.wait(lock, [&] { return mark.passed; });
  }

 private:
  // Takes all finished work and all marks that can be passed off the heads of the queues.
  void Advance() {
    for (bool moved = true; std::exchange(moved, false);) {
      for (Queue* queue : queues_) {
        while (!queue->empty()) {
          Work& head = queue->front();
          if (head.finished < head.tasks || (head.awaits && !head.awaits->passed)) break;
          if (head.passes) {
            head.passes->passed = moved = true;
            head.passes->time = Clock::now();
            head.passes->changed.notify_all();
          }
          queue->pop_front();
        }
      }
    }
    if (Oldest() != nullptr) runnable_.notify_all();
  }

  Work* Oldest() {
    Work* oldest = nullptr;
    for (Queue* queue : queues_) {
      if (queue->empty() || queue->front().started == queue->front().tasks) continue;
      if (oldest == nullptr || queue->front().sequence < oldest->sequence) oldest = &queue->front();
    }
    return oldest;
  }

  void Serve() {
    std::unique_lock lock(mutex_);
    while (!stopping_) {
      Work* work = Oldest();
      if (work == nullptr) {
        runnable_.wait(lock);
        continue;
      }
      const int task = work->started++;
      lock.unlock();
      work->run(task);
      lock.lock();
      if (++work->finished == work->tasks) Advance();
    }
  }

  // Guards the queues, their work and every mark.
  std::mutex mutex_;
  std::condition_variable runnable_;
  std::vector<Queue*> queues_;
  uint64_t next_sequence_ = 0;
  bool stopping_ = false;
  std::vector<std::jthread> workers_;
};

class CpuEvent final : public Event {
 public:
  explicit CpuEvent(Pool& pool) : pool_(pool) {}

  absl::Status Wait() override {
    if (mark) pool_.Wait(*mark);
    return absl::OkStatus();
  }

  absl::StatusOr<double> SecondsSince(const Event& earlier) const override {
    const Mark& start = *static_cast<const CpuEvent&>(earlier).mark;
    return std::chrono::duration<double>(mark->time - start.time).count();
  }

  std::shared_ptr<Mark> mark;

 private:
  Pool& pool_;
};

class CpuStream final : public Stream {
 public:
  explicit CpuStream(Pool& pool) : pool_(pool) { pool_.Attach(queue_); }
  ~CpuStream() override { pool_.Detach(queue_); }

  absl::Status Upload(void* device, const void* host, size_t bytes) override {
    return Copy(static_cast<uint8_t*>(device), static_cast<const uint8_t*>(host), bytes);
  }

  absl::Status Download(void* host, const void* device, size_t bytes) override {
    return Copy(static_cast<uint8_t*>(host), static_cast<const uint8_t*>(device), bytes);
  }

  absl::Status Fill(void* device, uint8_t value, size_t bytes) override {
    return Push({[=](int) { std::memset(device, value, bytes); }, 1});
  }

  absl::Status Launch(const KernelCall& call) override {
    CHECK(call.cpu_entry != nullptr) << call.name;
    struct alignas(std::max_align_t) {
      std::array<uint8_t, kMaxKernelArgumentBytes> bytes;
    } arguments{};
    std::memcpy(arguments.bytes.data(), call.arguments, call.argument_bytes);
    const Grid grid = call.grid;
    return Push({[entry = call.cpu_entry, arguments, grid](int i) {
                   entry(arguments.bytes.data(),
                         {i % grid.x, i / grid.x % grid.y, i / grid.x / grid.y});
                 },
                 grid.x * grid.y * grid.z});
  }

  absl::Status Delay(int microseconds) override {
    return Push(
        {[=](int) { std::this_thread::sleep_for(std::chrono::microseconds(microseconds)); }, 1});
  }

  absl::Status Record(Event& event) override {
    return Push({.passes = static_cast<CpuEvent&>(event).mark = std::make_shared<Mark>()});
  }

  absl::Status WaitFor(const Event& event) override {
    return Push({.awaits = static_cast<const CpuEvent&>(event).mark});
  }

  uintptr_t context() const override { return reinterpret_cast<uintptr_t>(&pool_); }

 private:
  absl::Status Copy(uint8_t* to, const uint8_t* from, size_t bytes) {
    static constexpr size_t kPiece = size_t{1} << 20;
    return Push({[=](int i) {
                   const size_t start = i * kPiece;
                   std::memcpy(to + start, from + start, std::min(kPiece, bytes - start));
                 },
                 static_cast<int>((bytes + kPiece - 1) / kPiece)});
  }

  absl::Status Push(Work work) {
    pool_.Push(queue_, std::move(work));
    return absl::OkStatus();
  }

  Pool& pool_;
  Queue queue_;
};

class CpuDevice final : public Device {
 public:
  explicit CpuDevice(int threads) : pool_(threads) {}

  Backend backend() const override { return Backend::kCpu; }
  std::string name() const override {
    return absl::StrCat("CPU, ", pool_.threads(), pool_.threads() == 1 ? " thread" : " threads");
  }
  int parallelism() const override { return pool_.threads(); }

  absl::StatusOr<uint8_t*> Allocate(Memory, size_t bytes) override {
    return AllocatePageable(bytes);
  }
  void Free(Memory, uint8_t* data) override { std::free(data); }
  absl::Status Pin(uint8_t*, size_t) override { return absl::OkStatus(); }
  void Unpin(uint8_t*) override {}

  absl::StatusOr<std::unique_ptr<Stream>> CreateStream() override {
    return std::make_unique<CpuStream>(pool_);
  }
  absl::StatusOr<std::unique_ptr<Event>> CreateEvent(bool) override {
    return std::make_unique<CpuEvent>(pool_);
  }

 private:
  Pool pool_;
};

int UsableCores() {
  cpu_set_t cores;
  if (sched_getaffinity(0, sizeof(cores), &cores) == 0) return CPU_COUNT(&cores);
  return std::max(1, static_cast<int>(std::thread::hardware_concurrency()));
}

}  // namespace

std::unique_ptr<Device> OpenCpuDevice(int threads) {
  constexpr int kMostThreads = 1024;
  return std::make_unique<CpuDevice>(threads > 0 ? std::min(threads, kMostThreads) : UsableCores());
}

}  // namespace vmafd
