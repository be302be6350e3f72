// What a session promises a user of the client library, whatever carries its frames.

#include <functional>

#include "tests/support/engine_test.h"
#include "tests/support/test_model.h"

namespace vmafd::test {
namespace {

class SessionTest : public testing::Test {
 protected:
  SessionTest() { rig_.Start(Backend::kCpu); }

  std::unique_ptr<ScoreStream> Open() {
    return Must(
        rig_.client->Open(request_, [this](const FrameScores& scores) { got_.push_back(scores); }));
  }
  Series Scores() { return Must(Score(*rig_.client, request_, inputs_))[0]; }
  absl::Status Write(ScoreStream& stream, int input, int frame) {
    return stream.Write(input, frame, PictureOf(inputs_[input], frame));
  }

  Rig rig_;
  std::vector<Clip> inputs_ = MakePair({{66, 50}}, 100);
  Request request_ = RequestFor(inputs_);
  const Series whole_ = ScoreAlone(request_, inputs_)[0];
  std::vector<FrameScores> got_;
};

TEST_F(SessionTest, RefusalsNameTheirCause) {
  const std::pair<std::function<void(Request&)>, const char*> cases[] = {
      {[](Request& r) { r.reference.size.width = 0; }, "the reference"},
      {[](Request& r) { r.renditions[0].size = {20000, 64}; }, "16384"},
      {[](Request& r) { r.reference.size = {16384, 16384}; }, "16384x16384"},
      {[](Request& r) { r.reference.size = {8, 8}; }, "needs frames of at least"},
      {[](Request& r) { r.reference.depth = 9; }, "depth"},
      {[](Request& r) { r.renditions.clear(); }, "1 to 16"},
      {[](Request& r) { r.renditions.resize(17, r.reference); }, "1 to 16"},
      {[](Request& r) { r.scale_to = {-1, 5}; }, "the size to scale to"},
      {[](Request& r) { r.features = {{"sharpness"}}; }, "unknown feature 'sharpness'"},
      {[](Request& r) { r.features = {{"psnr", {{"colour", "true"}}}}; },
       "unknown option 'colour'"},
      {[](Request& r) { r.models[0].overrides = {{"vif", {{"vif_enhn_gain_limit", "0.5"}}}}; },
       "from 1 to 100"},
      {[](Request& r) { r.models[0].json = "{"; }, "not valid JSON"},
      {[](Request& r) { r.models.push_back(r.models[0]); }, "two scores are named"},
      {[](Request& r) { r.models.clear(), r.features.clear(); }, "nothing to score"},
      {[](Request& r) { r.report_end = 0; }, "empty"},
      {[](Request& r) { r.first_frame = r.report_begin = 10; },
       "the first that can be reported is 11"}};
  for (const auto& [spoil, cause] : cases) {
    Request request = request_;
    spoil(request);
    EXPECT_THAT(rig_.client->Open(request, nullptr).status(), IsInvalid(cause));
  }
  request_.required_backend = Backend::kCuda;
  EXPECT_THAT(rig_.client->Open(request_, nullptr).status(),
              FailsWith(absl::StatusCode::kFailedPrecondition, "requires the cuda back end"));
}

TEST_F(SessionTest, AnOutOfRangeSampleNamesItsFrameAndPlane) {
  for (int plane = 0; plane < 3; ++plane) {
    inputs_ = MakePair({{67, 51}, 10}, 6);
    const Format& format = inputs_[1].format;
    SetSample(format, inputs_[1].pictures[4], format.plane_offset(plane + 1) / 2 - 1, 1024);
    EXPECT_THAT(Score(*rig_.client, RequestFor(inputs_), inputs_),
                IsInvalid(absl::StrCat("frame 4 of distorted input 1: plane ", PlaneName(plane),
                                       " has the sample 1024")));
  }
}

TEST_F(SessionTest, SeveralModelsShareOnePass) {
  request_.features.clear();
  const ModelRequest neg = {
      .name = "neg", .json = kTestModel, .overrides = {{"vif", {{"vif_enhn_gain_limit", "1"}}}}};
  request_.models = {neg};
  // In lock-step each frame is a batch, so launches can be compared.
  const Series alone = Must(Score(*rig_.client, request_, inputs_, 0))[0];
  const int64_t launches = rig_.launches.exchange(0);
  request_.models = {{.json = kTestModel}, neg};
  const Series both = Must(Score(*rig_.client, request_, inputs_, 0))[0];
  EXPECT_EQ(both.Column("vmaf"), whole_.Column("vmaf"));
  EXPECT_EQ(both.Column("neg"), alone.Column("neg"));
  EXPECT_NE(both.Column("neg"), both.Column("vmaf"));
  // The first two frames may share a batch.
  EXPECT_NEAR(rig_.launches, launches, 0.02 * launches);
}

TEST_F(SessionTest, ModelScoresAloneAreTheSameScores) {
  request_.features.clear();
  request_.model_scores_only = true;
  EXPECT_THAT(Scores().columns, testing::ElementsAre("vmaf"));
  EXPECT_EQ(Scores().Column("vmaf"), whole_.Column("vmaf"));
  EXPECT_EQ(Open()->acceptance().inputs[0].planes, Planes::kLuma);
}

TEST_F(SessionTest, SubsamplingKeepsTheScoresOfItsFrames) {
  request_.subsample = 3;
  const Series sparse = Scores();
  EXPECT_EQ(sparse.summary.frames, 34);
  for (const FrameScores& scores : sparse.frames) {
    EXPECT_EQ(scores.values,
              scores.frame % 3 == 0 ? whole_.frames[scores.frame].values : std::vector<double>());
  }
  EXPECT_EQ(sparse.summary.aggregates, whole_.summary.aggregates);
}

TEST_F(SessionTest, ASegmentWithItsContextHasTheBitsOfTheWholeClip) {
  request_.features = {
      {"motion", {{"motion_five_frame_window", "true"}, {"motion_moving_average", "true"}}}};
  const Series whole = Scores();
  const Acceptance terms = Open()->acceptance();
  request_.report_begin = 40;
  request_.report_end = 50;
  request_.first_frame = 40 - terms.context_before;
  for (Clip& clip : inputs_) {
    std::ranges::rotate(clip.pictures,
                        clip.pictures.begin() + request_.first_frame % std::ssize(clip.pictures));
    clip.frames = terms.context_before + 10 + terms.context_after;
  }
  const Series segment = Scores();
  ASSERT_EQ(segment.frames.size(), 10u);
  for (const FrameScores& scores : segment.frames)
    EXPECT_EQ(scores.values, whole.frames[scores.frame].values) << scores.frame;
}

TEST_F(SessionTest, FramesMayComeInCodingOrder) {
  // A ring of 4 slots, so that early frames have to be kept aside.
  inputs_ = MakePair({{66, 50}}, 10);
  inputs_[1] = MakeClip({{4096, 2048}}, 10, 2, Content::kFlat);
  request_ = RequestFor(inputs_);
  const auto stream = Open();
  ASSERT_EQ(stream->acceptance().window, 4);
  for (const int frame : {0, 8, 4, 2, 1, 3, 6, 5, 7, 9}) {
    for (const int input : {1, 0}) ASSERT_OK(Write(*stream, input, frame));
  }
  ASSERT_OK_AND_ASSIGN(const Summary summary, stream->Finish());
  EXPECT_EQ((Series{stream->acceptance().renditions[0].columns, got_, summary.renditions[0]}),
            Scores());
}

TEST_F(SessionTest, RowsMayHavePadding) {
  const auto stream = Open();
  for (int i = 0; i < 2 * inputs_[0].frames; ++i) {
    const Picture packed = PictureOf(inputs_[i % 2], i / 2);
    std::array<std::array<uint8_t, 80 * 50>, 3> planes{};
    for (int plane = 0; plane < 3; ++plane) {
      const auto [width, height] = request_.reference.plane_size(plane);
      for (int y = 0; y < height; ++y)
        std::copy_n(static_cast<const uint8_t*>(packed.planes[plane]) + y * width, width,
                    &planes[plane][y * 80]);
    }
    ASSERT_OK(stream->Write(
        i % 2, i / 2, {{planes[0].data(), planes[1].data(), planes[2].data()}, {80, 80, 80}}));
  }
  ASSERT_OK_AND_ASSIGN(const Summary summary, stream->Finish());
  EXPECT_EQ((Series{whole_.columns, got_, summary.renditions[0]}), whole_);
}

TEST_F(SessionTest, AMisplacedFrameIsRefusedAndTheSessionGoesOn) {
  const auto stream = Open();
  ASSERT_OK(Write(*stream, 0, 0));
  EXPECT_THAT(Write(*stream, 0, 0), IsInvalid("sent twice"));
  EXPECT_THAT(Write(*stream, 0, 500), IsInvalid("frames ahead"));
  EXPECT_THAT(stream->Write(2, 0, {}), IsInvalid("no input 2"));
  EXPECT_THAT(stream->Write(1, 0, {}), IsInvalid("lacks plane Y"));
  EXPECT_THAT(stream->End(0, 2), IsInvalid("frame 1 is missing"));
  ASSERT_OK(Write(*stream, 1, 0));
  EXPECT_EQ(Must(stream->Finish()).renditions[0].frames, 1);
}

TEST_F(SessionTest, AMissingFrameYieldsNoSummary) {
  const auto stream = Open();
  for (const int frame : {0, 2}) {
    for (const int input : {0, 1}) ASSERT_OK(Write(*stream, input, frame));
  }
  EXPECT_THAT(stream->Finish(), IsInvalid("frame 1"));
  EXPECT_THAT(Open()->Finish(), IsInvalid("no frames"));
}

}  // namespace
}  // namespace vmafd::test
