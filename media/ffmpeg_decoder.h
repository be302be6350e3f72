// Decodes a compressed input with the program ffmpeg, dropping and repeating no frame.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <thread>
#include <utility>

#include "absl/status/statusor.h"
#include "base/format.h"
#include "base/unique_fd.h"
#include "media/ffmpeg_process.h"
#include "media/video_tags.h"

namespace vmafd {

// The caller reads the frames from frames_fd(), as raw video. Their format, tags and times come
// from FFmpeg's log, which describes each frame before the frame's first byte is written.
// Not thread-safe.
class FfmpegDecoder {
 public:
  // What to decode: either `url` or `pipe`.
  struct Source {
    std::string url;
    // With `url`, a descriptor that becomes FFmpeg's standard input, or -1.
    int input = -1;
    UniqueFd pipe;
    // The bytes that the caller has read from `pipe` already.
    std::string head;
    // Otherwise FFmpeg opens only files and pipes, whatever a playlist names.
    bool allow_network = false;
  };

  static absl::StatusOr<std::unique_ptr<FfmpegDecoder>> Start(Source source);

  int frames_fd() const { return process_->out.get(); }
  // While waiting for frames, call ReadLog() whenever this descriptor is readable, or FFmpeg
  // stalls. It is -1 once the log has ended.
  int log_fd() const { return process_->err.get(); }
  // Parses what FFmpeg has logged so far. Never blocks.
  void ReadLog();

  // Both are known once the first byte of the first frame has come, and the log has been read.
  absl::StatusOr<Format> format() const;
  const VideoTags& tags() const { return tags_; }
  // Call this once for each frame, after its first byte has come. Returns its time in seconds from
  // the first frame, if it has one. Fails if the size or pixel format has changed.
  absl::StatusOr<std::optional<double>> TakeFrameTime(int64_t frame);
  // Call this after the last frame. Waits for FFmpeg to exit, and fails if FFmpeg did.
  absl::Status Finish();
  // The first error that FFmpeg logged, even if it went on decoding. Empty if there was none.
  const std::string& first_error() const { return first_error_; }

 private:
  void ReadLine(std::string_view line);
  void ReadFrameLine(std::string_view line);

  std::unique_ptr<FfmpegProcess> process_;
  std::jthread input_copier_;
  std::string partial_line_;
  VideoTags tags_;
  std::optional<double> duration_;
  // In FFmpeg's words: the first frame's size, and its pixel format as decoded and as written.
  std::string size_;
  std::string source_format_;
  std::string output_format_;
  // FFmpeg counts from 0 again when it sets up its filters anew. This is the frame where it did.
  int64_t count_base_ = 0;
  int64_t last_frame_ = -1;
  std::optional<int64_t> first_microseconds_;
  // The times of frames that have been logged and not yet taken.
  std::map<int64_t, double> times_;
  // The first frame with another size or pixel format, and what it has.
  std::optional<std::pair<int64_t, std::string>> format_change_;
  std::string first_error_;
};

}  // namespace vmafd
