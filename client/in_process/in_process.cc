#include "client/in_process/in_process.h"

#include <future>

#include "base/status.h"
#include "engine/engine.h"
#include "engine/sources/in_place_frames.h"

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
  SessionTransport(std::unique_ptr<Session> session, std::future<void> done)
      : session_(std::move(session)), done_(std::move(done)) {}

  ~SessionTransport() override {
    session_.reset();
    done_.wait();
  }

  uint8_t* place(int input, int64_t frame, size_t) override {
    return session_->source(input).place(frame);
  }
  bool copies_frames() const override { return false; }
  void Submit(int input, int64_t frame) override { Check(session_->Commit(input, frame)); }
  void End(int input, int64_t frame_count) override { Check(session_->End(input, frame_count)); }
  void Cancel(const absl::Status& cause) override { session_->Cancel(cause); }
  bool takes_loans() const override { return session_->source(0).takes_loans(); }
  void Lend(int input, int64_t frame, const std::shared_ptr<const uint8_t>& picture) override {
    session_->source(input).Lend(frame, picture);
  }

 private:
  void Check(const absl::Status& status) {
    if (!status.ok()) Cancel(status);
  }

  std::unique_ptr<Session> session_;
  std::future<void> done_;
};

absl::StatusOr<std::unique_ptr<ScoreStream>> OpenOn(Engine& engine, const Request& request,
                                                    ScoreCallback on_scores) {
  auto stream = std::make_unique<ScoreStream>(request, std::move(on_scores));
  const auto sink = std::make_shared<Forwarder>(*stream);
  std::future<void> done = sink->done.get_future();
  VMAFD_ASSIGN_OR_RETURN(std::unique_ptr<Session> session, engine.Open(request, sink));
  Acceptance acceptance = session->acceptance();
  stream->Attach(std::move(acceptance),
                 std::make_unique<SessionTransport>(std::move(session), std::move(done)));
  return stream;
}

class EngineClient final : public Client, public Observer {
 public:
  absl::StatusOr<std::unique_ptr<ScoreStream>> Open(const Request& request,
                                                    ScoreCallback on_scores) override {
    return OpenOn(*engine, request, std::move(on_scores));
  }

  void OnWarning(std::string_view text) override {
    if (on_notice) on_notice(text);
  }

  std::function<void(std::string_view)> on_notice;
  std::unique_ptr<Engine> owned;
  Engine* engine = nullptr;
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
