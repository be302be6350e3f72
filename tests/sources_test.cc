// Pictures from any kind of source, a history of any length, and the tags that travel with them.

#include <future>
#include <numeric>

#include "engine/sources/in_place_frames.h"
#include "kernels/registry.h"
#include "tests/support/echo_metric.h"
#include "tests/support/engine_test.h"

namespace vmafd::test {
namespace {

// A kind of source that the engine has never heard of. It makes its own frames, from pictures that
// lie on the device already, each in an allocation of its own.
class ResidentFrames final : public SourceKind {
 public:
  ResidentFrames(Device& device, const Clip& clip) : frames_(clip.frames) {
    const auto stream = Must(device.CreateStream());
    for (const std::vector<uint8_t>& picture : clip.pictures) {
      pictures_.emplace_back(Must(device.Allocate(Memory::kDevice, Aligned(picture.size()))),
                             [&device](uint8_t* data) { device.Free(Memory::kDevice, data); });
      CHECK_OK(stream->Upload(pictures_.back().get(), picture.data(), picture.size()));
    }
  }

  absl::StatusOr<SourceNeeds> NeedsFor(const SourceInput&) const override { return SourceNeeds(); }
  absl::StatusOr<std::unique_ptr<FrameSource>> Create(const SourceInput& input,
                                                      const SourceMemory&) const override {
    return std::make_unique<Source>(*this, input.window);
  }

  // Staging this frame fails.
  int64_t bad_frame = -1;

 private:
  class Source final : public FrameSource {
   public:
    Source(const ResidentFrames& kind, int window) : kind_(kind), window_(window) {}

    void Start(std::unique_ptr<FrameFeed> feed) override {
      feed_ = std::move(feed);
      OnRoom(window_);
    }

    void OnRoom(int64_t window_end) override {
      const MutexLock lock(mutex_);
      while (committed_ < std::min(window_end, kind_.frames_)) {
        feed_->Commit(committed_++).IgnoreError();
        if (committed_ == kind_.frames_) feed_->End(committed_, [] {}).IgnoreError();
      }
    }

    absl::Status Stage(FrameSpan frames, Uploads&, std::span<DevicePicture> pictures) override {
      for (int64_t frame = frames.first; frame < frames.end(); ++frame) {
        if (frame == kind_.bad_frame) return absl::DataLossError("a damaged frame");
        pictures[frame - frames.first] = kind_.pictures_[frame % kind_.pictures_.size()].get();
      }
      return absl::OkStatus();
    }

   private:
    const ResidentFrames& kind_;
    const int window_;
    std::unique_ptr<FrameFeed> feed_;
    Mutex mutex_;
    int64_t committed_ ABSL_GUARDED_BY(mutex_) = 0;
  };

  const int64_t frames_;
  std::vector<Buffer> pictures_;
};

class Collector final : public SessionSink {
 public:
  void OnProgress(std::span<const FrameScores> scores, int64_t) override {
    for (const FrameScores& frame : scores) values.push_back(frame.values);
  }
  void OnDone(const absl::StatusOr<Summary>& outcome) override { done.set_value(outcome.status()); }

  std::vector<std::vector<double>> values;
  std::promise<absl::Status> done;
};

// What the echo metric must give, straight from its definition.
std::vector<double> Echoes(const Clip& reference, const Clip& distorted, int history) {
  const auto luma_sum = [](const Clip& clip, int64_t frame) {
    const auto luma = clip.frame(frame).first(clip.format.size.area());
    return std::accumulate(luma.begin(), luma.end(), uint32_t{0});
  };
  std::vector<double> echoes;
  for (int64_t frame = 0; frame < distorted.frames; ++frame) {
    uint32_t sum = 0;
    for (int back = 0; back <= std::min<int64_t>(history, frame); ++back) {
      sum +=
          (back + 1) * (luma_sum(reference, frame - back) + 3 * luma_sum(distorted, frame - back));
    }
    echoes.push_back(sum);
  }
  return echoes;
}

class SourcesTest : public BackendTest {
 protected:
  void Start(EngineOptions options = {}) {
    metrics_.assign(AllMetrics().begin(), AllMetrics().end());
    metrics_.push_back(&echo::kMetric);
    options.metrics = metrics_;
    rig_.controls.delay_microseconds = 200;
    rig_.Start(GetParam(), options);
  }

