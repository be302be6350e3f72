#include "client/grpc_client.h"

#include <sys/mman.h>

#include <algorithm>
#include <chrono>
#include <condition_variable>
#include <cstring>
#include <deque>
#include <iterator>
#include <optional>
#include <span>
#include <thread>
#include <vector>

#include "absl/strings/numbers.h"
#include "base/limits.h"
#include "base/mutex.h"
#include "base/status.h"
#include "client/channel.h"
#include "client/credentials.h"
#include "client/fleet/patience.h"
#include "client/shared_link.h"
#include "engine/scores/retry.h"
#include "proto/convert.h"
#include "proto/transport.h"
#include "vmafd/v1/vmafd.grpc.pb.h"

namespace vmafd {
namespace {

constexpr size_t kChunkBytes = size_t{2} << 20;

struct Connection {
  std::string address;
  std::unique_ptr<v1::ScoringService::Stub> stub;
  std::optional<SharedLink> link;
  DecodingOffer offer;
};

// Connections whose last session went well. Thread-safe.
class IdleConnections {
 public:
  void Put(std::unique_ptr<Connection> connection) {
    const MutexLock lock(mutex_);
    idle_.push_back(std::move(connection));
  }

  // Null if there is none.
  std::unique_ptr<Connection> Take() {
    const MutexLock lock(mutex_);
    if (idle_.empty()) return nullptr;
    std::unique_ptr<Connection> connection = std::move(idle_.back());
    idle_.pop_back();
    return connection;
  }

 private:
  Mutex mutex_;
  std::vector<std::unique_ptr<Connection>> idle_ ABSL_GUARDED_BY(mutex_);
};

bool HasCoding(const Request& request, size_t input) {
  return std::ranges::count(request.codings, static_cast<int>(input), &Coding::input) > 0;
}

// The stream writes where the acceptance says, so that must agree with the request.
bool AcceptanceFitsRequest(const Acceptance& acceptance, const Request& request) {
  constexpr size_t kMostRingBytes = size_t{1} << 40;
  if (acceptance.window < 1 || acceptance.window > 4096 ||
      acceptance.slot_bytes > kMostRingBytes / acceptance.window ||
      acceptance.inputs.size() != request.renditions.size() + 1 ||
      acceptance.renditions.size() != request.renditions.size() ||
      (acceptance.reference_is_kept && request.reference_hashes.empty()) ||
      !std::ranges::equal(acceptance.decoders, request.codings, {}, &DecoderTerms::input,
                          &Coding::input)) {
    return false;
  }
  for (size_t input = 0; input < acceptance.inputs.size(); ++input) {
    const auto& [planes, bytes, offset] = acceptance.inputs[input];
    const Format& format = input == 0 ? request.reference : request.renditions[input - 1];
    const bool fits_slot =
        offset <= acceptance.slot_bytes && bytes <= acceptance.slot_bytes - offset;
    if (bytes != format.frame_bytes(planes) || !(fits_slot || HasCoding(request, input)))
      return false;
  }
  return true;
}

// One ScoreStream call, with a thread that writes and one that reads.
class RemoteTransport final : public Transport {
 public:
  RemoteTransport(ScoreStream& stream, std::unique_ptr<Connection> connection,
                  IdleConnections& idle)
      : stream_(stream), connection_(std::move(connection)), idle_(idle) {}

  ~RemoteTransport() override {
    context_.TryCancel();
    if (reader_.joinable()) reader_.join();
    call_.reset();
    if (reusable_) idle_.Put(std::move(connection_));
  }

