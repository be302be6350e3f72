// The contract of ScoreStream, as vmafd.proto gives it.

#include <functional>

#include "grpcpp/server_builder.h"
#include "tests/daemon_fixture.h"

namespace vmafd::test {
namespace {

using absl::StatusCode;

// Accepts whatever is opened, and says nothing that release 0.1.0 could not.
class OlderDaemon final : public v1::ScoringService::Service {
 public:
  grpc::Status GetCapabilities(grpc::ServerContext*, const v1::GetCapabilitiesRequest*,
                               v1::GetCapabilitiesResponse*) override {
    return grpc::Status::OK;
  }

  grpc::Status ScoreStream(
      grpc::ServerContext*,
      grpc::ServerReaderWriter<v1::ScoreStreamResponse, v1::ScoreStreamRequest>* call) override {
    v1::ScoreStreamResponse response;
    response.mutable_acceptance()->set_window_count(4);
    call->Write(response);
    return grpc::Status::OK;
  }
};

TEST(OlderDaemonTest, OneThatWouldShiftFullRangeIsRefused) {
  OlderDaemon service;
  int port = 0;
  const auto server = grpc::ServerBuilder()
                          .AddListeningPort("127.0.0.1:0", grpc::InsecureServerCredentials(), &port)
                          .RegisterService(&service)
                          .BuildAndStart();
  const Request request = {
      .reference = {{64, 64}, 10},
      .renditions = {{.size = {64, 64}, .colour = {.range = ColourRange::kFull}}},
      .features = {{"psnr"}}};
  const absl::Status refusal =
      Connect(absl::StrCat("127.0.0.1:", port), {})->Open(request, nullptr).status();
  EXPECT_EQ(refusal.code(), StatusCode::kFailedPrecondition);
  EXPECT_THAT(refusal.message(), testing::HasSubstr("too old to scale full range"));
}

class WireTest : public DaemonFixture {};

TEST_P(WireTest, ScoresComeAsSoonAsTheyExist) {
  RawCall call(*stub_);
  const int lag = call.Open(opening_).lag_count();
  for (int frame = 0; frame < 10; ++frame) {
    SendFrames(call, frame, frame + 1);
    while (std::ssize(call.frames) < frame + 1 - lag) ASSERT_TRUE(call.Read());
  }
  ExpectRightToTheEnd(call, 10);
}

TEST_P(WireTest, PlanesThatAreNotNeededMayBeSentOrNot) {
  v1::Opening opening = opening_;
  opening.clear_features();
  for (const bool whole : {false, true}) {
    RawCall call(*stub_);
    const v1::Acceptance::Input terms = call.Open(opening).inputs(0);
    ASSERT_EQ(terms.frame_bytes(), 66 * 50 * 2);
    for (int i = 0; i < 2 * kFrames; ++i) {
      call.Chunk(i % 2, i / 2, 0,
                 inputs_[i % 2].frame(i / 2).subspan(
                     0, whole ? std::dynamic_extent : terms.frame_bytes()));
    }
    for (int input = 0; input < 2; ++input) call.End(input, kFrames);
    EXPECT_EQ(Must(call.Finish()).Column("vmaf"), expected_.Column("vmaf"));
  }
}

TEST_P(WireTest, ABadOpeningNamesItsCause) {
  const std::tuple<std::function<void(v1::Opening&)>, StatusCode, const char*> cases[] = {
      {[](v1::Opening& o) { o.Clear(); }, StatusCode::kInvalidArgument, "distorted inputs"},
      {[](v1::Opening& o) { o.mutable_reference()->set_width(INT32_MAX); },
       StatusCode::kInvalidArgument, "2147483647x50 is impossible"},
      {[](v1::Opening& o) { o.mutable_renditions(0)->set_height(-4); },
       StatusCode::kInvalidArgument, "distorted input 1"},
      {[](v1::Opening& o) { o.mutable_reference()->set_chroma(static_cast<v1::Chroma>(77)); },
       StatusCode::kInvalidArgument, "Chroma has no value 77"},
      {[](v1::Opening& o) { o.mutable_features(0)->mutable_options(0)->set_name("gain"); },
       StatusCode::kInvalidArgument, "unknown option 'gain'"},
      {[](v1::Opening& o) {
         for (int i = 0; i < 16; ++i) *o.add_renditions() = o.reference();
       },
       StatusCode::kInvalidArgument, "1 to 16 distorted inputs"},
      {[](v1::Opening& o) {
         for (int i = 0; i < 32; ++i) o.add_features();
       },
       StatusCode::kInvalidArgument, "32 features"},
      {[](v1::Opening& o) {
         for (int i = 0; i < 64; ++i) o.mutable_features(0)->add_options();
       },
       StatusCode::kInvalidArgument, "at most 64 options"},
      {[](v1::Opening& o) { o.mutable_models(0)->mutable_json()->resize(3 << 20, ' '); },
       StatusCode::kInvalidArgument, "limit of 2097152 bytes"},
      {[](v1::Opening& o) {
         o.mutable_models(0)->set_json(std::string(50, '[') + std::string(50, ']'));
       },
       StatusCode::kInvalidArgument, "nested deeper than the limit of 16"},
      {[](v1::Opening& o) { o.set_live_frame_rate(NAN); }, StatusCode::kInvalidArgument,
       "live frame rate"},
      {[](v1::Opening& o) { o.mutable_models(0)->set_version("vmaf_v9"); }, StatusCode::kNotFound,
       "unknown model 'vmaf_v9'"},
      {[](v1::Opening& o) { o.mutable_models(0)->set_version("../vmaf_v0.6.1"); },
       StatusCode::kNotFound, "unknown model"},
      {[](v1::Opening& o) {
         o.set_required_backend(on_gpu() ? v1::BACKEND_CPU : v1::BACKEND_CUDA);
       },
       StatusCode::kFailedPrecondition, "back end"}};
  for (const auto& [spoil, code, cause] : cases) {
    v1::Opening opening = opening_;
    spoil(opening);
    RawCall call(*stub_);
    call.Open(opening);
    EXPECT_THAT(call.Finish(), FailsWith(code, cause));
  }
  RawCall call(*stub_);
  SendFrames(call, 0, 1);
  EXPECT_THAT(call.Finish(), IsInvalid("the first message must be an opening"));
}

TEST_P(WireTest, ABadStreamNamesItsCauseAndDisturbsNoOther) {
  RawCall bystander(*stub_);
  bystander.Open(opening_);
  const std::span<const uint8_t> frame = inputs_[0].frame(0);
  const std::vector<uint8_t> too_bright(frame.size(), 0xff);
  const std::vector<uint8_t> too_long(5 << 20);
  // Each follows three good frames.
  const std::tuple<std::function<void(RawCall&)>, StatusCode, const char*> cases[] = {
      {[&](RawCall&) {}, StatusCode::kAborted, "stopped before the end"},
      {[&](RawCall& c) { c.End(0, 3); }, StatusCode::kAborted, "stopped before the end"},
      {[&](RawCall& c) { c.Send({}); }, StatusCode::kInvalidArgument, "holds nothing"},
      {[&](RawCall& c) { c.Open(opening_); }, StatusCode::kInvalidArgument, "only one opening"},
      {[&](RawCall& c) { c.Chunk(2, 3, 0, frame); }, StatusCode::kInvalidArgument, "no input 2"},
      {[&](RawCall& c) { c.Chunk(0, -1, 0, frame); }, StatusCode::kInvalidArgument, "out of range"},
      {[&](RawCall& c) { c.Chunk(0, 3, 1, frame); }, StatusCode::kInvalidArgument,
       "does not fit a frame"},
      {[&](RawCall& c) { c.Chunk(0, 3, INT64_MAX, frame); }, StatusCode::kInvalidArgument,
       "does not fit a frame"},
      {[&](RawCall& c) { c.Chunk(0, 3, -8, frame.first(8)); }, StatusCode::kInvalidArgument,
       "does not fit a frame"},
      {[&](RawCall& c) { c.Chunk(1, 2, 0, frame); }, StatusCode::kInvalidArgument, "sent twice"},
      {[&](RawCall& c) { c.Chunk(0, 3, 0, frame.first(9)), c.Chunk(0, 3, 8, frame.first(9)); },
       StatusCode::kInvalidArgument, "sent twice"},
      {[&](RawCall& c) { c.Chunk(0, 500, 0, frame); }, StatusCode::kInvalidArgument,
       "more than the window"},
      {[&](RawCall& c) { c.Chunk(0, 3, 0, frame.first(9)), c.End(0, 4); },
       StatusCode::kInvalidArgument, "frame 3 is missing or incomplete"},
      {[&](RawCall& c) { c.End(1, 2); }, StatusCode::kInvalidArgument, "said to have 2 frames"},
      {[&](RawCall& c) { c.Filled(0, 3); }, StatusCode::kInvalidArgument,
       "needs a session in shared memory"},
      {[&](RawCall& c) {
         c.Chunk(0, 3, 0, frame), c.Chunk(1, 3, 0, too_bright), c.End(0, 4), c.End(1, 4);
       },
       StatusCode::kInvalidArgument, "frame 3 of distorted input 1: plane Y has the sample 65535"},
      {[&](RawCall& c) { c.Chunk(0, 3, 0, too_long); }, StatusCode::kResourceExhausted,
       "larger than max"}};
  int sent = 0;
  for (const auto& [spoil, code, cause] : cases) {
    RawCall call(*stub_);
    call.Open(opening_);
    SendFrames(call, 0, 3);
    SendFrames(bystander, sent, sent + 2);
    sent += 2;
    spoil(call);
    EXPECT_THAT(call.Finish(), FailsWith(code, cause));
  }
  ExpectRightToTheEnd(bystander, sent);
}

VMAFD_ON_EACH_BACKEND(WireTest);

}  // namespace
}  // namespace vmafd::test
