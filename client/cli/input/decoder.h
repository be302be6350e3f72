// Decodes a compressed input with the program ffmpeg, one frame out for each frame in.
#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <thread>

#include "absl/status/statusor.h"
#include "base/format.h"
#include "client/cli/input/child.h"
#include "client/cli/input/video_tags.h"

namespace vmafd {

// Frames come as raw video, and what they are comes from FFmpeg's log. The log tells of a frame
// before its first byte is written. Not thread-safe.
class Decoder {
 public:
  // Exactly one of `url` and `pipe` is given. `head` is what has been read of the pipe. `input`
  // becomes FFmpeg's standard input if there is no pipe.
  struct Source {
    std::string url;
    int input = -1;
    UniqueFd pipe;
    std::string head;
    bool allow_network = false;
  };

  static absl::StatusOr<std::unique_ptr<Decoder>> Start(Source source);

  int frames_fd() const { return child_->out.get(); }
  // The log must be read while frames are awaited, or FFmpeg stalls. -1 once it has ended.
  int log_fd() const { return child_->err.get(); }
  void ReadLog();

  // Once the first frame has begun to come.
  absl::StatusOr<Format> format() const;
  const VideoTags& tags() const { return tags_; }
  // Once this frame has: its time from the first. Fails if its size or format is another.
  absl::StatusOr<std::optional<double>> Take(int64_t frame);
  // After the last frame. Fails if FFmpeg did.
  absl::Status Finish();
  // The first error that FFmpeg went on after, or empty.
  const std::string& complaint() const { return complaint_; }

 private:
  void ReadLine(std::string_view line);
  void ReadFrameLine(std::string_view line);

  std::unique_ptr<Child> child_;
  std::jthread pump_;
  std::string unread_;
  VideoTags tags_;
  std::optional<double> duration_;
  // The first frame's size and pixel format, and the format that it is given in.
  std::string size_;
  std::string source_format_;
  std::string output_format_;
  // FFmpeg counts from 0 again when it sets up its filters anew.
  int64_t count_base_ = 0;
  int64_t last_frame_ = -1;
  std::optional<int64_t> first_microseconds_;
  std::map<int64_t, double> times_;
  std::optional<std::pair<int64_t, std::string>> change_;
  std::string complaint_;
};

struct StreamSize {
  int64_t bytes = 0;
  int64_t packets = 0;
  // If the packets have times.
  std::optional<double> seconds;
};

// Of a file's video stream, by ffprobe.
absl::StatusOr<StreamSize> MeasureVideo(const std::string& path);

}  // namespace vmafd
