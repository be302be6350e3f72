// A running vmafd, and calls to it with stock gRPC settings and no client library.
#pragma once

#include <csignal>
#include <future>
#include <memory>
#include <optional>
#include <string_view>
#include <thread>

#include "client/remote.h"
#include "grpcpp/create_channel.h"
#include "grpcpp/generic/generic_stub.h"
#include "proto/convert.h"
#include "proto/shared_memory.h"
#include "proto/transport.h"
#include "tests/support/engine_test.h"
#include "tests/support/process.h"
#include "tests/support/trap.h"
#include "vmafd/v1/vmafd.grpc.pb.h"

namespace vmafd::test {

// One message each way.
inline std::string CallWithBytes(const std::shared_ptr<grpc::Channel>& channel,
                                 const std::string& method, const std::string& request) {
  const grpc::Slice slice(request);
  const grpc::ByteBuffer in(&slice, 1);
  grpc::ByteBuffer out;
  grpc::ClientContext context;
  std::promise<grpc::Status> done;
  grpc::GenericStub(channel).UnaryCall(&context, method, {}, &in, &out,
                                       [&](const grpc::Status& status) { done.set_value(status); });
  const grpc::Status status = done.get_future().get();
  grpc::Slice bytes;
  return status.ok() && out.DumpToSingleSlice(&bytes).ok() ? std::string(bytes.begin(), bytes.end())
                                                           : status.error_message();
}

// "SERVING", "NOT_SERVING" or an error.
inline std::string Health(const std::shared_ptr<grpc::Channel>& channel,
                          const std::string& service = "") {
  const std::string answer =
      CallWithBytes(channel, "/grpc.health.v1.Health/Check",
                    std::string{'\x0a', static_cast<char>(service.size())} + service);
  return answer == "\x08\x01" ? "SERVING" : (answer == "\x08\x02" ? "NOT_SERVING" : answer);
}

// A connection of its own.
inline std::shared_ptr<grpc::Channel> Dial(const std::string& address,
                                           grpc::ChannelArguments arguments = {}) {
  arguments.SetInt(GRPC_ARG_USE_LOCAL_SUBCHANNEL_POOL, 1);
  return grpc::CreateCustomChannel(address, grpc::InsecureChannelCredentials(), arguments);
}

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

  // After Finish. Empty if there is none.
  std::string Trailer(const char* name) const {
    const auto found = context_.GetServerTrailingMetadata().find(name);
    return found == context_.GetServerTrailingMetadata().end()
               ? ""
               : std::string(found->second.begin(), found->second.end());
  }

  // Waits for the daemon to end the call, without closing this side.
  absl::StatusOr<Series> AwaitEnd() {
    while (Read()) {
    }
    return Finish();
  }

  std::vector<FrameScores> frames;

 private:
  grpc::ClientContext context_;
  std::unique_ptr<grpc::ClientReaderWriter<v1::ScoreStreamRequest, v1::ScoreStreamResponse>> call_;
  v1::Acceptance acceptance_;
  std::optional<Summary> summary_;
};

// A client's end of the socket for shared memory.
struct Link {
  UniqueFd socket;
  UniqueFd region;
  LinkMessage message;

  void Receive() { message = Must(ReceiveLinkMessage(socket.get(), region)); }
  std::string_view token() const { return {message.token.data(), message.token.size()}; }
};

class DaemonFixture : public BackendTest {
 protected:
  void SetUp() override {
    BackendTest::SetUp();
    if (!IsSkipped() && !HasFailure() && starts_daemon()) Start({"--kernel_sample_ms=0"});
  }

  // A sanitizer's finding shows in the exit status.
  void TearDown() override {
    if (!daemon_ || !daemon_->running() || trap_.sprung) return;
    kill(daemon_->id(), SIGTERM);
    stub_.reset();
    channel_.reset();
    EXPECT_EQ(daemon_->Wait(), 0) << daemon_->err();
  }

  virtual bool starts_daemon() const { return true; }

  void Start(const Arguments& flags, const std::string& program = "server/vmafd") {
    daemon_.emplace(Arguments{"--backend", BackendName(GetParam()), "--pinned_reserve_mib=64",
                              "--device_reserve_mib=128"} +
                        flags,
                    program);
    channel_ = Dial(daemon_->address());
    stub_ = v1::ScoringService::NewStub(channel_);
  }

  // On the test device, with trap_.
  void StartFaulty(const Arguments& flags) {
    trap_.Set(Trap::kSticky, 0);
    Start(flags + Arguments{folder_.Path("trap")}, "tests/support/faulty_vmafd");
  }

  // Sessions close a moment after their client has gone.
  std::map<std::string, double> ScrapeWhenIdle() {
    for (int attempt = 0;; ++attempt) {
      std::map<std::string, double> samples = daemon_->Scrape();
      if (attempt == 1000 || samples.at("vmafd_sessions_active") +
                                     samples.at("vmafd_memory_used_bytes{kind=\"pinned\"}") +
                                     samples.at("vmafd_memory_used_bytes{kind=\"device\"}") ==
                                 0)
        return samples;
      std::this_thread::sleep_for(std::chrono::milliseconds(10));
    }
  }

  double Outcomes(const char* outcome) {
    return daemon_->Scrape().at(absl::StrCat("vmafd_sessions_total{outcome=\"", outcome, "\"}"));
  }

  void ExpectNothingHeld() {
    const std::map<std::string, double> samples = ScrapeWhenIdle();
    for (const char* name :
         {"vmafd_sessions_active", "vmafd_live_load_ratio",
          "vmafd_memory_used_bytes{kind=\"pinned\"}", "vmafd_memory_used_bytes{kind=\"device\"}"})
      EXPECT_EQ(samples.at(name), 0) << name;
  }

  v1::GetCapabilitiesResponse Capabilities() {
    grpc::ClientContext context;
    v1::GetCapabilitiesResponse response;
    EXPECT_OK(FromProto(stub_->GetCapabilities(&context, {}, &response)));
    return response;
  }

  Link NewLink() {
    Link link{Must(ConnectLink(Capabilities().shared_memory_socket()))};
    link.Receive();
    return link;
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
  const TempFolder folder_;
  Trap& trap_ = MapFile<Trap>(folder_.Write("trap", std::string(sizeof(Trap), '\0')));
  std::optional<DaemonProcess> daemon_;
  std::shared_ptr<grpc::Channel> channel_;
  std::unique_ptr<v1::ScoringService::Stub> stub_;
};

// For tests that start the daemon themselves.
class OwnDaemonFixture : public DaemonFixture {
  bool starts_daemon() const override { return false; }
};

}  // namespace vmafd::test

// For what does not depend on the device.
#define VMAFD_ON_THE_CPU(suite)                                     \
  INSTANTIATE_TEST_SUITE_P(, suite, testing::Values(Backend::kCpu), \
                           testing::PrintToStringParamName())
