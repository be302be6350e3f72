#include "engine/decode/decoded_frames.h"

#include <algorithm>
#include <chrono>
#include <optional>
#include <stop_token>
#include <thread>

#include "base/cores.h"
#include "base/frame_ledger.h"
#include "base/mutex.h"
#include "base/status.h"
#include "engine/decode/nvdec_decoder.h"
#include "engine/decode/picture_writer.h"
#include "media/decode/checked_decoder.h"

namespace vmafd {
namespace {

using Manner = Decoder::Manner;

constexpr int kMostSoftwareThreads = 4;
constexpr int kPacketsOfATurn = 16;
// After this long, a thread that has not stopped is taken to be stuck in the driver.
constexpr auto kLongestStop = std::chrono::seconds(5);

PictureWriter::Job JobFor(const Coding& coding, const SourceInput& input) {
  const Format& format = input.format;
  Planes planes = input.picture_bytes == format.frame_bytes() ? Planes::kAll : Planes::kLuma;
  if (input.picture_bytes == 0) planes = Planes::kNone;
  return {coding, format, planes};
}

SoftwareDecoderOrder SoftwareOrderFor(const PictureWriter::Job& job, Manner manner) {
  return {job.coding.codec, job.coding.DecodedFormat(job.format), job.planes, manner,
          manner == Manner::kFast ? std::min(UsableCores(), kMostSoftwareThreads) : 1};
}

// Of the packets that are kept to decode a damaged stretch again. A master's stretch of 250 frames
// fits, at a twentieth of their raw size.
int64_t MostKeptCost(const Format& decoded) {
  return std::max<int64_t>(int64_t{16} << 20, 16 * static_cast<int64_t>(decoded.frame_bytes()));
}

absl::Status Enough() { return absl::OutOfRangeError("no more frames are needed"); }

// What the source and its thread share.
class Decoding {
 public:
  Decoding(Decoders& decoders, DecodedFrames::Order order, PictureWriter::Job job, int window,
           RingShare ring, std::unique_ptr<PictureWriter> writer)
      : decoders_(decoders),
        order_(std::move(order)),
        job_(std::move(job)),
        promised_(job_.coding.DecodedFormat(job_.format)),
        ring_(ring),
        stream_(writer->stream().handle()),
        hardware_(order_.hardware),
        writer_(std::move(writer)),
        window_end_(window) {}

  // The thread.
  void Run(FrameFeed& feed) {
    feed_ = &feed;
    absl::Status status = DecodeAll();
    EndTurn();
    order_.packets->Close();
    if (absl::IsOutOfRange(status)) status = absl::OkStatus();
    if (status.ok() && frames_ == 0) status = absl::DataLossError("its packets give no frame");
    if (status.ok()) status = feed.End(frames_, [this] { Report({.frame_count = frames_}); });
    if (!status.ok()) feed.Fail(Within("decoding " + InputName(job_.coding.input), status));
    const MutexLock lock(mutex_);
    finished_ = true;
    changed_.NotifyAll();
  }

  void OnRoom(int64_t window_end) {
    const MutexLock lock(mutex_);
    window_end_ = window_end;
    ++announcements_;
    changed_.NotifyAll();
  }

  // Afterwards the thread no longer touches the session's memory or its listener. Returns whether
  // it has ended.
  bool Stop() {
    stop_.request_stop();
    order_.packets->Close();
    const TimePoint deadline = RealTime() + kLongestStop;
    bool finished = false;
    {
      const MutexLock lock(mutex_);
      changed_.NotifyAll();
      while (!finished_ && changed_.WaitUntil(mutex_, deadline)) continue;
      finished = finished_;
    }
    const MutexLock lock(writer_mutex_);
    writer_.reset();
    return finished;
  }

 private:
  absl::Status DecodeAll() {
    CheckedDecoder decoder(std::bind_front(&Decoding::OpenDecoder, this), MostKeptCost(promised_));
    for (bool more = true; more;) {
      std::optional<Packet> packet = order_.packets->Take([this] { EndTurn(); });
      if (stop_.stop_requested()) return absl::CancelledError("cancelled");
      if (order_.packets->credit_end() >= told_credit_end_ + PacketQueue::kCredit / 8) Report({});
      if (++packets_of_turn_ > kPacketsOfATurn) EndTurn();
      BeginTurn();
      more = packet.has_value();
      const absl::Status status =
          decoder.Decode(more ? std::optional(NumberedPacket{*std::move(packet)}) : std::nullopt,
                         std::bind_front(&Decoding::OnPicture, this));
      VMAFD_RETURN_IF_ERROR(names_frame_ ? status
                                         : Within(absl::StrCat("frame ", clip_frame()), status));
    }
    return absl::OkStatus();
  }

