#include "media/container/library_reader.h"

#include <algorithm>
#include <deque>
#include <functional>
#include <utility>
#include <vector>

#include "base/status.h"
#include "media/container/change_log.h"
#include "media/container/external_ffmpeg.h"
#include "media/container/header_reader.h"
#include "media/container/stream_facts.h"
#include "media/decode/checked_decoder.h"
#include "media/decode/software_decoder.h"

namespace vmafd {
namespace {

// The longest stretch that can be decoded again after damage.
constexpr int64_t kMostKeptBytes = int64_t{1} << 30;

bool IsKey(const AVPacket& packet) { return (packet.flags & AV_PKT_FLAG_KEY) != 0; }

std::string NewConfiguration(const AVPacket& packet) {
  size_t bytes = 0;
  const uint8_t* data = Av().av_packet_get_side_data(&packet, AV_PKT_DATA_NEW_EXTRADATA, &bytes);
  return data != nullptr ? std::string(data, data + bytes) : "";
}

class LibraryReader final : public CompressedReader {
 public:
  LibraryReader(Origin origin, bool leave_grain_out, std::shared_ptr<const StreamFacts> facts)
      : origin_(std::move(origin)), leave_grain_out_(leave_grain_out), facts_(std::move(facts)) {}

  absl::Status Learn(const ReadOptions& options, const std::optional<RawFrames>& raw_frames) {
    origin_.stream = options.stream;
    VMAFD_ASSIGN_OR_RETURN(demuxer_, Demuxer::Open(origin_));
    VMAFD_ASSIGN_OR_RETURN(
        StreamFacts facts,
        LearnStreamFacts(*demuxer_, options.orientation,
                         raw_frames.value_or(RawFrames()).first_field, read_ahead_));
    facts_ = std::make_shared<StreamFacts>(std::move(facts));
    origin_.stream = description().choice.chosen;
    if (raw_frames) raw_frame_bytes_ = read_ahead_.front()->size;
    return absl::OkStatus();
  }

  const VideoDescription& description() const override { return facts_->description; }
  const Codec& codec() const override { return facts_->codec; }

  std::string why_only_here() const override {
    if (description().coded_as_fields) return "its fields must be woven";
    if (description().film_grain && leave_grain_out_) return "its film grain is to be left out";
    // A GPU would leave the grain of H.264 and HEVC out.
    if (description().film_grain && codec().name != "av1") return "its film grain must be added";
    return facts_->shape.is_plain() ? "" : "its pictures must be converted or turned";
  }

  std::optional<double> SecondsOf(int64_t frame, std::optional<int64_t> time) const override {
    const std::optional<double> rate = description().frame_rate;
    if (time && facts_->first_time && !description().is_stills) {
      return (static_cast<double>(*time) - static_cast<double>(*facts_->first_time)) *
             facts_->time_unit.num / facts_->time_unit.den;
    }
    return rate ? std::optional(frame / *rate) : std::nullopt;
  }

  ContainerFaults faults() const override {
    // The making of an index met none, and a parser that starts after a seek may see false ones.
    return demuxer_ != nullptr && index_ == nullptr ? demuxer_->faults() : ContainerFaults();
  }

  absl::Status end() const override {
    return demuxer_ != nullptr && index_ == nullptr ? demuxer_->end() : absl::OkStatus();
  }

  bool can_reopen() const override { return origin_.can_reopen(); }

  std::unique_ptr<CompressedReader> Reopen(std::stop_token stop) const override {
    auto reader = std::make_unique<LibraryReader>(origin_, leave_grain_out_, facts_);
    reader->origin_.stop = std::move(stop);
    return reader;
  }

  std::shared_ptr<const PacketIndex> MakeIndex(int64_t enough_frames) const override {
    // A field is no frame, and reading every still twice would cost more than seeking saves.
    if (description().coded_as_fields || description().is_stills) return nullptr;
    const std::unique_ptr<Demuxer> demuxer = OpenAgain(/*labels_only=*/true).value_or(nullptr);
    if (demuxer == nullptr) return nullptr;
    std::vector<PacketIndex::Label> labels;
    for (int64_t shown = 0; enough_frames == 0 || shown < enough_frames + 2 * kMostReordering;) {
      absl::StatusOr<FfmpegPointer<AVPacket>> packet = demuxer->Read();
      if (!packet.ok()) return nullptr;
      if (*packet == nullptr && !demuxer->end().ok()) return nullptr;
      if (*packet == nullptr) break;
      if (const std::string changed = NewConfiguration(**packet);
          !changed.empty() && changed != codec().configuration)
        return nullptr;
      const NumberedPacket described = DescribePacket(*std::move(packet));
      labels.push_back({described.time, described.key, described.uses == 0});
      shown += described.uses;
    }
    std::optional<PacketIndex> index = PacketIndex::From(labels);
    if (!index || !demuxer->faults().empty() || index->time_of(0) != facts_->first_time)
      return nullptr;
    return std::make_shared<PacketIndex>(*std::move(index));
  }

