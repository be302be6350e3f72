// The CPU back end: asynchronous streams on a pool of threads. The work at the head of each stream
// is cut into tasks, and a free thread takes the next task of the oldest such work.

#include <algorithm>
#include <array>
#include <atomic>
#include <chrono>
#include <cstdlib>
#include <cstring>
#include <deque>
#include <functional>
#include <thread>
#include <vector>

#include "absl/log/check.h"
#include "base/cores.h"
#include "base/mutex.h"
#include "base/status.h"
#include "engine/device/device.h"
#include "hwy/targets.h"

namespace vmafd {
namespace {

using Clock = std::chrono::steady_clock;

// One recording of an event. The pool's mutex guards it until it has passed.
struct Mark {
  bool passed = false;
  Clock::time_point time;
  CondVar changed;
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

// A stream's work. The pool's mutex guards the list.
struct Queue {
  std::deque<Work> work;
  std::atomic<uint64_t> tasks_finished = 0;
};

class Pool {
 public:
  explicit Pool(int threads) {
    for (int i = 0; i < threads; ++i) workers_.emplace_back([this] { Serve(); });
  }

  ~Pool() {
    const MutexLock lock(mutex_);
    stopping_ = true;
    runnable_.NotifyAll();
  }

  int threads() const { return static_cast<int>(workers_.size()); }

  void Attach(Queue& queue) {
    const MutexLock lock(mutex_);
    queues_.push_back(&queue);
  }

  void Drain(Queue& queue) {
    const auto last = std::make_shared<Mark>();
    Push(queue, {.passes = last});
    Wait(*last);
  }

  void Detach(Queue& queue) {
    Drain(queue);
    const MutexLock lock(mutex_);
    std::erase(queues_, &queue);
  }

  void Push(Queue& queue, Work work) {
    const MutexLock lock(mutex_);
    work.sequence = next_sequence_++;
    queue.work.push_back(std::move(work));
    if (queue.work.size() == 1) Advance();
  }

  void Wait(Mark& mark) {
    const MutexLock lock(mutex_);
    while (!mark.passed) mark.changed.Wait(mutex_);
  }

 private:
  // Takes all finished work and all marks that can be passed off the heads of the queues.
  void Advance() ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_) {
    for (bool moved = true; std::exchange(moved, false);) {
      for (Queue* queue : queues_) {
        while (!queue->work.empty()) {
          Work& head = queue->work.front();
          if (head.finished < head.tasks || (head.awaits && !head.awaits->passed)) break;
          if (head.passes) {
            head.passes->passed = moved = true;
            head.passes->time = Clock::now();
            head.passes->changed.NotifyAll();
          }
          queue->work.pop_front();
        }
      }
    }
    if (OldestRunnable() != nullptr) runnable_.NotifyAll();
  }

  // The queue whose head is the oldest work with a task yet to start, or null.
  Queue* OldestRunnable() ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_) {
    Queue* oldest = nullptr;
    for (Queue* queue : queues_) {
      if (queue->work.empty()) continue;
      const Work& head = queue->work.front();
      if (head.started == head.tasks) continue;
      if (oldest == nullptr || head.sequence < oldest->work.front().sequence) oldest = queue;
    }
    return oldest;
  }

  void Serve() {
    const MutexLock lock(mutex_);
    while (!stopping_) {
      Queue* queue = OldestRunnable();
      if (queue == nullptr) {
        runnable_.Wait(mutex_);
        continue;
      }
      Work& work = queue->work.front();
      const int task = work.started++;
      {
        const MutexUnlock unlock(mutex_);
        work.run(task);
      }
      ++queue->tasks_finished;
      if (++work.finished == work.tasks) Advance();
    }
  }

  Mutex mutex_;
  CondVar runnable_;
  std::vector<Queue*> queues_ ABSL_GUARDED_BY(mutex_);
  uint64_t next_sequence_ ABSL_GUARDED_BY(mutex_) = 0;
  bool stopping_ ABSL_GUARDED_BY(mutex_) = false;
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

  absl::Status Drain() override {
    pool_.Drain(queue_);
    return absl::OkStatus();
  }

  // Every task counts, so no mark is needed.
  uint64_t progress() const override { return queue_.tasks_finished; }
  absl::Status MarkProgress() override { return absl::OkStatus(); }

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

}  // namespace

std::unique_ptr<Device> OpenCpuDevice(int threads) {
  constexpr int kMostThreads = 1024;
  // Better instruction sets have lower bits.
  if (std::getenv("VMAFD_NO_AVX512") != nullptr) hwy::DisableTargets(HWY_AVX2 - 1);
  return std::make_unique<CpuDevice>(threads > 0 ? std::min(threads, kMostThreads) : UsableCores());
}

}  // namespace vmafd
