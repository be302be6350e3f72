// Packets through the C++ library and on the wire, well-formed and not.

#include <csignal>
#include <memory>
#include <string>
#include <vector>

#include "base/text.h"
#include "client/in_process/in_process.h"
#include "client/remote.h"
#include "media/video_reader.h"
#include "tests/coded_fixture.h"
#include "tests/daemon_fixture.h"
#include "tests/support/coded_clip.h"

namespace vmafd::test {
namespace {

using absl::StatusCode;

class PacketsTest : public CodedFixture {
 protected:
  static Request RequestOf(std::span<const CodedClip> clips) {
    return WithCodings({.features = {{"psnr"}, {"motion"}}}, clips);
  }

  absl::StatusOr<CodedScores> Score(const std::vector<CodedClip>& clips, const Request& request) {
    return ScorePackets(*Connect((daemon_ ? *daemon_ : Start()).address()), request, clips);
  }
  absl::StatusOr<CodedScores> Score(const std::vector<CodedClip>& clips) {
    return Score(clips, RequestOf(clips));
  }

  static CodedScores ScoreOnTheCpu(const std::vector<CodedClip>& clips) {
    return Must(ScorePackets(*Must(OpenInProcess({Backend::kCpu})), RequestOf(clips), clips));
  }

  void ExpectDaemonIsUnharmed() {
    EXPECT_EQ(Must(Score(clips_)), ScoreOnTheCpu(clips_));
    EXPECT_TRUE(Eventually([&] {
      return daemon_->Children().empty() &&
             daemon_->Scrape().at("vmafd_memory_used_bytes{kind=\"device\"}") == 0;
    }));
  }

