#include "media/container/demuxer.h"

#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <span>
#include <string_view>

#include "base/status.h"

namespace vmafd {
namespace {

constexpr int kBufferBytes = 32768;

absl::Status OutOfMemory() { return absl::ResourceExhaustedError("FFmpeg lacks memory"); }

}  // namespace

absl::StatusOr<std::unique_ptr<Demuxer>> Demuxer::Open(Origin origin, bool labels_only) {
  VMAFD_RETURN_IF_ERROR(LoadFfmpeg());
  std::unique_ptr<Demuxer> demuxer(new Demuxer(std::move(origin)));
  VMAFD_RETURN_IF_ERROR(demuxer->OpenContainer());
  if (labels_only && demuxer->origin_.is_regular && demuxer->lists_frames()) {
    demuxer->container_->flags |= AVFMT_FLAG_NOPARSE | AVFMT_FLAG_NOFILLIN;
    demuxer->skips_bytes_ = true;
  }
  return demuxer;
}

absl::Status Demuxer::OpenContainer() {
  const FfmpegErrors::Scope scope(errors_);
  if (origin_.file != nullptr) {
    bytes_.reset(Av().avio_alloc_context(
        static_cast<uint8_t*>(Av().av_mallocz(kBufferBytes)), kBufferBytes, /*write_flag=*/0, this,
        [](void* self, uint8_t* out, int count) {
          return static_cast<Demuxer*>(self)->ReadBytes(out, count);
        },
        nullptr, nullptr));
    if (bytes_ == nullptr || bytes_->buffer == nullptr) return OutOfMemory();
    if (origin_.is_regular) {
      bytes_->seekable = AVIO_SEEKABLE_NORMAL;
      bytes_->seek = [](void* self, int64_t offset, int whence) {
        return static_cast<Demuxer*>(self)->SeekBytes(offset, whence);
      };
    }
  }
  AVFormatContext* container = Av().avformat_alloc_context();
  if (container == nullptr) return OutOfMemory();
  container->pb = bytes_.get();
  container->interrupt_callback = {
      [](void* self) -> int { return static_cast<Demuxer*>(self)->origin_.stop.stop_requested(); },
      this};
  if (!origin_.allow_network) container->protocol_whitelist = Av().av_strdup("file,pipe");
  // It frees the context if it fails.
  if (const int result =
          Av().avformat_open_input(&container, origin_.url.c_str(), nullptr, nullptr);
      result < 0)
    return Failure(result);
  container_.reset(container);
  ChooseStream();
  return absl::OkStatus();
}

absl::Status Demuxer::Study() {
  const FfmpegErrors::Scope scope(errors_);
  const int result = Av().avformat_find_stream_info(container_.get(), nullptr);
  ChooseStream();
  if (origin_.stop.stop_requested() || (result < 0 && stream_ == nullptr)) return Failure(result);
  return stream_ != nullptr ? absl::OkStatus() : Invalid("FFmpeg finds no video in it");
}

void Demuxer::ChooseStream() {
  const std::span streams(container_->streams, container_->nb_streams);
  const auto video = std::ranges::find_if(streams, [](const AVStream* stream) {
    return stream->codecpar->codec_type == AVMEDIA_TYPE_VIDEO &&
           (stream->disposition & AV_DISPOSITION_ATTACHED_PIC) == 0;
  });
  if (video == streams.end()) return;
  stream_ = *video;
  for (AVStream* other : streams)
    other->discard = other == stream_ ? AVDISCARD_DEFAULT : AVDISCARD_ALL;
}

bool Demuxer::lists_frames() const {
  return std::string_view(container_->iformat->name).starts_with("mov,") && stream_ != nullptr &&
         stream_->nb_frames > 0 && stream_->avg_frame_rate.num > 0;
}

absl::StatusOr<FfmpegPointer<AVPacket>> Demuxer::Read() {
  const FfmpegErrors::Scope scope(errors_);
  while (true) {
    FfmpegPointer<AVPacket> packet(Av().av_packet_alloc());
    if (packet == nullptr) return OutOfMemory();
    const int result = Av().av_read_frame(container_.get(), packet.get());
    // A parser would pass off what it has of a packet as a whole one.
    if (origin_.stop.stop_requested()) return Failure(result);
    if (result == AVERROR(EAGAIN)) continue;
    if (result < 0) {
      if (result != AVERROR_EOF) errors_.Add(FfmpegErrorText(result));
      return nullptr;
    }
    if (packet->stream_index != stream_->index || packet->size == 0) continue;
    if ((packet->flags & AV_PKT_FLAG_CORRUPT) != 0) errors_.Add("a packet is corrupt or cut short");
    return packet;
  }
}

bool Demuxer::SeekBefore(int64_t time) {
  return Av().av_seek_frame(container_.get(), stream_->index, time, AVSEEK_FLAG_BACKWARD) >= 0;
}

absl::Status Demuxer::Failure(int error) const {
  if (origin_.stop.stop_requested()) return absl::CancelledError("its reading was stopped");
  const std::string logged = errors_.first();
  return Invalid("FFmpeg failed: ", logged.empty() ? FfmpegErrorText(error) : logged);
}

int Demuxer::ReadBytes(uint8_t* out, int count) {
  const int file = origin_.file->get();
  ssize_t got = 0;
  if (skips_bytes_) {
    got = std::clamp<int64_t>(FileBytes() - place_, 0, count);
  } else if (origin_.is_regular) {
    got = TEMP_FAILURE_RETRY(pread(file, out, count, place_));
  } else if (!origin_.head.empty()) {
    got = static_cast<ssize_t>(origin_.head.copy(reinterpret_cast<char*>(out), count));
    origin_.head.erase(0, got);
  } else {
    for (pollfd ready = {file, POLLIN}; poll(&ready, 1, 100) <= 0;) {
      if (origin_.stop.stop_requested()) return AVERROR_EXIT;
    }
    got = TEMP_FAILURE_RETRY(read(file, out, count));
  }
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