  void Follow(std::shared_ptr<const PacketIndex> index, int64_t frame) override {
    index_ = std::move(index);
    const PacketIndex::Key& key = index_->KeyBefore(frame);
    first_packet_ = next_packet_ = key.packet;
    first_frame_ = next_frame_ = key.first_frame;
    if (key.packet > 0) earlier_key_ = (&key - 1)->packet;
  }

  void set_threads(int threads) override { threads_ = threads; }

  absl::StatusOr<std::optional<Packet>> NextPacket() override {
    VMAFD_ASSIGN_OR_RETURN(std::optional<NumberedPacket> read, ReadPacket());
    if (!read) return std::nullopt;
    const auto& origin = *static_cast<const AVPacket*>(read->origin.get());
    if (read->key) WatchHeaders(origin);
    pictures_in_packets_ += read->uses;
    return Packet{std::string(reinterpret_cast<const char*>(origin.data), origin.size), read->time,
                  read->key, read->uses, std::move(read->configuration)};
  }

  ChangedTraits ChangeAt(int64_t frame) const override { return changes_.At(frame); }

  absl::StatusOr<std::optional<Picture>> NextPicture() override {
    const size_t pictures_a_frame = description().coded_as_fields ? 2 : 1;
    while (decoded_.size() < pictures_a_frame && !ended_) VMAFD_RETURN_IF_ERROR(DecodeMore());
    if (decoded_.size() < pictures_a_frame) {
      if (index_ != nullptr && next_frame_ < index_->frames()) return IndexIsUntrue();
      VMAFD_RETURN_IF_ERROR(end_);
      if (!decoded_.empty()) return absl::DataLossError("its last frame has only one field");
      return std::nullopt;
    }
    Picture picture = decoded_.front().second;
    picture.frame = next_frame_++;
    current_ = std::move(decoded_.front().first);
    decoded_.pop_front();
    if (description().coded_as_fields) VMAFD_RETURN_IF_ERROR(WeaveInSecondField(picture));
    VMAFD_RETURN_IF_ERROR(CheckAgainstIndex(picture));
    if (!shape_ || !shape_->Fits(*current_)) {
      shape_ = FrameShape::For(*facts_->parameters, *current_, description().orientation);
      VMAFD_RETURN_IF_ERROR(
          Within(absl::StrCat("frame ", picture.frame), Validate(shape_->format)));
    }
    picture.changed = facts_->ChangeIn(*shape_, *current_);
    return picture;
  }

  absl::Status ReadPicture(std::span<uint8_t> out) override {
    return out.empty() ? absl::OkStatus() : shaper_.Write(*current_, *shape_, out);
  }

 private:
  absl::Status DecodeMore() {
    VMAFD_ASSIGN_OR_RETURN(std::optional<NumberedPacket> packet, ReadPacket());
    absl::Status status;
    if (packet && raw_frame_bytes_ > 0 && packet->origin_bytes != raw_frame_bytes_) {
      status = ExternalFfmpeg::FormatChanges();
    } else {
      ended_ = !packet;
      const auto keep = std::bind_front(&LibraryReader::Keep, this);
      if (packet && WouldLoseAPicture(*packet)) {
        status = decoder_->Decode(std::nullopt, keep);
        decoder_ = NewDecoder();
      }
      if (status.ok()) status = decoder_->Decode(std::move(packet), keep);
    }
    // The pictures before a failure stand.
    if (!status.ok()) ended_ = true;
    end_.Update(Within(absl::StrCat("frame ", next_frame_ + decoded_.size()), status));
    if (ended_) end_.Update(end());
    return absl::OkStatus();
  }

