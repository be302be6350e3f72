#include "media/container/compressed_reader.h"

#include <algorithm>
#include <cstdlib>
#include <deque>
#include <functional>
#include <utility>
#include <vector>

#include "base/status.h"
#include "media/container/external_ffmpeg.h"
#include "media/container/stream_facts.h"
#include "media/decode/checked_decoder.h"
#include "media/decode/software_decoder.h"

namespace vmafd {
namespace {

// The longest stretch that can be decoded again after damage.
constexpr int64_t kMostKeptBytes = int64_t{1} << 30;

std::string Describe(Size size, int pixel_format) {
  return absl::StrCat(ToString(size), " ",
                      Av().av_get_pix_fmt_name(static_cast<AVPixelFormat>(pixel_format)));
}

bool IsKey(const AVPacket& packet) { return (packet.flags & AV_PKT_FLAG_KEY) != 0; }

std::string NewConfiguration(const AVPacket& packet) {
  size_t bytes = 0;
  const uint8_t* data = Av().av_packet_get_side_data(&packet, AV_PKT_DATA_NEW_EXTRADATA, &bytes);
  return data != nullptr ? std::string(data, data + bytes) : "";
}

class Reader final : public CompressedReader {
 public:
  Reader(Origin origin, std::shared_ptr<const StreamFacts> facts)
      : origin_(std::move(origin)), facts_(std::move(facts)) {}

  absl::Status Start() {
    VMAFD_RETURN_IF_ERROR(LoadFfmpeg());
    if (const char* folder = std::getenv("VMAFD_FFMPEG_DIR")) {
      VMAFD_ASSIGN_OR_RETURN(external_, ExternalFfmpeg::Start(folder, origin_));
    }
    absl::Status status = Learn();
    // Its output is empty only if it has ended, and then it knows better why.
    if (!status.ok() && !absl::IsCancelled(status) && external_ != nullptr &&
        !external_->first_error().empty())
      return Invalid("FFmpeg failed: ", external_->first_error());
    return status;
  }

  const Format& format() const override { return facts_->shape.format; }
  const VideoTags& tags() const override { return facts_->tags; }
  const Codec& codec() const override { return facts_->codec; }

  std::string why_only_here() const override {
    if (external_ != nullptr) return "$VMAFD_FFMPEG_DIR is set";
    return facts_->shape.is_plain() ? "" : "its pictures must be converted or turned";
  }

  std::optional<double> SecondsOf(int64_t frame, std::optional<int64_t> time) const override {
    if (time && facts_->first_time) {
      return (static_cast<double>(*time) - static_cast<double>(*facts_->first_time)) *
             facts_->time_unit.num / facts_->time_unit.den;
    }
    return tags().frame_rate ? std::optional(frame / *tags().frame_rate) : std::nullopt;
  }

  std::string first_error() const override {
    if (external_ != nullptr) return external_->first_error();
    // The making of an index met none, and a parser that starts after a seek may see false ones.
    return demuxer_ != nullptr && index_ == nullptr ? demuxer_->errors().first() : "";
  }

  absl::Status end() const override {
    return demuxer_ != nullptr && index_ == nullptr ? demuxer_->end() : absl::OkStatus();
  }

  bool can_reopen() const override { return origin_.file != nullptr && external_ == nullptr; }

  std::unique_ptr<CompressedReader> Reopen(std::stop_token stop) const override {
    auto reader = std::make_unique<Reader>(origin_, facts_);
    reader->origin_.stop = std::move(stop);
    return reader;
  }

  std::shared_ptr<const PacketIndex> MakeIndex(int64_t enough_frames) const override {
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
    if (!index || !demuxer->errors().first().empty() || index->time_of(0) != facts_->first_time)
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
    return Packet{std::string(reinterpret_cast<const char*>(origin.data), origin.size), read->time,
                  read->key, read->uses, std::move(read->configuration)};
  }

