#include "media/file_mapper.h"

#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <csignal>

namespace vmafd {
namespace {

// Linux maps this much around a page that is touched. MADV_POPULATE_READ does the same, and then
// looks every page up again.
constexpr size_t kFaultAroundBytes = 65536;

constexpr int64_t kHugePageBytes = 2 << 20;

// A shared mapping has this size, and serves frames of up to a quarter of it.
constexpr int64_t kRunBytes = 4 << 20;

// A mapping as the signal handler sees it. The handler cannot lock, so setting `spoiled` claims an
// entry, and setting `start` publishes it.
struct Entry {
  std::atomic<std::atomic<bool>*> spoiled;
  std::atomic<uint8_t*> start;
  std::atomic<size_t> bytes;
};

std::array<Entry, 256> entries;
struct sigaction earlier_action;

void OnBusError(int signal, siginfo_t* info, void*) {
  const auto address = reinterpret_cast<uintptr_t>(info->si_addr);
  for (const Entry& entry : entries) {
    uint8_t* const start = entry.start;
    const size_t bytes = entry.bytes;
    if (info->si_code <= 0 || start == nullptr || start != entry.start ||
        address - reinterpret_cast<uintptr_t>(start) >= bytes)
      continue;
    *entry.spoiled = true;
    if (mmap(start, bytes, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0) == start)
      return;
  }
  sigaction(signal, &earlier_action, nullptr);
  raise(signal);
}

bool CatchBusErrors() {
  struct sigaction action = {};
  action.sa_sigaction = OnBusError;
  action.sa_flags = SA_SIGINFO;
  return sigaction(SIGBUS, &action, &earlier_action) == 0;
}

}  // namespace

std::shared_ptr<const uint8_t> FileMapper::Map(int64_t offset, size_t bytes) {
  static const bool catching = CatchBusErrors();
  if (!catching) return nullptr;
  // A mapping in whole huge pages costs far less where the page cache holds the file in such.
  const int64_t lead = offset % kHugePageBytes;
  const size_t end = lead + bytes;
  bytes = (end + kHugePageBytes - 1) / kHugePageBytes * kHugePageBytes;
  void* const mapped = mmap(nullptr, bytes, PROT_READ, MAP_SHARED, file_, offset - lead);
  if (mapped == MAP_FAILED) return nullptr;
  std::atomic<bool> unreadable = false;
  const auto entry = std::ranges::find_if(entries, [&](Entry& candidate) {
    std::atomic<bool>* none = nullptr;
    return candidate.spoiled.compare_exchange_strong(none, &unreadable);
  });
  if (entry == entries.end()) {
    munmap(mapped, bytes);
    return nullptr;
  }
  entry->bytes = bytes;
  entry->start = static_cast<uint8_t*>(mapped);
  for (size_t i = lead; i < end + kFaultAroundBytes; i += kFaultAroundBytes)
    static_cast<void>(static_cast<volatile uint8_t*>(mapped)[std::min(i, end - 1)]);
  entry->spoiled = spoiled_.get();
  std::shared_ptr<const uint8_t> held(entry->start + lead,
                                      [entry, spoiled = spoiled_](const uint8_t*) {
                                        munmap(entry->start.exchange(nullptr), entry->bytes);
                                        entry->spoiled = nullptr;
                                      });
  if (unreadable) return nullptr;
  used_ = true;
  return held;
}

std::shared_ptr<const uint8_t> FileMapper::MapFrame(int64_t offset, size_t bytes) {
  const int64_t end = offset + static_cast<int64_t>(bytes);
  if (end - offset > kRunBytes / 4 || end > size_) return Map(offset, bytes);
  const MutexLock lock(mutex_);
  if (run_.bytes == nullptr || offset < run_.begin || end > run_.end) {
    const int64_t run_end = std::min(offset + kRunBytes, size_);
    run_ = {Map(offset, run_end - offset), offset, run_end};
    // What cannot be read may lie beyond this frame.
    if (run_.bytes == nullptr) return Map(offset, bytes);
  }
  return {run_.bytes, run_.bytes.get() + (offset - run_.begin)};
}

bool FileMapper::intact() const {
  // What a file loses of its last page reads as zeros, without a signal.
  struct stat file;
  if (used_ && fstat(file_, &file) == 0 && file.st_size < size_) *spoiled_ = true;
  return !*spoiled_;
}

}  // namespace vmafd
