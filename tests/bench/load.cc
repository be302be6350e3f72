#include "tests/bench/load.h"

#include <algorithm>
#include <cstring>

#include "absl/strings/str_cat.h"
#include "client/in_process/in_process.h"
#include "tests/support/environment.h"

namespace vmafd::bench {

using test::Must;

void Tally::AwaitSessions(int sessions) const {
  const Clock::time_point start = Clock::now();
  while (running < sessions) {
    CHECK_LT(SecondsSince(start), 120)
        << "only " << running << " of " << sessions << " sessions have started";
    std::this_thread::sleep_for(std::chrono::milliseconds(5));
  }
  std::this_thread::sleep_for(std::chrono::milliseconds(200));
}

double Tally::Rate(double seconds) const {
  const Clock::time_point start = Clock::now();
  const int64_t before = pairs;
  std::this_thread::sleep_for(std::chrono::duration<double>(seconds));
  return static_cast<double>(pairs - before) / SecondsSince(start);
}

Load::Load(const Format& reference, const std::vector<Size>& renditions, bool copy,
           const Work& work)
    : request_{.reference = reference, .features = work.features, .model_scores_only = true},
      inputs_{Panned(work.pair, reference, false)},
      copy_(copy) {
  for (int i = 0; i < work.copies && !work.model.empty(); ++i) {
    ModelRequest& model = request_.models.emplace_back(ModelRequest{.version = work.model});
    if (i > 0) model.name = absl::StrCat("copy", i);
  }
  for (const Size size : renditions)
    inputs_.push_back(
        Panned(work.pair, request_.renditions.emplace_back(size, reference.depth), true));
  const auto cpu = Must(OpenInProcess({.backend = Backend::kCpu}));
  const int pictures = static_cast<int>(inputs_[0].pictures.size());
  const Acceptance terms = Must(cpu->Open(request_, nullptr))->acceptance();
  period_ = copy ? pictures : terms.window;
  settled_ = std::max(terms.context_before, 1);
  for (test::Clip& clip : inputs_) {
    clip.pictures.resize(period_);
    for (int i = pictures; i < period_; ++i) clip.pictures[i] = clip.pictures[i % pictures];
    clip.frames = settled_ + period_ + 1;
  }
  expected_ = Must(Score(*cpu, request_, inputs_));
}

void Load::Run(Client& client, Tally& tally, int64_t frames, const Hooks& hooks) const {
  // The last frame has no motion after it, so its score is another.
  std::atomic<int64_t> last = -1;
  const auto stream = Must(client.Open(request_, [&](const FrameScores& scores) {
    if (hooks.on_scores) hooks.on_scores(scores);
    const int64_t twin =
        scores.frame < settled_ ? scores.frame : settled_ + (scores.frame - settled_) % period_;
    CHECK(scores.frame == last ||
          test::SameBits(scores.values, expected_[scores.rendition].frames[twin].values))
        << "frame " << scores.frame << " has a wrong score";
    ++tally.pairs;
  }));
  const int window = stream->acceptance().window;
  CHECK(copy_ || window == period_);
  for (int64_t frame = 0; last < 0; ++frame) {
    if (tally.stop || frame + 1 == frames) last = frame;
    if (hooks.before_frame) hooks.before_frame(frame);
    for (int input = 0; input < std::ssize(inputs_); ++input) {
      const std::span<uint8_t> slot = *Must(stream->Borrow(input, frame));
      if (copy_ || frame < window)
        std::memcpy(slot.data(), inputs_[input].frame(frame).data(), slot.size());
      if (hooks.before_last_submit && input + 1 == std::ssize(inputs_))
        hooks.before_last_submit(frame);
      if (!hooks.in_bursts || input > 0 || frame % window != 0)
        CHECK_OK(stream->Submit(input, frame));
    }
    if (hooks.in_bursts && (frame == last || (frame + 1) % window == 0))
      CHECK_OK(stream->Submit(0, frame - frame % window));
    if (frame == window) ++tally.running;
  }
  CHECK_OK(stream->Finish());
}

Crowd::Crowd(Client& client, const Load& load, int sessions) : threads_(sessions) {
  for (std::jthread& thread : threads_) thread = std::jthread([&] { load.Run(client, tally); });
  tally.AwaitSessions(sessions);
}

}  // namespace vmafd::bench
