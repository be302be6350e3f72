// A running vmafd, and calls to it with stock gRPC settings and no client library.
#pragma once

#include <memory>
#include <optional>
#include <string_view>

#include "client/remote.h"
#include "grpcpp/create_channel.h"
#include "proto/convert.h"
#include "tests/support/engine_test.h"
#include "tests/support/process.h"
#include "vmafd/v1/vmafd.grpc.pb.h"

namespace vmafd::test {

class RawCall {
 public:
  explicit RawCall(v1::ScoringService::Stub& stub) {
    context_.set_deadline(std::chrono::system_clock::now() + std::chrono::minutes(1));
    call_ = stub.ScoreStream(&context_);
  }
  ~RawCall() { context_.TryCancel(); }

  void Send(const v1::ScoreStreamRequest& message) { call_->Write(message); }

  // Empty if the session is refused.
  const v1::Acceptance& Open(const v1::Opening& opening) {
    v1::ScoreStreamRequest message;
    *message.mutable_opening() = opening;
    Send(message);
    Read();
    return acceptance_;
  }

  void Chunk(int input, int64_t frame, int64_t offset, std::span<const uint8_t> bytes) {
    v1::ScoreStreamRequest message;
    v1::Chunk& chunk = *message.mutable_chunk();
    chunk.set_input(input);
    chunk.set_frame(frame);
    chunk.set_offset_bytes(offset);
    chunk.set_data(std::string_view(reinterpret_cast<const char*>(bytes.data()), bytes.size()));
    Send(message);
  }

  void Filled(int input, int64_t frame) {
    v1::ScoreStreamRequest message;
    v1::SlotsFilled::Slot& slot = *message.mutable_slots_filled()->add_slots();
    slot.set_input(input);
    slot.set_frame(frame);
    Send(message);
  }

  void End(int input, int64_t frame_count) {
    v1::ScoreStreamRequest message;
    v1::End::Input& end = *message.mutable_end()->add_inputs();
    end.set_input(input);
    end.set_frame_count(frame_count);
    Send(message);
  }

  // False at the end of the call.
  bool Read() {
    v1::ScoreStreamResponse response;
    if (!call_->Read(&response)) return false;
    if (response.has_acceptance()) acceptance_ = response.acceptance();
    if (response.has_summary()) summary_ = FromProto(response.summary());
    for (const v1::FrameScores& scores : response.progress().scores())
      frames.push_back(FromProto(scores));
    return true;
  }

  absl::StatusOr<Series> Finish() {
    call_->WritesDone();
    while (Read()) {
    }
    const absl::Status status = FromProto(call_->Finish());
    EXPECT_EQ(summary_.has_value(), status.ok())
        << "a summary comes with OK, and only with it: " << status;
    VMAFD_RETURN_IF_ERROR(status);
    return Series{Must(FromProto(acceptance_)).renditions[0].columns, frames,
                  summary_->renditions[0]};
  }

  std::vector<FrameScores> frames;

 private:
  grpc::ClientContext context_;
  std::unique_ptr<grpc::ClientReaderWriter<v1::ScoreStreamRequest, v1::ScoreStreamResponse>> call_;
  v1::Acceptance acceptance_;
  std::optional<Summary> summary_;
};

class DaemonFixture : public BackendTest {
 protected:
  void SetUp() override {
    BackendTest::SetUp();
    if (IsSkipped() || HasFailure()) return;
    daemon_.emplace(Arguments{"--backend", BackendName(GetParam()), "--pinned_reserve_mib=64",
                              "--device_reserve_mib=128", "--kernel_sample_ms=0"});
    channel_ = grpc::CreateChannel(daemon_->address(), grpc::InsecureChannelCredentials());
    stub_ = v1::ScoringService::NewStub(channel_);
  }

  v1::GetCapabilitiesResponse Capabilities() {
    grpc::ClientContext context;
    v1::GetCapabilitiesResponse response;
    EXPECT_OK(FromProto(stub_->GetCapabilities(&context, {}, &response)));
    return response;
  }

  void SendFrames(RawCall& call, int64_t begin, int64_t end) {
    for (int64_t frame = begin; frame < end; ++frame) {
      for (int input = 0; input < 2; ++input)
        call.Chunk(input, frame, 0, inputs_[input].frame(frame));
    }
  }

  // Sends the frames from `begin` on, and expects the scores of a lone session in process.
  void ExpectRightToTheEnd(RawCall& call, int64_t begin) {
    SendFrames(call, begin, kFrames);
    for (int input = 0; input < 2; ++input) call.End(input, kFrames);
    ASSERT_OK_AND_ASSIGN(const Series scores, call.Finish());
    EXPECT_EQ(scores, expected_);
  }

  // More than the window.
  static constexpr int kFrames = 100;
  const std::vector<Clip> inputs_ = MakePair({{66, 50}, 10}, kFrames);
  const Request request_ = RequestFor(inputs_);
  const v1::Opening opening_ = ToProto(request_);
  const Series expected_ = ScoreAlone(request_, inputs_)[0];
  std::optional<DaemonProcess> daemon_;
  std::shared_ptr<grpc::Channel> channel_;
  std::unique_ptr<v1::ScoringService::Stub> stub_;
};

}  // namespace vmafd::test