  // At a change of size, the decoders of MPEG-1, -2 and -4 drop the picture that they have held
  // back.
  bool WouldLoseAPicture(const NumberedPacket& packet) {
    if (!packet.key || !codec().name.starts_with("mpeg")) return false;
    if (!headers_) headers_.emplace(*facts_->parameters);
    const FfmpegPointer<AVFrame> frame =
        headers_->FrameOf(*static_cast<const AVPacket*>(packet.origin.get()));
    if (frame == nullptr) return false;
    const Size size = {frame->width, frame->height};
    return std::exchange(coded_size_, size).value_or(size) != size;
  }

  std::unique_ptr<CheckedDecoder> NewDecoder() {
    const auto open = [this](Decoder::Manner manner, const absl::Status&) {
      return OpenSoftwareDecoder({.codec = codec(), .manner = manner, .threads = threads_},
                                 facts_->parameters.get(), leave_grain_out_);
    };
    return std::make_unique<CheckedDecoder>(open, kMostKeptBytes);
  }

  // Fields are taken to alternate, since x265 labels all but the first alike.
  absl::Status WeaveInSecondField(Picture& picture) {
    const auto [second, label] = std::move(decoded_.front());
    decoded_.pop_front();
    if (second->width != current_->width || second->height != current_->height ||
        second->format != current_->format)
      return absl::DataLossError(absl::StrCat("the fields of frame ", picture.frame, " differ"));
    picture.damaged |= label.damaged;
    VMAFD_ASSIGN_OR_RETURN(current_, description().fields == FieldOrder::kTopFirst
                                         ? Woven(*current_, *second)
                                         : Woven(*second, *current_));
    return absl::OkStatus();
  }

  // Packets are decoded elsewhere, so only their headers show a change. It starts at a key frame.
  void WatchHeaders(const AVPacket& packet) {
    const int64_t number = next_packet_ - 1;
    if (number == 0) return;
    if (!headers_) headers_.emplace(*facts_->parameters);
    const FfmpegPointer<AVFrame> frame = headers_->FrameOf(packet);
    if (frame == nullptr) return;
    int64_t first_frame = first_frame_ + pictures_in_packets_;
    if (index_ != nullptr && number < std::ssize(index_->frame_of_packet))
      first_frame = index_->frame_of_packet[number];
    if (description().coded_as_fields) {
      first_frame /= 2;
      frame->height *= 2;
    }
    changes_.Add(first_frame, facts_->ChangeIn(FrameShape::For(*facts_->parameters, *frame,
                                                               description().orientation),
                                               *frame));
  }

  absl::StatusOr<std::unique_ptr<Demuxer>> OpenAgain(bool labels_only) const {
    VMAFD_ASSIGN_OR_RETURN(std::unique_ptr<Demuxer> demuxer, Demuxer::Open(origin_, labels_only));
    // Where there is an index, the packets are checked against it.
    const bool knows_enough =
        demuxer->stream() != nullptr &&
        demuxer->stream()->codecpar->codec_id == facts_->parameters->codec_id &&
        (demuxer->lists_frames() || index_ != nullptr || labels_only);
    if (!knows_enough) VMAFD_RETURN_IF_ERROR(demuxer->Study());
    return demuxer;
  }

  // Reads on to the first packet that is wanted. Returns false if that has been passed.
  absl::StatusOr<bool> ReadToFirstPacket() {
    const int64_t time = index_->packet_times[first_packet_];
    while (true) {
      VMAFD_ASSIGN_OR_RETURN(FfmpegPointer<AVPacket> packet, demuxer_->Read());
      if (packet == nullptr || (IsKey(*packet) && packet->pts > time)) return false;
      if (packet->pts != time) continue;
      if (!IsCleanStart(*facts_, *packet)) return IndexIsUntrue();
      // A jump into the middle of a packet makes errors that are none of the file's.
      demuxer_->errors().Clear();
      read_ahead_.push_back(std::move(packet));
      return true;
    }
  }

  absl::Status GoToFirstPacket() {
    // Some containers seek by the time of decoding, and so go too far.
    for (const int64_t aim : {first_packet_, earlier_key_}) {
      if (!demuxer_->SeekBefore(index_->packet_times[aim])) continue;
      VMAFD_ASSIGN_OR_RETURN(const bool found, ReadToFirstPacket());
      if (found) return absl::OkStatus();
    }
    VMAFD_ASSIGN_OR_RETURN(demuxer_, OpenAgain(/*labels_only=*/false));
    VMAFD_ASSIGN_OR_RETURN(const bool found, ReadToFirstPacket());
    return found ? absl::OkStatus() : IndexIsUntrue();
  }

