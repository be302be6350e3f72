#include "media/worker/confinement.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <thread>

#include "gtest/gtest.h"

namespace vmafd::worker {
namespace {

constexpr size_t kMiB = size_t{1} << 20;

bool Maps(size_t bytes, int protection, int flags) {
  return mmap(nullptr, bytes, protection, flags | MAP_ANONYMOUS, -1, 0) != MAP_FAILED;
}

// Prints what it could do.
void TryEverything() {
  if (!Confine(256 * kMiB).ok()) _exit(1);
  const auto note = [](const char* deed, bool done) {
    if (done) std::fprintf(stderr, "%s;", deed);
  };
  std::thread([&] { note("thread", true); }).join();
  note("memory", Maps(64 * kMiB, PROT_READ | PROT_WRITE, MAP_PRIVATE));
  note("too much memory", Maps(256 * kMiB, PROT_READ | PROT_WRITE, MAP_PRIVATE));
  note("shared memory", Maps(kMiB, PROT_READ | PROT_WRITE, MAP_SHARED));
  note("code", Maps(kMiB, PROT_READ | PROT_EXEC, MAP_PRIVATE));
  note("file", open("/dev/null", O_RDONLY) >= 0);
  note("socket", socket(AF_INET, SOCK_STREAM, 0) >= 0);
  note("process", fork() >= 0);
  note("signal", kill(getpid(), 0) == 0);
  _exit(0);
}

// The limit on the size of files would end it, if its standard error were a file.
void TryEverythingIntoAPipe(int pipe_end) {
  dup2(pipe_end, STDERR_FILENO);
  TryEverything();
}

TEST(ConfinementTest, LeavesOnlyThreadsAndBoundedMemory) {
  int ends[2];
  ASSERT_EQ(pipe(ends), 0);
  EXPECT_EXIT(TryEverythingIntoAPipe(ends[1]), testing::ExitedWithCode(0), "");
  close(ends[1]);
  char deeds[256] = {};
  ASSERT_GT(read(ends[0], deeds, sizeof(deeds) - 1), 0);
  EXPECT_STREQ(deeds, "thread;memory;");
}

}  // namespace
}  // namespace vmafd::worker