  absl::StatusOr<Acceptance> Open(const Request& request, const RemoteOptions& options) {
    if (!request.codings.empty() && connection_->offer.software_codecs.empty())
      return absl::FailedPreconditionError("the daemon takes no packets");
    const bool has_frames = request.codings.size() <= request.renditions.size();
    v1::ScoreStreamRequest message;
    *message.mutable_opening() = ToProto(request);
    if (connection_->link && has_frames)
      message.mutable_opening()->set_shared_memory_token(connection_->link->token());
    if (message.ByteSizeLong() > kMaxMessageBytes) {
      return absl::ResourceExhaustedError(
          absl::StrCat("the request has ", message.ByteSizeLong(),
                       " bytes with its models, and a daemon's limit is ", kMaxMessageBytes >> 20,
                       " MiB; install the models there, and name them by version"));
    }
    if (!v1::ScoreStreamRequest().ParseFromString(message.SerializeAsString()))
      return Invalid("a daemon takes names and options only in UTF-8");
    VMAFD_RETURN_IF_ERROR(Authorise(options, context_));
    call_ = connection_->stub->ScoreStream(&context_);
    v1::ScoreStreamResponse response;
    call_->Write(message);
    if (!call_->Read(&response)) VMAFD_RETURN_IF_ERROR(Refusal());
    if (ScalesFullRange(request) && !response.acceptance().scales_full_range()) {
      return absl::FailedPreconditionError(
          "the daemon is too old to scale full range to another depth; send both inputs at one");
    }
    VMAFD_ASSIGN_OR_RETURN(acceptance_, FromProto(response.acceptance()));
    if (!AcceptanceFitsRequest(acceptance_, request))
      return absl::InternalError("the daemon's acceptance does not fit the request");
    if (has_frames) VMAFD_RETURN_IF_ERROR(MakeRing(response.acceptance().shared_region()));
    return acceptance_;
  }

  void Start() {
    writer_ = std::jthread([this](const std::stop_token& stop) { WriteAll(stop); });
    reader_ = std::thread([this] { ReadAll(); });
  }

  uint8_t* slot(int64_t frame) override { return ring_.get() + acceptance_.slot_start(frame); }
  bool copies_frames() const override { return !shared_; }
  void Submit(int input, int64_t frame) override { Queue({input, frame, false}); }
  void End(int input, int64_t frame_count) override { Queue({input, frame_count, true}); }
  void SendPacket(int input, Packet packet) override {
    Queue({input, 0, false, std::move(packet)});
  }
  void SendAlignment(const AlignmentNews& news) override { Queue({.news = news}); }
  void Cancel(const absl::Status&) override { context_.TryCancel(); }

 private:
  // A submitted frame, a packet, news, or the end of an input, that has yet to be sent.
  struct Item {
    int input;
    // For an end, the input's count of frames.
    int64_t frame;
    bool is_end;
    std::optional<Packet> packet;
    std::optional<AlignmentNews> news;

    bool is_frame() const { return !is_end && !packet && !news; }
  };

  // Why the daemon ended the call without accepting it, with its hint of when to try again.
  absl::Status Refusal() {
    absl::Status status = FromProto(call_->Finish());
    const auto& trailers = context_.GetServerTrailingMetadata();
    const auto hint = trailers.find(kRetryTrailer);
    int milliseconds = 0;
    if (hint == trailers.end() ||
        !absl::SimpleAtoi({hint->second.data(), hint->second.size()}, &milliseconds))
      return status;
    return WithRetryHint(status, std::chrono::milliseconds(milliseconds));
  }

  // A daemon that fails a session says how far it has come. One that is gone leaves only gRPC's
  // words.
  absl::Status Explain(const absl::Status& failure) const {
    if (context_.GetServerTrailingMetadata().contains(kLastScoredTrailer) ||
        absl::IsResourceExhausted(failure))
      return failure;
    return {failure.code(),
            absl::StrCat("lost the daemon at ", connection_->address, "; ",
                         last_scored_ < 0 ? "no frame was scored"
                                          : absl::StrCat("the last frame scored is ", last_scored_),
                         " (", failure.message(), ")")};
  }

  absl::Status MakeRing(int64_t region) {
    // Nothing may be needed of the inputs that come as frames.
    const size_t bytes = std::max<size_t>(acceptance_.window * acceptance_.slot_bytes, 1);
    if (connection_->link) {
      absl::StatusOr<std::shared_ptr<uint8_t>> ring = connection_->link->Receive(region, bytes);
      // Chunks work whether or not the daemon's ring is shared.
      if (!ring.ok()) connection_->link.reset();
      ring_ = ring.value_or(nullptr);
    }
    shared_ = ring_ != nullptr;
    if (shared_) return absl::OkStatus();
    void* data = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (data == MAP_FAILED) return absl::ErrnoToStatus(errno, "allocating the ring of frames");
    ring_.reset(static_cast<uint8_t*>(data), [bytes](uint8_t* mapped) { munmap(mapped, bytes); });
    return absl::OkStatus();
  }

