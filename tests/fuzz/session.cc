// The request state machine, on a real engine whose buffers are each an allocation of their own.

#include "base/mutex.h"
#include "proto/convert.h"
#include "server/intake.h"
#include "tests/fuzz/targets.h"
#include "tests/support/environment.h"

namespace vmafd::fuzz {
namespace {

constexpr size_t kBudget = 96 << 20;
// Of all frames of one input, which bounds its time.
constexpr int64_t kMostPixels = 400'000;

class Sink final : public SessionSink {
 public:
  void OnProgress(std::span<const FrameScores>, int64_t window_end) override {
    const MutexLock lock(mutex_);
    CHECK(!outcome_ && window_end >= window_end_);
    window_end_ = window_end;
    changed_.NotifyOne();
  }

  void OnDone(const absl::StatusOr<Summary>& outcome) override {
    const MutexLock lock(mutex_);
    CHECK(!outcome_);
    outcome_ = outcome.ok();
    changed_.NotifyOne();
  }

  // Waits for the frame's slot or for the outcome, and returns the outcome if there is one.
  std::optional<bool> Await(int64_t frame) {
    const TimePoint deadline = RealTime() + std::chrono::minutes(2);
    const MutexLock lock(mutex_);
    while (!outcome_ && frame >= window_end_)
      CHECK(changed_.WaitUntil(mutex_, deadline)) << "a deadlock";
    return outcome_;
  }

 private:
  Mutex mutex_;
  CondVar changed_;
  int64_t window_end_ ABSL_GUARDED_BY(mutex_) = 0;
  std::optional<bool> outcome_ ABSL_GUARDED_BY(mutex_);
};

bool NextMessage(std::string_view& input, v1::ScoreStreamRequest& message) {
  if (input.size() < 2) return false;
  const std::string_view bytes =
      input.substr(2, static_cast<uint8_t>(input[0]) + 256 * static_cast<uint8_t>(input[1]));
  input.remove_prefix(2 + bytes.size());
  return message.ParseFromString(bytes);
}

// A chunk of one byte stands for a whole frame, so that short inputs reach the kernels.
void Inflate(v1::Chunk& chunk, const Request& request) {
  if (chunk.data().size() != 1 || chunk.input() < 0 ||
      chunk.input() > std::ssize(request.renditions))
    return;
  const Format& format =
      chunk.input() == 0 ? request.reference : request.renditions[chunk.input() - 1];
  const size_t seed = static_cast<uint8_t>(chunk.data()[0]);
  std::string frame(format.frame_bytes(), '\0');
  for (size_t i = 0; i < frame.size(); i += seed % 8 == 0 ? 1 : format.sample_bytes())
    frame[i] = static_cast<char>(i * i * seed >> seed % 24);
  chunk.set_data(frame);
}

}  // namespace

bool FuzzSession(std::string_view input) {
  static const std::unique_ptr<Engine> engine = test::Must(Engine::Create(
      OpenCpuDevice(1),
      {.memory = {.separate_buffers = true, .pinned_budget = kBudget, .device_budget = kBudget}},
      nullptr));
  v1::ScoreStreamRequest message;
  if (!NextMessage(input, message)) return false;
  absl::StatusOr<Request> request = FromProto(message.opening());
  if (!request.ok() || !Validate(*request).ok()) return false;
  int64_t pixels =
      std::max(request->reference.size.area(), request->scale_to.value_or(Size()).area());
  for (const Format& format : request->renditions) pixels = std::max(pixels, format.size.area());
  if (pixels * std::ssize(request->renditions) > kMostPixels / 6) request->live_frame_rate = 0;
  const auto sink = std::make_shared<Sink>();
  absl::StatusOr<std::unique_ptr<Session>> session = engine->Open(*request, sink);
  if (!session.ok()) return false;
  std::optional<Intake> intake(std::in_place, *std::move(session), *request, false,
                               [](size_t, Intake::Way) {});
  absl::StatusOr<bool> handled = true;
  for (int64_t left = kMostPixels;
       handled.value_or(false) && !intake->finished() && NextMessage(input, message);) {
    if (message.has_chunk()) left -= pixels;
    if (left < 0) break;
    if (message.has_chunk()) Inflate(*message.mutable_chunk(), *request);
    handled = intake->Apply(message);
    if (handled.value_or(true) || sink->Await(message.chunk().frame())) continue;
    handled = intake->Apply(message);
    CHECK(handled.value_or(true)) << "a chunk still waits although its slot is free";
  }
  const bool whole = handled.ok() && intake->finished();
  if (!whole) intake->session().Cancel(absl::AbortedError("cut"));
  const bool scored = *sink->Await(INT64_MAX);
  CHECK(!scored || intake->finished()) << "a summary of a stream that was cut";
  intake.reset();
  CHECK(engine->memory() == MemoryReport());
  return scored;
}

}  // namespace vmafd::fuzz
