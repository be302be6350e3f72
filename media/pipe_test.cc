#include "media/pipe.h"

#include <unistd.h>

#include <array>
#include <future>
#include <string>
#include <thread>

#include "absl/log/check.h"
#include "tests/support/environment.h"
#include "tests/support/status.h"

namespace vmafd {
namespace {

constexpr size_t kMiB = size_t{1} << 20;

class PipeTest : public testing::Test {
 protected:
  void Open(const PipeLimits& limits) {
    const auto group = std::make_shared<PipeGroup>(limits);
    for (int i = 0; i < 2; ++i) {
      std::array<int, 2> ends{};
      PCHECK(pipe(ends.data()) == 0);
      pipes_[i] = group->Add(UniqueFd(ends[0]), absl::StrCat("pipe ", i));
      write_ends_[i] = UniqueFd(ends[1]);
    }
  }

  void Write(int pipe, std::string_view bytes) const {
    CHECK_EQ(write(write_ends_[pipe].get(), bytes.data(), bytes.size()), std::ssize(bytes));
  }

  absl::StatusOr<std::string> Read(int pipe, size_t count, const std::stop_token& stop = {}) const {
    std::string bytes(count, '\0');
    for (size_t done = 0; done < count;) {
      const absl::StatusOr<size_t> got =
          pipes_[pipe]->ReadSome({reinterpret_cast<uint8_t*>(&bytes[done]), count - done}, stop);
      if (!got.ok()) return got.status();
      if (*got == 0) return bytes.substr(0, done);
      done += *got;
    }
    return bytes;
  }

  std::array<std::shared_ptr<Pipe>, 2> pipes_;
  std::array<UniqueFd, 2> write_ends_;
};

TEST_F(PipeTest, TwoReadersInStepGetEveryByteOfAProducerWhoseOutputsLag) {
  constexpr int kFrames = 60;
  constexpr int kLag = 25;
  constexpr size_t kFrameBytes = 100'000;
  Open({});
  // A prime period, so that bytes from a wrong place show.
  std::string stream(kFrames * kFrameBytes, '\0');
  for (size_t i = 0; i < stream.size(); ++i) stream[i] = static_cast<char>(i % 251);
  const auto frame = [&](int index) { return stream.substr(index * kFrameBytes, kFrameBytes); };
  const std::jthread producer([&] {
    for (int index = 0; index < kFrames + kLag; ++index) {
      if (index < kFrames) Write(0, frame(index));
      if (index >= kLag) Write(1, frame(index - kLag));
    }
    write_ends_ = {};
  });
  for (int index = 0; index <= kFrames; ++index) {
    auto other = std::async(std::launch::async, [&] { return test::Must(Read(1, kFrameBytes)); });
    pipes_[0]->Unread(test::Must(Read(0, 7)));
    EXPECT_TRUE(test::Must(Read(0, kFrameBytes)) == frame(index)) << index;
    EXPECT_TRUE(other.get() == frame(index)) << index;
  }
}

TEST_F(PipeTest, AFullBufferIsAnErrorThatStaysAndLosesNothingOfTheOther) {
  Open({kMiB, std::chrono::seconds(1)});
  const std::string ahead(2 * kMiB, 'x');
  const std::jthread producer([&] { Write(0, ahead); });
  EXPECT_THAT(Read(1, 1), test::FailsWith(absl::StatusCode::kResourceExhausted,
                                          "pipe 0 is ahead by the whole buffer of 1 MiB"));
  EXPECT_EQ(Read(1, 1).status(), pipes_[1]->failure());
  EXPECT_TRUE(test::Must(Read(0, ahead.size())) == ahead);
}

TEST_F(PipeTest, AStopEndsAWaitAndIsNoFailure) {
  Open({});
  const std::stop_source stop;
  auto reading = std::async(std::launch::async, [&] { return Read(0, 1, stop.get_token()); });
  stop.request_stop();
  EXPECT_TRUE(absl::IsCancelled(reading.get().status()));
  EXPECT_OK(pipes_[0]->failure());
}

}  // namespace
}  // namespace vmafd