  static Request EchoRequest(std::span<const Clip> inputs, int history) {
    Request request = RequestFor(inputs);
    request.models.clear();
    request.features = {{"echo", {{"history", std::to_string(history)}}}};
    return request;
  }

  // Scores a resident reference against a distorted input that is written as a client would.
  absl::StatusOr<std::vector<std::vector<double>>> ScoreMixed(const Request& request,
                                                              std::span<const Clip> inputs,
                                                              int64_t bad_frame = -1) {
    const auto device = on_gpu() ? Must(OpenCudaDevice(0)) : OpenCpuDevice(1);
    const auto resident = std::make_shared<ResidentFrames>(*device, inputs[0]);
    resident->bad_frame = bad_frame;
    const auto sink = std::make_shared<Collector>();
    const auto session = Must(rig_.engine->Open(request, sink, {.sources = {resident}}));
    const Acceptance& terms = session->acceptance();
    EXPECT_EQ(terms.slot_bytes, Aligned(terms.inputs[1].frame_bytes)) << "only one is written";
    for (int64_t frame = 0; frame < inputs[1].frames;) {
      const absl::StatusOr<Placement> placement = session->Place(1, frame);
      if (!placement.ok()) break;
      if (*placement != Placement::kNow) {
        std::this_thread::yield();
        continue;
      }
      std::ranges::copy(inputs[1].frame(frame).first(terms.inputs[1].frame_bytes),
                        session->source(1).place(frame));
      session->Commit(1, frame++).IgnoreError();
    }
    session->End(1, inputs[1].frames).IgnoreError();
    VMAFD_RETURN_IF_ERROR(sink->done.get_future().get());
    return sink->values;
  }