  void Queue(Item item) {
    const MutexLock lock(mutex_);
    queue_.push_back(std::move(item));
    queued_.notify_one();
  }

  // Waits for what to send next: one item, or with shared memory all the frames in a row, which go
  // in one message. Empty once `stop` is requested.
  std::vector<Item> AwaitItems(const std::stop_token& stop) {
    const MutexLock lock(mutex_);
    const auto has_items = [this]()
                               ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_) { return !queue_.empty(); };
    if (!queued_.wait(mutex_, stop, has_items)) return {};
    const auto end = shared_ && queue_.front().is_frame()
                         ? std::ranges::find_if_not(queue_, &Item::is_frame)
                         : queue_.begin() + 1;
    std::vector<Item> items(std::make_move_iterator(queue_.begin()), std::make_move_iterator(end));
    queue_.erase(queue_.begin(), end);
    return items;
  }

  // A write fails only when the call is over, and the reader then finds out why.
  void WriteAll(const std::stop_token& stop) {
    while (true) {
      std::vector<Item> items = AwaitItems(stop);
      if (items.empty() || !Write(items)) return;
    }
  }

  bool Write(std::vector<Item>& items) {
    Item& first = items[0];
    if (first.is_end) return WriteEnd(first);
    if (first.packet) return WritePacket(first.input, *std::move(first.packet));
    if (first.news) return WriteNews(*first.news);
    return shared_ ? WriteFilledSlots(items) : WriteChunks(first);
  }

  bool WriteNews(const AlignmentNews& news) {
    v1::ScoreStreamRequest message;
    message.mutable_alignment_news()->set_rendition(news.rendition);
    message.mutable_alignment_news()->set_lost(news.lost);
    message.mutable_alignment_news()->set_slipped(news.slipped);
    return call_->Write(message);
  }

  bool WriteEnd(const Item& item) {
    v1::ScoreStreamRequest message;
    v1::End::Input& input = *message.mutable_end()->add_inputs();
    input.set_input(item.input);
    input.set_frame_count(item.frame);
    return call_->Write(message);
  }

  bool WritePacket(int input, Packet packet) {
    v1::ScoreStreamRequest message;
    v1::PacketChunk& chunk = *message.mutable_packet_chunk();
    chunk.set_input(input);
    chunk.set_more_follows(true);
    size_t offset = 0;
    for (; packet.data.size() - offset > kChunkBytes; offset += kChunkBytes) {
      chunk.set_data(std::string_view(packet.data).substr(offset, kChunkBytes));
      if (!call_->Write(message)) return false;
    }
    chunk.set_data(std::move(packet.data.erase(0, offset)));
    chunk.set_more_follows(false);
    if (packet.time) chunk.set_time(*packet.time);
    chunk.set_key(packet.key);
    chunk.set_use_count(packet.uses);
    chunk.set_configuration(std::move(packet.configuration));
    return call_->Write(message);
  }

  bool WriteFilledSlots(std::span<const Item> items) {
    v1::ScoreStreamRequest message;
    for (const Item& item : items) {
      v1::SlotsFilled::Slot& slot = *message.mutable_slots_filled()->add_slots();
      slot.set_input(item.input);
      slot.set_frame(item.frame);
    }
    return call_->Write(message);
  }

  // gRPC sends straight from the ring. The slot is not written again before the daemon has it.
  bool WriteChunks(const Item& item) {
    const InputTerms& terms = acceptance_.inputs[item.input];
    const char* frame = reinterpret_cast<const char*>(slot(item.frame)) + terms.slot_offset;
    v1::ScoreStreamRequest message;
    v1::Chunk& chunk = *message.mutable_chunk();
    chunk.set_input(item.input);
    chunk.set_frame(item.frame);
    size_t offset = 0;
    do {
      const std::string_view bytes(frame + offset,
                                   std::min(kChunkBytes, terms.frame_bytes - offset));
      chunk.set_offset_bytes(static_cast<int64_t>(offset));
      chunk.set_data(absl::MakeCordFromExternal(bytes, [ring = ring_] {}));
      if (!call_->Write(message)) return false;
      offset += bytes.size();
    } while (offset < terms.frame_bytes);
    return true;
  }