  absl::StatusOr<std::unique_ptr<Decoder>> OpenDecoder(Manner manner, const absl::Status& refusal) {
    EndTurn();
    if (!refusal.ok()) {
      hardware_ = false;
      Report({.fallback = std::string(refusal.message())});
    }
    runs_on_hardware_ = hardware_ && manner == Manner::kFast;
    absl::StatusOr<std::unique_ptr<Decoder>> opened;
    if (runs_on_hardware_) {
      software_memory_.reset();
      opened = OpenNvdecDecoder(decoders_.hardware(),
                                {order_.principal, job_.coding.codec, promised_, order_.live,
                                 stream_, [this] { EndTurn(); }, order_.rank});
    } else {
      const SoftwareDecoderOrder order = SoftwareOrderFor(job_, manner);
      // A session that opened on the hardware has reserved nothing for software.
      if (order_.hardware) {
        software_memory_.reset();
        VMAFD_ASSIGN_OR_RETURN(software_memory_, decoders_.engine().ReserveHostMemory(
                                                     order_.principal, order.memory_bytes()));
      }
      opened = decoders_.options().open_software(order, stop_.get_token());
    }
    BeginTurn();
    return opened;
  }

  absl::Status OnPicture(const DecodedPicture& picture, const CheckedDecoder::Label& label) {
    decoders_.observer().OnPictureDecoded(picture.on_device, picture.damaged);
    if (Format{picture.format.size, picture.format.depth, picture.format.chroma} != promised_) {
      names_frame_ = true;
      return Invalid("it changes from ", ToString(promised_), " to ",
                     picture.format.depth != 0 ? ToString(picture.format)
                                               : "a pixel format that cannot be scored",
                     " at frame ", clip_frame(),
                     "; score each part alone, or have FFmpeg bring it to one format");
    }
    for (int use = 0; use < label.uses; ++use) {
      if (skipped_ < job_.coding.skip_count) {
        ++skipped_;
        continue;
      }
      PictureNote note = {frames_, label.time, picture.damaged};
      const absl::Status room = AwaitRoom();
      // The count shows that this input is the longer.
      if (absl::IsOutOfRange(room)) ++frames_;
      VMAFD_RETURN_IF_ERROR(room);
      VMAFD_RETURN_IF_ERROR(Write(picture, note));
      Report({.pictures = {std::move(note)}});
      VMAFD_RETURN_IF_ERROR(feed_->Commit(frames_));
      if (++frames_ == job_.coding.frame_limit) return Enough();
    }
    return absl::OkStatus();
  }

  // The engine announces room also when another input has ended, which may make this frame
  // needless.
  absl::Status AwaitRoom() {
    const MutexLock lock(mutex_);
    while (!stop_.stop_requested()) {
      const int64_t seen = announcements_;
      const bool has_room = frames_ < window_end_;
      {
        const MutexUnlock unlock(mutex_);
        if (!feed_->Needs(frames_)) return Enough();
        has_room ? BeginTurn() : EndTurn();
      }
      if (has_room) return absl::OkStatus();
      while (announcements_ == seen && !stop_.stop_requested()) changed_.Wait(mutex_);
    }
    return absl::CancelledError("cancelled");
  }

  absl::Status Write(const DecodedPicture& picture, PictureNote& note) {
    const MutexLock lock(writer_mutex_);
    if (writer_ == nullptr) return absl::CancelledError("cancelled");
    return writer_->Write(picture, ring_.at(frames_), note);
  }

  void Report(DecodingProgress progress) {
    progress.input = job_.coding.input;
    progress.credit_end = told_credit_end_ = order_.packets->credit_end();
    const MutexLock lock(writer_mutex_);
    if (writer_ != nullptr) order_.listener(std::move(progress));
  }

  bool waits_in_line() const { return runs_on_hardware_ && !order_.live; }

