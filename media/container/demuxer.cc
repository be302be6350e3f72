#include "media/container/demuxer.h"

#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/status.h"
#include "base/text.h"
#include "media/container/stream_choice.h"

namespace vmafd {
namespace {

constexpr int kBufferBytes = 32768;

constexpr char kCorrupt[] = "a packet is corrupt or cut short";

// A transport stream consists of units of 188 bytes, or of 192 or 204. One of them starts at
// `packet_place`, or in the two longer kinds near there. A capture may start inside a unit.
bool EndsWithWholeUnit(int64_t bytes, int64_t packet_place) {
  if ((bytes - packet_place) % 188 == 0) return true;
  return std::ranges::any_of(std::array{192, 204}, [&](int unit) {
    return bytes % unit == 0 && (packet_place + unit - 188) % unit <= unit - 188;
  });
}

}  // namespace

absl::StatusOr<std::unique_ptr<Demuxer>> Demuxer::Open(Origin origin, bool labels_only) {
  VMAFD_RETURN_IF_ERROR(LoadFfmpeg());
  std::unique_ptr<Demuxer> demuxer(new Demuxer(std::move(origin)));
  VMAFD_RETURN_IF_ERROR(demuxer->OpenContainer());
  if (labels_only && demuxer->origin_.file != nullptr && demuxer->lists_frames()) {
    demuxer->container_->flags |= AVFMT_FLAG_NOPARSE | AVFMT_FLAG_NOFILLIN;
    demuxer->skips_bytes_ = true;
  }
  return demuxer;
}

absl::Status Demuxer::OpenContainer() {
  const FfmpegErrors::Scope scope(errors_);
  if (origin_.file != nullptr || origin_.pipe != nullptr) {
    bytes_.reset(Av().avio_alloc_context(
        static_cast<uint8_t*>(Av().av_mallocz(kBufferBytes)), kBufferBytes, /*write_flag=*/0, this,
        [](void* self, uint8_t* out, int count) {
          return static_cast<Demuxer*>(self)->ReadBytes(out, count);
        },
        nullptr, nullptr));
    if (bytes_ == nullptr || bytes_->buffer == nullptr) return FfmpegLacksMemory();
    if (origin_.file != nullptr) {
      bytes_->seekable = AVIO_SEEKABLE_NORMAL;
      bytes_->seek = [](void* self, int64_t offset, int whence) {
        return static_cast<Demuxer*>(self)->SeekBytes(offset, whence);
      };
    }
  }
  AVFormatContext* container = Av().avformat_alloc_context();
  if (container == nullptr) return FfmpegLacksMemory();
  container->pb = bytes_.get();
  container->interrupt_callback = {
      [](void* self) -> int { return static_cast<Demuxer*>(self)->origin_.stop.stop_requested(); },
      this};
  if (!origin_.allow_network) container->protocol_whitelist = Av().av_strdup("file,pipe");
  const AVInputFormat* format = nullptr;
  AVDictionary* options = nullptr;
  if (origin_.sequence) {
    format = Av().av_find_input_format("image2");
    Av().av_dict_set_int(&options, "start_number", origin_.sequence->first, 0);
  }
  // Of a playlist that lacks its end tag, FFmpeg would skip all but the last three segments.
  if (origin_.file != nullptr) Av().av_dict_set_int(&options, "live_start_index", 0, 0);
  // It frees the context if it fails.
  const int result = Av().avformat_open_input(&container, origin_.url.c_str(), format, &options);
  Av().av_dict_free(&options);
  if (result < 0) return Failure(result);
  container_.reset(container);
  // A choice among several needs their sizes, which the header may leave out.
  if (origin_.stream || VideoStreamsOf(*container_).size() == 1) {
    if (absl::StatusOr<StreamChoice> choice = ChooseStream(*container_, origin_.stream);
        choice.ok())
      Select(*std::move(choice));
  }
  return absl::OkStatus();
}

absl::Status Demuxer::Study() {
  const FfmpegErrors::Scope scope(errors_);
  const int result = Av().avformat_find_stream_info(container_.get(), nullptr);
  if (origin_.stop.stop_requested() || (result < 0 && VideoStreamsOf(*container_).empty()))
    return Failure(result);
  VMAFD_ASSIGN_OR_RETURN(StreamChoice choice, ChooseStream(*container_, origin_.stream));
  Select(std::move(choice));
  return absl::OkStatus();
}

void Demuxer::Select(StreamChoice choice) {
  choice_ = std::move(choice);
  stream_ = VideoStreamsOf(*container_)[choice_.chosen];
  for (AVStream* other : std::span(container_->streams, container_->nb_streams))
    other->discard = other == stream_ ? AVDISCARD_DEFAULT : AVDISCARD_ALL;
}

bool Demuxer::lists_frames() const {
  return is_mp4() && stream_ != nullptr && stream_->nb_frames > 0 &&
         stream_->avg_frame_rate.num > 0;
}

absl::StatusOr<FfmpegPointer<AVPacket>> Demuxer::Read() {
  while (!held_.has_released() && !met_last_packet_) VMAFD_RETURN_IF_ERROR(ReadMore());
  return held_.Take();
}

absl::Status Demuxer::ReadMore() {
  const FfmpegErrors::Scope scope(errors_);
  FfmpegPointer<AVPacket> packet(Av().av_packet_alloc());
  if (packet == nullptr) return FfmpegLacksMemory();
  // Beyond a gap in the numbers, FFmpeg may or may not go on.
  const bool sequence_is_over = origin_.sequence && packets_read_ == origin_.sequence->count;
  const int result =
      sequence_is_over ? AVERROR_EOF : Av().av_read_frame(container_.get(), packet.get());
  // A parser would pass off what it has of a packet as a whole one.
  if (origin_.stop.stop_requested()) return Failure(result);
  if (result == AVERROR(EAGAIN)) return absl::OkStatus();
  if (result < 0) {
    if (result != AVERROR_EOF) errors_.Add(FfmpegErrorText(result));
    if (packets_in_doubt_ > 0) errors_.Add(kCorrupt);
    end_ = JudgeEnd(result);
    if (!end_.ok() && !absl::IsDataLoss(end_)) return end_;
    met_last_packet_ = true;
    const bool pipe_failed = origin_.pipe != nullptr && !origin_.pipe->failure().ok();
    if (!end_.ok() &&
        (held_.is_reordered() || packet_is_corrupt_ || is_transport_stream() || pipe_failed))
      held_.DropHeld();
    held_.ReleaseHeld();
    return absl::OkStatus();
  }
  if (packet->stream_index != stream_->index || packet->size == 0) return absl::OkStatus();
  packet_place_ = std::max(packet_place_, packet->pos);
  ++packets_read_;
  JudgeCorruption(*packet);
  held_.Add(std::move(packet), stream_->codecpar->video_delay > 0);
  // A live stream's packet must not wait for the next without need.
  if (origin_.pipe != nullptr && !met_last_byte_ && !held_.is_reordered()) held_.ReleaseHeld();
  return absl::OkStatus();
}

void Demuxer::JudgeCorruption(const AVPacket& packet) {
  // At a joint, a key frame follows with no time left out. The parser puts the flag up to two
  // packets before it. If the frame before has lost its end, the decoder tells.
  const int64_t previous = std::exchange(decoding_time_, packet.dts);
  if (packets_in_doubt_ > 0) {
    const bool leaves_time_out =
        previous == AV_NOPTS_VALUE || packet.dts == AV_NOPTS_VALUE ||
        static_cast<double>(packet.dts) - static_cast<double>(previous) > 1.5 * packet.duration;
    const bool is_key = (packet.flags & AV_PKT_FLAG_KEY) != 0;
    if (leaves_time_out || (!is_key && packets_in_doubt_ == 1)) errors_.Add(kCorrupt);
    packets_in_doubt_ = is_key ? 0 : packets_in_doubt_ - 1;
  }
  packet_is_corrupt_ = (packet.flags & AV_PKT_FLAG_CORRUPT) != 0;
  if (!packet_is_corrupt_) return;
  const bool may_be_a_joint =
      is_transport_stream() || std::string_view(container_->iformat->name) == "hls";
  if (!may_be_a_joint || packets_in_doubt_ > 0) errors_.Add(kCorrupt);
  packets_in_doubt_ = 2;
}

absl::Status Demuxer::JudgeEnd(int result) const {
  if (origin_.sequence && result == AVERROR_EOF && !origin_.sequence->missing.empty())
    return absl::DataLossError(Quoted(origin_.sequence->missing) + " is missing");
  if (origin_.pipe != nullptr) VMAFD_RETURN_IF_ERROR(origin_.pipe->failure());
  // Below 0 if it is unknown.
  int64_t bytes = place_;
  if (origin_.pipe == nullptr)
    bytes = container_->pb != nullptr ? Av().avio_size(container_->pb) : -1;
  const bool ends_inside_a_unit =
      is_transport_stream() && bytes > 0 && !EndsWithWholeUnit(bytes, packet_place_);
  if (errors_.tell_of_a_cut() || packet_is_corrupt_ || ends_inside_a_unit ||
      (bytes > 0 && IndexReachesBeyond(bytes)))
    return CutShort();
  if (result == AVERROR_EOF) return absl::OkStatus();
  return absl::DataLossError("FFmpeg cannot read it to its end: " + FfmpegErrorText(result));
}

bool Demuxer::is_mp4() const {
  return std::string_view(container_->iformat->name).starts_with("mov,");
}

bool Demuxer::is_transport_stream() const {
  return std::string_view(container_->iformat->name) == "mpegts";
}

bool Demuxer::IndexReachesBeyond(int64_t bytes) const {
  // Other containers' indices are hints, which may be wrong.
  if (!is_mp4()) return false;
  for (int i = Av().avformat_index_get_entries_count(stream_) - 1; i >= 0; --i) {
    const AVIndexEntry& entry = *Av().avformat_index_get_entry(stream_, i);
    if (entry.pos > bytes - entry.size) return true;
  }
  return false;
}

bool Demuxer::SeekBefore(int64_t time) {
  if (Av().av_seek_frame(container_.get(), stream_->index, time, AVSEEK_FLAG_BACKWARD) < 0)
    return false;
  held_ = {};
  packets_in_doubt_ = 0;
  met_last_packet_ = false;
  return true;
}

absl::Status Demuxer::Failure(int error) const {
  if (origin_.stop.stop_requested()) return absl::CancelledError("its reading was stopped");
  const std::string logged = errors_.first();
  if (const std::vector<std::string> missing = errors_.missing_parts(); !missing.empty())
    return absl::DataLossError(absl::StrCat("its part ", missing[0], " cannot be opened"));
  if (errors_.tell_of_a_cut()) return absl::DataLossError("FFmpeg finds it cut short: " + logged);
  return Invalid("FFmpeg failed: ", logged.empty() ? FfmpegErrorText(error) : logged);
}

int Demuxer::ReadBytes(uint8_t* out, int count) {
  ssize_t got = 0;
  if (skips_bytes_) {
    got = std::clamp<int64_t>(FileBytes() - place_, 0, count);
  } else if (origin_.file != nullptr) {
    got = TEMP_FAILURE_RETRY(pread(origin_.file->get(), out, count, place_));
  } else {
    // The pipe keeps the cause of a failure.
    got = origin_.pipe->ReadSome({out, static_cast<size_t>(count)}, origin_.stop).value_or(0);
  }
  met_last_byte_ |= got <= 0;
  if (got <= 0) return got == 0 ? AVERROR_EOF : AVERROR(errno);
  place_ += got;
  return static_cast<int>(got);
}

int64_t Demuxer::SeekBytes(int64_t offset, int whence) {
  if (whence == AVSEEK_SIZE) return FileBytes() - origin_.start;
  if (whence != SEEK_SET || offset < 0) return AVERROR(EINVAL);
  place_ = origin_.start + offset;
  return offset;
}

int64_t Demuxer::FileBytes() const {
  struct stat file{};
  fstat(origin_.file->get(), &file);
  return file.st_size;
}

}  // namespace vmafd
