#include "client/in_process/in_process.h"

#include <future>

#include "base/status.h"
#include "engine/decode/packet_inputs.h"
#include "engine/engine.h"
#include "engine/sources/in_place_frames.h"
#include "media/decode/software_decoder.h"

namespace vmafd {
namespace {

class Forwarder final : public SessionSink {
 public:
  explicit Forwarder(ScoreStream& stream) : stream_(stream) {}

  void OnProgress(std::span<const FrameScores> scores, int64_t window_end) override {
    stream_.OnProgress(scores, window_end);
  }
  void OnDone(const absl::StatusOr<Summary>& outcome) override {
    stream_.OnOutcome(outcome);
    done.set_value();
  }

  std::promise<void> done;

 private:
  ScoreStream& stream_;
};

class SessionTransport final : public Transport {
 public:
  SessionTransport(std::unique_ptr<Session> session, PacketInputs packets, std::future<void> done)
      : session_(std::move(session)), packets_(std::move(packets)), done_(std::move(done)) {}

  ~SessionTransport() override {
    session_.reset();
    done_.wait();
  }

  uint8_t* place(int input, int64_t frame, size_t) override {
    return session_->source(input).place(frame);
  }
  bool copies_frames() const override { return false; }
  void Submit(int input, int64_t frame) override { Check(session_->Commit(input, frame)); }
  void End(int input, int64_t frame_count) override {
    Check(packets_.has(input) ? packets_.End(input) : session_->End(input, frame_count));
  }
  void SendPacket(int input, Packet packet) override {
    Check(packets_.Add(input, std::move(packet)));
  }
  void Cancel(const absl::Status& cause) override { session_->Cancel(cause); }
  bool takes_loans() const override {
    int input = 0;
    while (packets_.has(input)) ++input;
    return input < std::ssize(session_->acceptance().inputs) &&
           session_->source(input).takes_loans();
  }
  void Lend(int input, int64_t frame, const std::shared_ptr<const uint8_t>& picture) override {
    session_->source(input).Lend(frame, picture);
  }

 private:
  void Check(const absl::Status& status) {
    if (!status.ok()) Cancel(status);
  }

  std::unique_ptr<Session> session_;
  const PacketInputs packets_;
  std::future<void> done_;
};

absl::StatusOr<std::unique_ptr<ScoreStream>> OpenOn(Engine& engine, Decoders* decoders,
                                                    const Request& request,
                                                    ScoreCallback on_scores) {
  auto stream = std::make_unique<ScoreStream>(request, std::move(on_scores));
  const auto sink = std::make_shared<Forwarder>(*stream);
  std::future<void> done = sink->done.get_future();
  SessionOptions options;
  VMAFD_ASSIGN_OR_RETURN(
      PacketInputs packets,
      PacketInputs::For(request, decoders, std::bind_front(&ScoreStream::OnDecoding, stream.get()),
                        options));
  VMAFD_ASSIGN_OR_RETURN(std::unique_ptr<Session> session, engine.Open(request, sink, options));
  Acceptance acceptance = session->acceptance();
  acceptance.decoders = packets.terms();
  stream->Attach(
      std::move(acceptance),
      std::make_unique<SessionTransport>(std::move(session), std::move(packets), std::move(done)));
  return stream;
}

class EngineClient final : public Client, public Observer {
 public:
  absl::StatusOr<std::unique_ptr<ScoreStream>> Open(const Request& request,
                                                    ScoreCallback on_scores) override {
    Decoders* decoders = nullptr;
    if (!request.codings.empty()) {
      VMAFD_ASSIGN_OR_RETURN(decoders, StartDecoders());
    }
    return OpenOn(*engine, decoders, request, std::move(on_scores));
  }

  absl::StatusOr<DecodingOffer> Offer() override {
    VMAFD_ASSIGN_OR_RETURN(const Decoders* decoders, StartDecoders());
    return decoders->offer();
  }

  void OnWarning(std::string_view text) override {
    if (on_notice) on_notice(text);
  }

  std::function<void(std::string_view)> on_notice;
  std::unique_ptr<Engine> owned;
  Engine* engine = nullptr;

 private:
  // The caller's own packets need no confinement, so software decodes on this process's threads.
  absl::StatusOr<Decoders*> StartDecoders() {
    const MutexLock lock(mutex_);
    if (!decoders_) {
      VMAFD_ASSIGN_OR_RETURN(std::vector<std::string> codecs, SoftwareCodecs());
      const auto open = [](const SoftwareDecoderOrder& order, const std::stop_token&) {
        return OpenSoftwareDecoder(order);
      };
      decoders_.emplace(*engine, DecoderOptions{"", open, std::move(codecs)}, nullptr);
    }
    return &*decoders_;
  }

  Mutex mutex_;
  std::optional<Decoders> decoders_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace

absl::StatusOr<std::unique_ptr<Client>> OpenInProcess(const InProcessOptions& options) {
  VMAFD_RETURN_IF_ERROR(ModelStore::CheckFolder(options.model_dir));
  auto client = std::make_unique<EngineClient>();
  client->on_notice = options.on_notice;
  std::string why_cpu;
  VMAFD_ASSIGN_OR_RETURN(std::unique_ptr<Device> device,
                         OpenDevice({options.backend, options.gpu, options.threads}, &why_cpu));
  if (!why_cpu.empty()) client->OnWarning("scoring on the CPU: " + why_cpu);
  EngineOptions engine = {.model_folders = ModelStore::StandardFolders(options.model_dir),
                          .sample_interval = std::chrono::seconds(-1)};
  if (device->backend() == Backend::kCpu) engine.default_source = std::make_shared<InPlaceFrames>();
  VMAFD_ASSIGN_OR_RETURN(client->owned, Engine::Create(std::move(device), engine, client.get()));
  client->engine = client->owned.get();
  return client;
}

std::unique_ptr<Client> UseEngine(Engine& engine) {
  auto client = std::make_unique<EngineClient>();
  client->engine = &engine;
  return client;
}

}  // namespace vmafd