  absl::StatusOr<std::optional<Picture>> NextPicture() override {
    while (decoded_.empty() && !ended_) {
      VMAFD_ASSIGN_OR_RETURN(std::optional<NumberedPacket> packet, ReadPacket());
      ended_ = !packet;
      const absl::Status status =
          decoder_.Decode(std::move(packet), std::bind_front(&Reader::Keep, this));
      // The pictures before a failure stand.
      if (!status.ok()) ended_ = true;
      end_.Update(Within(absl::StrCat("frame ", next_frame_ + decoded_.size()), status));
      if (ended_ && status.ok()) end_.Update(external_ != nullptr ? ExternalEnd() : end());
    }
    if (decoded_.empty()) {
      if (index_ != nullptr && next_frame_ < index_->frames()) return IndexIsUntrue();
      VMAFD_RETURN_IF_ERROR(end_);
      return std::nullopt;
    }
    Picture picture = decoded_.front().second;
    picture.frame = next_frame_++;
    current_ = std::move(decoded_.front().first);
    decoded_.pop_front();
    VMAFD_RETURN_IF_ERROR(Check(picture));
    return picture;
  }

  absl::Status ReadPicture(std::span<uint8_t> out) override {
    if (out.empty()) return absl::OkStatus();
    if (!shaper_) shaper_.emplace(facts_->shape);
    return shaper_->Write(*current_, out);
  }

 private:
  absl::Status Learn() {
    VMAFD_ASSIGN_OR_RETURN(demuxer_,
                           Demuxer::Open(external_ != nullptr ? external_->output() : origin_));
    VMAFD_ASSIGN_OR_RETURN(StreamFacts facts, LearnStreamFacts(*demuxer_, read_ahead_));
    facts_ = std::make_shared<StreamFacts>(std::move(facts));
    return absl::OkStatus();
  }

  // The program takes a cut for an end, so a file is looked through here.
  absl::Status ExternalEnd() {
    if (origin_.pipe != nullptr) VMAFD_RETURN_IF_ERROR(origin_.pipe->failure());
    VMAFD_RETURN_IF_ERROR(external_->Finish());
    const std::unique_ptr<Demuxer> demuxer =
        origin_.file != nullptr ? OpenAgain(/*labels_only=*/true).value_or(nullptr) : nullptr;
    if (demuxer == nullptr) return absl::OkStatus();
    while (demuxer->Read().value_or(nullptr) != nullptr) continue;
    return demuxer->end();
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
    if (frame == nullptr) return absl::ResourceExhaustedError("FFmpeg lacks memory");
    decoded_.emplace_back(std::move(frame), Picture{0, label.time, picture.damaged});
    return absl::OkStatus();
  }

  absl::Status Check(const Picture& picture) const {
    // After a seek, damage may only mean that the key frame was none.
    if (index_ != nullptr &&
        ((picture.frame < index_->frames() && picture.time != index_->time_of(picture.frame)) ||
         (picture.damaged && first_packet_ > 0)))
      return IndexIsUntrue();
    const FrameShape& shape = facts_->shape;
    const Size size = {current_->width, current_->height};
    const Format now = FormatOf(current_->format, size);
    // Two pixel formats that differ only in their range have the same samples.
    if (now == FormatOf(shape.decoded_pixel_format, shape.decoded_size) &&
        (now.depth != 0 || current_->format == shape.decoded_pixel_format))
      return absl::OkStatus();
    return Invalid("it changes from ", Describe(shape.decoded_size, shape.decoded_pixel_format),
                   " to ", Describe(size, current_->format), " at frame ", picture.frame,
                   "; score each part alone, or have FFmpeg bring it to one format");
  }

  Origin origin_;
  std::shared_ptr<const StreamFacts> facts_;
  std::unique_ptr<ExternalFfmpeg> external_;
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

  // 0 lets FFmpeg choose.
  int threads_ = 0;
  CheckedDecoder decoder_{[this](Decoder::Manner manner, const absl::Status&) {
                            return OpenSoftwareDecoder(
                                {.codec = codec(), .manner = manner, .threads = threads_},
                                facts_->parameters.get());
                          },
                          kMostKeptBytes};
  std::deque<std::pair<FfmpegPointer<AVFrame>, Picture>> decoded_;
  bool ended_ = false;
  absl::Status end_;
  FfmpegPointer<AVFrame> current_;
  std::optional<FrameShaper> shaper_;
};

}  // namespace

absl::StatusOr<std::unique_ptr<CompressedReader>> CompressedReader::Open(Origin origin) {
  auto reader = std::make_unique<Reader>(std::move(origin), nullptr);
  VMAFD_RETURN_IF_ERROR(reader->Start());
  return reader;
}

}  // namespace vmafd