  absl::StatusOr<std::optional<NumberedPacket>> ReadPacket() {
    if (demuxer_ == nullptr) {
      VMAFD_ASSIGN_OR_RETURN(demuxer_, OpenAgain(/*labels_only=*/false));
    }
    if (first_packet_ > 0 && next_packet_ == first_packet_) {
      read_ahead_.clear();
      VMAFD_RETURN_IF_ERROR(GoToFirstPacket());
    }
    if (read_ahead_.empty()) {
      VMAFD_ASSIGN_OR_RETURN(read_ahead_.emplace_back(), demuxer_->Read());
    }
    FfmpegPointer<AVPacket> next = std::move(read_ahead_.front());
    read_ahead_.pop_front();
    const int64_t number = next_packet_++;
    const bool indexed = index_ != nullptr && number < std::ssize(index_->packet_times);
    if (next == nullptr) {
      if (indexed) return IndexIsUntrue();
      return std::nullopt;
    }
    // A decoder may start anew at any key frame, so each carries the latest configuration.
    const std::string changed = NewConfiguration(*next);
    if (!changed.empty()) configuration_ = changed;
    NumberedPacket packet = DescribePacket(std::move(next));
    if (packet.key || !changed.empty()) packet.configuration = configuration_;
    if (indexed && packet.time != index_->packet_times[number]) return IndexIsUntrue();
    if (indexed) packet.uses = index_->frame_of_packet[number] >= first_frame_ ? 1 : 0;
    return packet;
  }

  absl::Status Keep(const DecodedPicture& picture, const CheckedDecoder::Label& label) {
    if (label.uses == 0) return absl::OkStatus();
    FfmpegPointer<AVFrame> frame(Av().av_frame_clone(static_cast<const AVFrame*>(picture.origin)));
    if (frame == nullptr) return FfmpegLacksMemory();
    decoded_.emplace_back(std::move(frame), Picture{0, label.time, picture.damaged});
    return absl::OkStatus();
  }

  absl::Status CheckAgainstIndex(const Picture& picture) const {
    // After a seek, damage may only mean that the key frame was none.
    if (index_ != nullptr &&
        ((picture.frame < index_->frames() && picture.time != index_->time_of(picture.frame)) ||
         (picture.damaged && first_packet_ > 0)))
      return IndexIsUntrue();
    return absl::OkStatus();
  }

  Origin origin_;
  const bool leave_grain_out_;
  std::shared_ptr<const StreamFacts> facts_;
  // Not 0 if every packet must have this size.
  int64_t raw_frame_bytes_ = 0;
  // A reader that has been reopened makes it with its first read.
  std::unique_ptr<Demuxer> demuxer_;
  std::deque<FfmpegPointer<AVPacket>> read_ahead_;
  std::string configuration_;

  std::shared_ptr<const PacketIndex> index_;
  int64_t earlier_key_ = 0;
  int64_t first_packet_ = 0;
  int64_t next_packet_ = 0;
  int64_t first_frame_ = 0;
  int64_t next_frame_ = 0;

  std::optional<HeaderReader> headers_;
  int64_t pictures_in_packets_ = 0;
  ChangeLog changes_;

  // 0 lets FFmpeg choose.
  int threads_ = 0;
  std::unique_ptr<CheckedDecoder> decoder_ = NewDecoder();
  std::optional<Size> coded_size_;
  std::deque<std::pair<FfmpegPointer<AVFrame>, Picture>> decoded_;
  bool ended_ = false;
  absl::Status end_;
  FfmpegPointer<AVFrame> current_;
  std::optional<FrameShape> shape_;
  FrameShaper shaper_;
};

}  // namespace

absl::StatusOr<std::unique_ptr<CompressedReader>> OpenLibraryReader(
    Origin origin, const ReadOptions& options, std::optional<RawFrames> raw_frames) {
  auto reader =
      std::make_unique<LibraryReader>(std::move(origin), options.leave_grain_out, nullptr);
  VMAFD_RETURN_IF_ERROR(reader->Learn(options, raw_frames));
  return reader;
}

}  // namespace vmafd
