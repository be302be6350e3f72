// The packets of one video stream of a container.
#pragma once

#include <cstdint>
#include <memory>
#include <utility>

#include "absl/status/statusor.h"
#include "media/container/held_packets.h"
#include "media/container/origin.h"
#include "media/decode/ffmpeg.h"
#include "media/description.h"

namespace vmafd {

// Not thread-safe.
class Demuxer {
 public:
  // With `labels_only`, packets have their sizes, times and flags, and their bytes may be anything.
  // That spares an MP4 file's reading.
  static absl::StatusOr<std::unique_ptr<Demuxer>> Open(Origin origin, bool labels_only = false);

  // Reads and decodes ahead, to learn what the header leaves out, and to choose among streams.
  absl::Status Study();
  // Whether the header is an MP4's or a QuickTime file's that lists the frames, and their rate.
  bool lists_frames() const;
  // Null if there is none, or none yet.
  AVStream* stream() const { return stream_; }
  const StreamChoice& choice() const { return choice_; }
  AVFormatContext& container() const { return *container_; }

  // Null at the end. A container that is cut short, or cannot be read further, ends with the last
  // packet up to which no frame is missing.
  absl::StatusOr<FfmpegPointer<AVPacket>> Read();
  // Once Read() has given null: DataLoss if that was no true end.
  const absl::Status& end() const { return end_; }
  // The end of a container that says that there is more.
  static absl::Status CutShort() { return absl::DataLossError("it is cut short"); }
  // Goes to a packet at or before that time, in the stream's unit, if the container can.
  bool SeekBefore(int64_t time);

  FfmpegErrors& errors() { return errors_; }
  ContainerFaults faults() const { return {errors_.first(), errors_.missing_parts()}; }

 private:
  explicit Demuxer(Origin origin) : origin_(std::move(origin)), place_(origin_.start) {}

  absl::Status OpenContainer();
  void Select(StreamChoice choice);
  // Tells packets that were lost from the joint of two transport streams, which FFmpeg flags alike.
  void JudgeCorruption(const AVPacket& packet);
  // Reads one packet into `held_`, or meets the end.
  absl::Status ReadMore();
  // `result` is FFmpeg's, of the read that met the end.
  absl::Status JudgeEnd(int result) const;
  // QuickTime files count too.
  bool is_mp4() const;
  bool is_transport_stream() const;
  bool IndexReachesBeyond(int64_t bytes) const;
  absl::Status Failure(int error) const;
  int ReadBytes(uint8_t* out, int count);
  int64_t SeekBytes(int64_t offset, int whence);
  int64_t FileBytes() const;

  Origin origin_;
  int64_t place_;
  bool skips_bytes_ = false;
  FfmpegErrors errors_;
  FfmpegPointer<AVIOContext> bytes_;
  FfmpegPointer<AVFormatContext> container_;
  AVStream* stream_ = nullptr;
  StreamChoice choice_;
  HeldPackets held_;
  int64_t packets_read_ = 0;
  // Whether the last byte has been read, and whether the last packet has.
  bool met_last_byte_ = false;
  bool met_last_packet_ = false;
  absl::Status end_;
  // Of the latest packet.
  int64_t packet_place_ = 0;
  int64_t decoding_time_ = AV_NOPTS_VALUE;
  bool packet_is_corrupt_ = false;
  // Above 0 after a corrupt packet: how many of the next packets may yet explain it.
  int packets_in_doubt_ = 0;
};

}  // namespace vmafd