  void BeginTurn() {
    if (turn_began_) return;
    if (waits_in_line()) decoders_.turns().Take();
    turn_began_ = RealTime();
  }

  void EndTurn() {
    if (!turn_began_) return;
    if (waits_in_line()) decoders_.turns().GiveBack();
    decoders_.observer().OnDecoderBusy(runs_on_hardware_, SecondsBetween(*turn_began_, RealTime()));
    turn_began_.reset();
    packets_of_turn_ = 0;
  }

  int64_t clip_frame() const { return order_.first_frame + frames_; }

  Decoders& decoders_;
  const DecodedFrames::Order order_;
  const PictureWriter::Job job_;
  const Format promised_;
  const RingShare ring_;
  const uintptr_t stream_;
  std::stop_source stop_;

  // The thread's own.
  FrameFeed* feed_ = nullptr;
  // Whether fast decoders are the hardware's, and whether the present one is.
  bool hardware_;
  bool runs_on_hardware_ = false;
  std::shared_ptr<void> software_memory_;
  std::optional<TimePoint> turn_began_;
  int packets_of_turn_ = 0;
  int64_t told_credit_end_ = PacketQueue::kCredit;
  int64_t skipped_ = 0;
  int64_t frames_ = 0;
  bool names_frame_ = false;

  // It is held during each use of the session's memory and of the listener.
  Mutex writer_mutex_;
  std::unique_ptr<PictureWriter> writer_ ABSL_GUARDED_BY(writer_mutex_);
  Mutex mutex_;
  CondVar changed_;
  int64_t window_end_ ABSL_GUARDED_BY(mutex_);
  int64_t announcements_ ABSL_GUARDED_BY(mutex_) = 0;
  bool finished_ ABSL_GUARDED_BY(mutex_) = false;
};

class Source final : public FrameSource {
 public:
  Source(std::shared_ptr<Decoding> decoding, RingShare ring)
      : decoding_(std::move(decoding)), ring_(ring) {}

  // A decoder that hangs keeps its thread, and nothing else of the session's.
  ~Source() override {
    if (thread_.joinable()) decoding_->Stop() ? thread_.join() : thread_.detach();
  }

  void Start(std::unique_ptr<FrameFeed> feed) override {
    thread_ = std::thread([decoding = decoding_, feed = std::move(feed)] { decoding->Run(*feed); });
  }

  void OnRoom(int64_t window_end) override { decoding_->OnRoom(window_end); }

  // A frame is in its slot before it is committed.
  absl::Status Stage(FrameSpan frames, Uploads&, std::span<DevicePicture> pictures) override {
    for (int i = 0; i < frames.count; ++i) pictures[i] = ring_.at(frames.first + i);
    return absl::OkStatus();
  }

 private:
  const std::shared_ptr<Decoding> decoding_;
  const RingShare ring_;
  std::thread thread_;
};

}  // namespace

absl::StatusOr<SourceNeeds> DecodedFrames::NeedsFor(const SourceInput& input) const {
  const PictureWriter::Job job = JobFor(order_.coding, input);
  const Format decoded = order_.coding.DecodedFormat(input.format);
  // One packet may overdraw the queue, and another is on its way there.
  const size_t packets = MostKeptCost(decoded) + PacketQueue::kCredit + 2 * MaxPacketCost(decoded);
  return SourceNeeds{
      .device_ring = true,
      .own_bytes = job.memory_bytes(),
      .outside_host_bytes =
          packets + (order_.hardware ? 0 : SoftwareOrderFor(job, Manner::kFast).memory_bytes()),
      .outside_device_bytes = order_.hardware ? Decoders::HardwareBytes(decoded) : 0,
      .decoder_share = decoders_.SharePerFrame(order_.hardware, decoded)};
}

absl::StatusOr<std::unique_ptr<FrameSource>> DecodedFrames::Create(
    const SourceInput& input, const SourceMemory& memory) const {
  const PictureWriter::Job job = JobFor(order_.coding, input);
  VMAFD_ASSIGN_OR_RETURN(
      std::unique_ptr<PictureWriter> writer,
      PictureWriter::Create(decoders_.engine().device(), job, memory.own_host, memory.own_device));
  return std::make_unique<Source>(std::make_shared<Decoding>(decoders_, order_, job, input.window,
                                                             memory.device, std::move(writer)),
                                  memory.device);
}

}  // namespace vmafd