  const std::vector<CodedClip> clips_ = {CodedClip::Read(Coded("h264_pyramid.mp4")),
                                         CodedClip::Read(Coded("hevc_open.mp4"))};
};

// As an encoder has them: each source frame at once, and its packet a lookahead later.
TEST_P(PacketsTest, OneThreadMixesRawFramesWithPacketsThatLag) {
  constexpr int kRounds = 6;
  constexpr int kLookahead = 20;
  std::vector<CodedClip> clips = {clips_[0], CodedClip::Read(Coded("partner.mkv"))};
  for (CodedClip& clip : clips) {
    for (size_t i = 0, count = clip.packets.size(); i < (kRounds - 1) * count; ++i)
      clip.packets.push_back(Packet(clip.packets[i]));
    for (Packet& packet : clip.packets) packet.time.reset();
  }
  VideoReader reader = Must(VideoReader::Open(Coded("h264_pyramid.mp4.y4m"), {}));
  ASSERT_OK(reader.ReadHeader(std::nullopt));
  const Format format = reader.format();
  std::vector<std::vector<uint8_t>> frames;
  while (const auto frame = Must(reader.Next()))
    ASSERT_OK(reader.Read(*frame, frames.emplace_back(format.frame_bytes())));
  Request request = RequestOf(clips);
  request.codings.erase(request.codings.begin());
  const std::unique_ptr<Client> clients[] = {Connect(Start().address()),
                                             Connect(daemon_->address(), {false}),
                                             Must(OpenInProcess({GetParam()}))};
  for (const auto& client : clients) {
    CodedScores result;
    const auto stream = Must(client->Open(
        request, [&](const FrameScores& scores) { result.values.push_back(scores.values); }));
    const int count = static_cast<int>(clips[1].packets.size());
    ASSERT_GT(count, 3 * stream->acceptance().window);
    for (int frame = 0; frame < count + kLookahead; ++frame) {
      const uint8_t* data = frames[frame % frames.size()].data();
      if (frame < count) {
        ASSERT_OK(stream->Write(
            0, frame, {{data, data + format.plane_offset(1), data + format.plane_offset(2)}}));
      }
      if (frame >= kLookahead) {
        ASSERT_OK(stream->WritePacket(1, clips[1].packets[frame - kLookahead]));
      }
    }
    EXPECT_THAT(stream->Write(1, 0, {}), IsInvalid("takes only packets"));
    EXPECT_THAT(stream->WritePacket(0, {}), IsInvalid("no coding for input 0"));
    ASSERT_OK(stream->Finish());
    EXPECT_EQ(result, ScoreOnTheCpu(clips));
  }
}

TEST_P(PacketsTest, FramesBeyondADecodersEndNeedNotBeSentOnceItIsTold) {
  Request request = RequestOf(clips_);
  request.codings.erase(request.codings.begin());
  const std::unique_ptr<Client> client = Must(OpenInProcess({GetParam()}));
  const auto stream = Must(client->Open(request, nullptr));
  const int64_t count = std::ssize(clips_[1].packets);
  std::promise<void> told;
  std::promise<void> answered;
  stream->set_on_decoding([&](const DecodingProgress& progress) {
    if (!progress.frame_count) return;
    told.set_value();
    answered.get_future().wait();
  });
  for (int64_t frame = 0; frame < count; ++frame) {
    std::ranges::fill(*Must(stream->Borrow(0, frame)), 0);
    ASSERT_OK(stream->Submit(0, frame));
    ASSERT_OK(stream->WritePacket(1, clips_[1].packets[frame]));
  }
  ASSERT_OK(stream->End(1, 0));
  told.get_future().wait();
  // The reference is longer, and learns from the lack of a slot that it is no longer needed.
  int64_t frame = count;
  for (; Must(stream->Borrow(0, frame)); ++frame) EXPECT_OK(stream->Submit(0, frame));
  EXPECT_OK(stream->End(0, frame + 1));
  answered.set_value();
  ASSERT_OK_AND_ASSIGN(const Summary summary, stream->Wait());
  EXPECT_EQ(summary.renditions[0].frames, count);
}

TEST_P(PacketsTest, ManyTimesTheCreditGetsThroughAndAnOversizedPacketDoesNot) {
  std::vector<CodedClip> clips = clips_;
  // A unit of filler data.
  constexpr size_t kFiller = 1 << 20;
  for (Packet& packet : clips[0].packets)
    packet.data += std::string("\0\x10\0\0\x0c", 5) + std::string(kFiller - 2, '\xff') + '\x80';
  EXPECT_EQ(Must(Score(clips)), ScoreOnTheCpu(clips_));
  clips[0].packets[3].data.resize(3 << 20);
  EXPECT_THAT(Score(clips), IsInvalid("a packet of the reference is larger than the limit"));
}

TEST_P(PacketsTest, ADamagedStretchIsFlaggedAndScoredAlike) {
  std::vector<CodedClip> clips = clips_;
  clips[0].Damage(13);
  const CodedScores scores = Must(Score(clips));
  EXPECT_EQ(scores, ScoreOnTheCpu(clips));
  EXPECT_THAT(scores.damaged, testing::AllOf(testing::Ge(1), testing::Le(12)));
  const CodedScores clean = ScoreOnTheCpu(clips_);
  EXPECT_NE(scores.values[20], clean.values[20]);
  EXPECT_EQ(scores.values[30], clean.values[30]);
  EXPECT_TRUE(daemon_->Logs("decodes damage in the reference"));
}

TEST_P(PacketsTest, AStreamThatLosesAPacketOrItsStartIsScoredAlike) {
  for (const int lost : {0, 13}) {
    std::vector<CodedClip> clips = clips_;
    clips[0].packets.erase(clips[0].packets.begin() + lost);
    EXPECT_EQ(Must(Score(clips)).values, ScoreOnTheCpu(clips).values) << lost;
  }
}

TEST_P(PacketsTest, AStreamThatLiesFailsItsOwnSessionAndNamesTheFrame) {
  Request request = RequestOf(clips_);
  request.renditions[0].size.width = 176;
  EXPECT_THAT(Score(clips_, request), IsInvalid("distorted input 1: it changes from 176x144 4:2:0 "
                                                "8-bit to 192x144 4:2:0 8-bit at frame 0"));
  request = RequestOf(clips_);
  request.renditions[0].depth = 10;
  EXPECT_THAT(Score(clips_, request), IsInvalid("10-bit to 192x144 4:2:0 8-bit at frame 0"));

  std::vector<CodedClip> clips = {CodedClip::Read(Coded("h264_joined.ts")),
                                  CodedClip::Read(Coded("hevc_bare.hevc"))};
  for (const Packet& packet : CodedClip::Read(Coded("hevc_closed.ts")).packets)
    clips[1].packets.push_back(packet);
  EXPECT_THAT(Score(clips), IsInvalid("to 194x146 4:2:0 8-bit at frame 36"));

  clips = clips_;
  clips[1].packets.assign(3000, {"junk"});
  EXPECT_THAT(Score(clips), FailsWith(StatusCode::kDataLoss, "frame 0: 1024 packets in a row"));
  clips[1].packets.resize(3);
  EXPECT_THAT(Score(clips), FailsWith(StatusCode::kDataLoss, "give no frame"));
  clips[1].codec.name = "wrapped_avframe";
  EXPECT_THAT(Score(clips),
              FailsWith(StatusCode::kFailedPrecondition, "no decoder for 'wrapped_avframe'"));
  ExpectDaemonIsUnharmed();
}

TEST_P(PacketsTest, AWorkerIsConfinedAndItsDeathFailsOneSession) {
  const auto client = Connect(Start({"--packets=software"}).address());
  const auto stream = Must(client->Open(RequestOf(clips_), nullptr));
  ASSERT_OK(stream->WritePacket(0, clips_[0].packets[0]));
  ASSERT_TRUE(Eventually([&] { return daemon_->Children().size() == 1; }));
  const pid_t worker = daemon_->Children()[0];
  EXPECT_TRUE(Eventually([&] {
    return ReadFile(absl::StrCat("/proc/", worker, "/status"), 1 << 16)
               .value_or("")
               .find("Seccomp:\t2") != std::string::npos;
  }));
  kill(worker, SIGKILL);
  stream->WritePacket(0, clips_[0].packets[1]).IgnoreError();
  EXPECT_THAT(stream->Wait(), FailsWith(StatusCode::kInternal, "the decoding worker has died"));
  ExpectDaemonIsUnharmed();
}

TEST_P(PacketsTest, AWorkerThatHangsFailsOneSession) {
  const auto client = Connect(Start({"--packets=software", "--idle_seconds=1.5"}).address());
  const auto stream = Must(client->Open(RequestOf(clips_), nullptr));
  ASSERT_OK(stream->WritePacket(0, clips_[0].packets[0]));
  ASSERT_TRUE(Eventually([&] { return daemon_->Children().size() == 1; }));
  kill(daemon_->Children()[0], SIGSTOP);
  ASSERT_OK(stream->WritePacket(0, clips_[0].packets[1]));
  EXPECT_THAT(stream->Wait(), FailsWith(StatusCode::kDeadlineExceeded, "no frame"));
  ExpectDaemonIsUnharmed();
}

TEST_P(PacketsTest, TheWiresRulesAreEnforced) {
  const auto stub = v1::ScoringService::NewStub(Dial(Start().address()));
  const auto outcome_of = [&](const auto& send) {
    RawCall call(*stub);
    call.Open(ToProto(RequestOf(clips_)));
    v1::ScoreStreamRequest message;
    send(call, message, *message.mutable_packet_chunk());
    return call.Finish().status();
  };
  EXPECT_THAT(outcome_of([](RawCall& call, auto&, auto&) { call.Chunk(0, 0, 0, {}); }),
              IsInvalid("takes only packets"));
  EXPECT_THAT(outcome_of([](RawCall& call, auto& message, auto& chunk) {
                chunk.set_more_follows(true);
                call.Send(message);
                call.End(0, 0);
              }),
              IsInvalid("in the middle of a packet"));
  EXPECT_THAT(outcome_of([](RawCall& call, auto& message, auto& chunk) {
                chunk.set_more_follows(true);
                chunk.set_data(std::string(1 << 20, 'x'));
                for (int i = 0; i < 3; ++i) call.Send(message);
              }),
              IsInvalid("larger than the limit"));
  // The other input sends nothing, so the decoder stops at the window's end.
  EXPECT_THAT(outcome_of([&](RawCall& call, auto& message, auto& chunk) {
                chunk.set_data(clips_[0].packets[0].data);
                chunk.set_key(true);
                for (int i = 0; i < 3000; ++i) call.Send(message);
              }),
              IsInvalid("beyond its credit"));
  ExpectDaemonIsUnharmed();
}

TEST_P(PacketsTest, LiveStreamsAreAdmittedByTheDecodersShare) {
  Request request = RequestOf(clips_);
  request.reference.size = request.renditions[0].size = {1920, 1080};
  request.features = {{"psnr"}};
  request.live_frame_rate = 1000;
  const auto client = Connect(Start({"--packets=software", "--max_live_load=2"}).address());
  EXPECT_THAT(client->Open(request, nullptr),
              FailsWith(StatusCode::kResourceExhausted, "live load"));
  request = RequestOf(clips_);
  request.live_frame_rate = 25;
  EXPECT_EQ(Must(Score(clips_, request)), ScoreOnTheCpu(clips_));
}

VMAFD_ON_EACH_BACKEND(PacketsTest);

}  // namespace
}  // namespace vmafd::test