  // Callers index scores by the acceptance's columns, so the daemon's answers must match those.
  bool Fits(const FrameScores& scores) const {
    if (scores.rendition < 0 || scores.rendition >= std::ssize(acceptance_.renditions))
      return false;
    const RenditionTerms& terms = acceptance_.renditions[scores.rendition];
    return (scores.values.empty() || scores.values.size() == terms.columns.size()) &&
           scores.terms.size() == terms.sum_count() &&
           scores.mean_terms.size() == terms.aggregates.size() - terms.sum_count();
  }

  // Gives scores the maps that have come ahead of them. Returns whether those fit.
  bool AddMaps(std::string& pieces, FrameScores& scores) const {
    if (scores.values.empty()) return true;
    std::string_view left = pieces;
    for (const MapTerms& terms : acceptance_.renditions[scores.rendition].maps) {
      const size_t bytes = sizeof(float) * terms.size.area();
      if (left.size() < bytes) return false;
      const auto pixels = std::make_shared<std::vector<float>>(terms.size.area());
      std::memcpy(pixels->data(), left.data(), bytes);
      left.remove_prefix(bytes);
      scores.maps.push_back(pixels);
    }
    pieces.clear();
    return left.empty();
  }

  bool Fits(const Summary& summary) const {
    return std::ranges::equal(summary.renditions, acceptance_.renditions,
                              [](const RenditionSummary& got, const RenditionTerms& terms) {
                                return got.pooled.size() ==
                                           (got.frames > 0 ? terms.columns.size() : 0) &&
                                       got.aggregates.size() <= terms.aggregates.size();
                              });
  }

  void ReadAll() {
    absl::StatusOr<Summary> outcome =
        absl::InternalError("the daemon ended the call without a summary");
    bool fits = true;
    v1::ScoreStreamResponse response;
    std::vector<FrameScores> scores;
    std::string map_pieces;
    while (call_->Read(&response)) {
      map_pieces += response.progress().map_piece();
      for (const v1::Decoding& decoding : response.progress().decoding())
        stream_.OnDecoding(FromProto(decoding));
      scores.clear();
      for (const v1::FrameScores& frame : response.progress().scores()) {
        fits &= Fits(scores.emplace_back(FromProto(frame))) && AddMaps(map_pieces, scores.back());
        last_scored_ = std::max(last_scored_, frame.frame());
      }
      if (response.has_summary()) {
        outcome = FromProto(response.summary());
        fits &= Fits(*outcome);
      }
      if (!fits) context_.TryCancel();
      if (fits && response.has_progress())
        stream_.OnProgress(scores, response.progress().window_end());
    }
    writer_.request_stop();
    writer_.join();
    if (const absl::Status status = FromProto(call_->Finish()); !status.ok())
      outcome = Explain(status);
    if (!fits) outcome = absl::InternalError("the daemon's scores do not fit its acceptance");
    reusable_ = outcome.ok();
    stream_.OnOutcome(outcome);
  }

  ScoreStream& stream_;
  std::unique_ptr<Connection> connection_;
  IdleConnections& idle_;
  grpc::ClientContext context_;
  std::unique_ptr<grpc::ClientReaderWriter<v1::ScoreStreamRequest, v1::ScoreStreamResponse>> call_;
  Acceptance acceptance_;
  std::shared_ptr<uint8_t> ring_;
  bool shared_ = false;
  bool reusable_ = false;
  int64_t last_scored_ = -1;
  Mutex mutex_;
  std::condition_variable_any queued_;
  // The window and the credit bound its length.
  std::deque<Item> queue_ ABSL_GUARDED_BY(mutex_);
  std::jthread writer_;
  std::thread reader_;
};

class RemoteClient final : public Client {
 public:
  RemoteClient(Endpoint endpoint, RemoteOptions options)
      : endpoint_(std::move(endpoint)), options_(std::move(options)) {}

  absl::StatusOr<std::unique_ptr<ScoreStream>> Open(const Request& request,
                                                    ScoreCallback on_scores) override {
    VMAFD_RETURN_IF_ERROR(Validate(request));
    return Persistently([&] { return TryOpen(request, on_scores); });
  }

