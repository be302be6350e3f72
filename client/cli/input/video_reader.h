// Reads Y4M, raw and compressed video from files and pipes, straight into the caller's memory.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <stop_token>
#include <string>

#include "absl/status/statusor.h"
#include "base/format.h"
#include "base/unique_fd.h"
#include "client/cli/input/decoder.h"
#include "client/cli/input/file_mapper.h"

namespace vmafd {

// Errors name the input, and a cut frame is DataLoss. Once `stop` is requested, a read that waits
// for a pipe gives up.
class VideoReader {
 public:
  // A frame whose header has been read.
  struct Frame {
    int64_t index;
    int64_t offset;
    // Seconds from the first frame.
    std::optional<double> time;
  };

  // Reads nothing yet, so that one process can feed several FIFOs. "-" is standard input.
  static absl::StatusOr<VideoReader> Open(const std::string& path, std::stop_token stop,
                                          bool allow_network = false);

  // Knows Y4M and the common containers by their signatures. Anything else is raw video of the
  // format `raw` if that is given, and else FFmpeg's to decode.
  absl::Status ReadHeader(const std::optional<Format>& raw);

  const std::string& name() const { return name_; }
  const Format& format() const { return format_; }
  const VideoTags& tags() const { return tags_; }
  // 0 unless it is a regular file with a name, which can be opened again.
  int64_t file_bytes() const { return file_bytes_; }
  // The first error that the decoder went on after, or empty.
  std::string complaint() const { return decoder_ != nullptr ? decoder_->complaint() : ""; }
  // If so, Read may be called for any frames from any threads. Else it follows each Next.
  bool seekable() const { return size_.has_value(); }

  // Nothing at the end of the input.
  absl::StatusOr<std::optional<Frame>> Next();
  // Reads the first bytes of a frame, and passes over the rest.
  absl::Status Read(const Frame& frame, std::span<uint8_t> out);
  // Those bytes where they lie in a file. Null if they have to be read, or that is faster.
  std::shared_ptr<const uint8_t> Map(const Frame& frame, size_t bytes);
  // Fails if whatever was worked out from mapped frames so far may be wrong.
  absl::Status CheckMapped() const;

 private:
  // Each takes the first bytes, which are read already.
  absl::Status StartY4m(std::string line);
  absl::Status StartRaw(const std::string& head, const Format& format);
  absl::Status StartDecoder(const std::string& head);
  // Both return fewer bytes than asked for only at the end of the input.
  absl::StatusOr<size_t> ReadAt(int64_t offset, std::span<uint8_t> out) const;
  absl::StatusOr<size_t> ReadNext(std::span<uint8_t> out);
  absl::StatusOr<std::string> ReadText(size_t count);
  // Reads on until `line` ends with a newline, or the input does.
  absl::Status CompleteLine(std::string& line);
  absl::Status Cut(int64_t frame) const;

  std::string path_;
  std::string name_;
  bool allow_network_ = false;
  int64_t file_bytes_ = 0;
  std::unique_ptr<Decoder> decoder_;
  // The input, or the decoder's frames. Not valid for a URL until those are there.
  UniqueFd file_;
  // Null unless it is seekable.
  std::unique_ptr<FileMapper> mapper_;
  std::stop_token stop_;
  std::optional<int64_t> size_;
  int64_t offset_ = 0;
  // What was read of a pipe to see whether more follows.
  std::string unread_;
  Format format_;
  VideoTags tags_;
  // With any alpha plane.
  int64_t stored_frame_bytes_ = 0;
  int64_t next_index_ = 0;
};

}  // namespace vmafd