  std::vector<const Metric*> metrics_;
  Rig rig_;
};

TEST_P(SourcesTest, ANewKindMixesWithWrittenFramesAndGivesTheSameBits) {
  Start();
  const std::vector<Clip> inputs = MakePair({{176, 144}, 10}, 150);
  Request request = RequestFor(inputs);
  request.features.push_back({"motion", {{"motion_five_frame_window", "true"}}});
  for (const bool scaled : {false, true}) {
    if (scaled) request.scale_to = {96, 64};
    std::vector<std::vector<double>> expected;
    const Series alone = ScoreAlone(request, inputs)[0];
    std::ranges::transform(alone.frames, std::back_inserter(expected), &FrameScores::values);
    EXPECT_EQ(Must(ScoreMixed(request, inputs)), expected);
  }
}

TEST_P(SourcesTest, ASourceThatFailsEndsItsOwnSessionAlone) {
  Start();
  const std::vector<Clip> inputs = MakePair({{64, 48}}, 150);
  const Request request = RequestFor(inputs);
  EXPECT_THAT(ScoreMixed(request, inputs, /*bad_frame=*/70),
              FailsWith(absl::StatusCode::kDataLoss, "a damaged frame"));
  EXPECT_EQ(Must(Score(*rig_.client, request, inputs)), ScoreAlone(request, inputs));
}

// Longer than a batch, than the window, and than a byte can count.
TEST_P(SourcesTest, AHistoryMayBeAsLongAsItsMetricDeclares) {
  Start();
  const Format format = {{24, 10}};
  const std::vector<Clip> inputs = {MakeClip(format, 800, 0), MakeClip(format, 100, 1),
                                    MakeClip(format, 800, 2)};
  for (const int history : {0, 17, 60, 300}) {
    const std::vector<Series> scores =
        Must(Score(*rig_.client, EchoRequest(inputs, history), inputs));
    for (const int r : {0, 1})
      EXPECT_EQ(scores[r].Column("echo"), Echoes(inputs[0], inputs[r + 1], history)) << history;
  }
  const std::vector<Clip> pair = {inputs[0], inputs[2]};
  std::vector<double> echoes;
  for (const std::vector<double>& values : Must(ScoreMixed(EchoRequest(pair, 300), pair)))
    echoes.push_back(values[0]);
  EXPECT_EQ(echoes, Echoes(pair[0], pair[1], 300));
}

TEST_P(SourcesTest, ALongHistoryReachesConvertedAndLentPictures) {
  Start(on_gpu() ? EngineOptions()
                 : EngineOptions{.default_source = std::make_shared<InPlaceFrames>()});
  const std::vector<Clip> inputs = MakePair({{24, 10}}, 400);
  const Request request = EchoRequest(inputs, 90);
  EXPECT_EQ(
      Must(Score(*rig_.client, request, inputs, kNeverWait, Sending::kMixed))[0].Column("echo"),
      Echoes(inputs[0], inputs[1], 90));

  // With no history, a frame's echo is the term that it adds to later frames' echoes.
  Request scaled = EchoRequest(inputs, 0);
  scaled.scale_to = {16, 8};
  const std::vector<double> terms = Must(Score(*rig_.client, scaled, inputs))[0].Column("echo");
  scaled.features = request.features;
  const std::vector<double> echoes = Must(Score(*rig_.client, scaled, inputs))[0].Column("echo");
  ASSERT_EQ(echoes.size(), terms.size());
  for (int frame = 0; frame < std::ssize(terms); ++frame) {
    double sum = 0;
    for (int back = 0; back <= std::min(90, frame); ++back) sum += (back + 1) * terms[frame - back];
    ASSERT_EQ(echoes[frame], sum) << frame;
  }
}

TEST_P(SourcesTest, ALongHistoryIsAdmittedLiveAndCountsInTheBudget) {
  Start({.memory = {.device_budget = size_t{256} << 20}});
  Request request = EchoRequest(MakePair({{24, 10}}, 1), 100);
  request.live_frame_rate = 1;
  const auto stream = Must(rig_.client->Open(request, nullptr));
  EXPECT_EQ(stream->acceptance().context_before, 100);
  EXPECT_GT(rig_.engine->live_load(), 0);
  request.reference = request.renditions[0] = {{1920, 1080}};
  EXPECT_THAT(rig_.client->Open(request, nullptr),
              FailsWith(absl::StatusCode::kResourceExhausted, "MiB of device memory"));
}

TEST_P(SourcesTest, TagsReachTheMetricsAndChangeNoOtherScore) {
  Start();
  const Format format = {{64, 48}};
  const std::vector<Clip> inputs = {MakeClip(format, 3, 0), MakeClip(format, 3, 1),
                                    MakeClip(format, 3, 2)};
  Request request = RequestFor(inputs);
  const std::vector<Series> untagged = ScoreAlone(request, inputs);
  request.reference.frame_rate = {25, 2};
  request.reference.colour = {9, ColourRange::kLimited, 16, 9};
  request.renditions[1].colour.transfer = 18;
  EXPECT_EQ(Must(Score(*rig_.client, request, inputs)), untagged);
  request.features = {{"echo"}};
  const std::vector<Series> scores = Must(Score(*rig_.client, request, inputs));
  EXPECT_THAT(scores[0].Column("rate"), testing::Each(12.5));
  EXPECT_THAT(scores[0].Column("transfer"), testing::Each(Colour::kUnspecified));
  EXPECT_THAT(scores[1].Column("transfer"), testing::Each(18));

  request.renditions[0].colour.primaries = 256;
  EXPECT_THAT(rig_.client->Open(request, nullptr),
              IsInvalid("distorted input 1: the colour primaries must be a code"));
  request.reference.frame_rate = {25, 0};
  EXPECT_THAT(rig_.client->Open(request, nullptr), IsInvalid("the reference: the frame rate 25/0"));
}

VMAFD_ON_EACH_BACKEND(SourcesTest);

}  // namespace
}  // namespace vmafd::test