  absl::StatusOr<std::unique_ptr<ScoreStream>> OpenSegment(const Request& request,
                                                           ScoreCallback on_scores,
                                                           const Acceptance&,
                                                           bool may_wait) override {
    VMAFD_RETURN_IF_ERROR(Validate(request));
    return may_wait ? Open(request, std::move(on_scores)) : TryOpen(request, std::move(on_scores));
  }

  absl::StatusOr<DecodingOffer> Offer() override {
    VMAFD_ASSIGN_OR_RETURN(std::unique_ptr<Connection> connection,
                           Persistently([this] { return NewConnection(); }));
    DecodingOffer offer = connection->offer;
    idle_.Put(std::move(connection));
    return offer;
  }

  absl::StatusOr<int64_t> CountKept(std::span<const FrameHash> hashes) override {
    VMAFD_ASSIGN_OR_RETURN(std::unique_ptr<Connection> connection, AnyConnection());
    grpc::ClientContext context;
    VMAFD_RETURN_IF_ERROR(PrepareShortCall(options_, context));
    v1::FindReferenceRequest request;
    request.set_reference_hashes(JoinHashes(hashes));
    v1::FindReferenceResponse response;
    const absl::Status status =
        FromProto(connection->stub->FindReference(&context, request, &response));
    // An older daemon keeps nothing.
    if (!absl::IsUnimplemented(status)) VMAFD_RETURN_IF_ERROR(status);
    idle_.Put(std::move(connection));
    return response.kept_frame_count();
  }

 private:
  // Repeats the attempt for as long as that may help.
  template <typename Attempt>
  std::invoke_result_t<Attempt> Persistently(Attempt attempt) const {
    Patience patience(options_.retry_time, options_.on_notice);
    while (true) {
      auto result = attempt();
      const absl::Status& status = result.status();
      const bool may_pass =
          RetryHint(status) || (options_.waits_for_daemon && IsOutOfReach(status));
      if (!may_pass || !patience.Wait(status)) return result;
    }
  }

  absl::StatusOr<std::unique_ptr<Connection>> AnyConnection() {
    if (std::unique_ptr<Connection> connection = idle_.Take()) return connection;
    return NewConnection();
  }

  absl::StatusOr<std::unique_ptr<ScoreStream>> TryOpen(const Request& request,
                                                       ScoreCallback on_scores) {
    VMAFD_ASSIGN_OR_RETURN(std::unique_ptr<Connection> connection, AnyConnection());
    auto stream = std::make_unique<ScoreStream>(request, std::move(on_scores));
    auto transport = std::make_unique<RemoteTransport>(*stream, std::move(connection), idle_);
    VMAFD_ASSIGN_OR_RETURN(Acceptance acceptance, transport->Open(request, options_));
    RemoteTransport& started = *transport;
    stream->Attach(std::move(acceptance), std::move(transport));
    started.Start();
    return stream;
  }

  absl::StatusOr<std::unique_ptr<Connection>> NewConnection() const {
    auto connection = std::make_unique<Connection>(endpoint_.address);
    VMAFD_ASSIGN_OR_RETURN(connection->stub, MakeStub(endpoint_, options_));
    grpc::ClientContext context;
    VMAFD_RETURN_IF_ERROR(PrepareShortCall(options_, context));
    v1::GetCapabilitiesResponse capabilities;
    VMAFD_RETURN_IF_ERROR(
        Within("cannot reach a daemon at " + endpoint_.address,
               FromProto(connection->stub->GetCapabilities(&context, {}, &capabilities))));
    connection->offer = OfferOf(capabilities);
    if (options_.shared_memory && !capabilities.shared_memory_socket().empty()) {
      absl::StatusOr<SharedLink> link = SharedLink::Connect(capabilities.shared_memory_socket());
      if (link.ok()) connection->link = *std::move(link);
    }
    return connection;
  }

  const Endpoint endpoint_;
  const RemoteOptions options_;
  IdleConnections idle_;
};

}  // namespace

std::unique_ptr<Client> ConnectToOne(const Endpoint& endpoint, const RemoteOptions& options) {
  return std::make_unique<RemoteClient>(endpoint, options);
}

}  // namespace vmafd
