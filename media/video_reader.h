// Reads Y4M, raw and compressed video from files and pipes, straight into the caller's memory.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <stop_token>
#include <string>

#include "absl/status/statusor.h"
#include "base/format.h"
#include "base/unique_fd.h"
#include "media/container/compressed_reader.h"
#include "media/description.h"
#include "media/file_mapper.h"
#include "media/pipe.h"

namespace vmafd {

// Open the input, read its header, and then call Next() and Read() or Map() for each frame:
//
//   VMAFD_ASSIGN_OR_RETURN(VideoReader reader, VideoReader::Open(path, stop));
//   VMAFD_RETURN_IF_ERROR(reader.ReadHeader(std::nullopt));
//   VMAFD_ASSIGN_OR_RETURN(std::optional<VideoReader::Frame> frame, reader.Next());
//   if (frame) VMAFD_RETURN_IF_ERROR(reader.Read(*frame, buffer));
//
// Every error names the input. An input that is cut short, or goes bad after its first frame, gives
// DataLoss. Once `stop` is requested,
// a read that waits for a pipe gives Cancelled. Not thread-safe, except as seekable() says.
class VideoReader {
 public:
  // A frame that Next() has found, and whose samples have yet to be read.
  struct Frame {
    int64_t index;
    // Where its samples start in the file.
    int64_t offset;
    // Seconds from the first frame.
    std::optional<double> time;
    // See PictureNote.
    bool damaged = false;
    // Read() gives the frame in its own format.
    ChangedTraits changed;
  };

  // Waits for no writer and reads nothing yet, so that a producer may open and fill FIFOs in any
  // order. "-" is standard input. A path that names no file may be the pattern of an ImageSequence.
  // A pipe joins `pipes`, if that is not null.
  static absl::StatusOr<VideoReader> Open(const std::string& path, std::stop_token stop,
                                          bool allow_network = false,
                                          std::shared_ptr<PipeGroup> pipes = nullptr);

  // Knows Y4M and coded video by their first bytes. Anything else is raw video of the format `raw`
  // if that is given, and else FFmpeg's to decode. Only a compressed input obeys `options`.
  absl::Status ReadHeader(const std::optional<Format>& raw, const ReadOptions& options = {});

  const std::string& name() const { return name_; }
  const VideoDescription& description() const { return description_; }
  // Of the first frame.
  const Format& format() const { return description_.first.format; }
  const Format& FormatOf(const Frame& frame) const {
    return frame.changed != nullptr ? frame.changed->format : format();
  }
  // The size of a regular file with a name, which could be opened again. Else 0.
  int64_t file_bytes() const { return file_bytes_; }
  // Whether it is a regular file, and has grown since it was opened. Any thread may call this.
  bool has_grown() const;
  // Null unless the input is compressed. Its packets may be taken in place of its frames.
  CompressedReader* compressed() const { return compressed_.get(); }
  // The frames of an uncompressed file in which they lie evenly spaced.
  std::optional<int64_t> evenly_spaced_frames() const { return evenly_spaced_frames_; }
  // Whether the frames lie uncompressed in a regular file. Read() and Map() may then be called in
  // any order and from any threads. Otherwise exactly one Read() must follow each Next().
  bool seekable() const { return size_.has_value(); }

  // Whether the input is a file that Reopen() can read again.
  bool can_reopen() const {
    return compressed_ != nullptr ? compressed_->can_reopen() : seekable();
  }
  // Another reader of the same file, at its first frame. Any thread may call this.
  absl::StatusOr<VideoReader> Reopen(std::stop_token stop) const;
  // Goes to a frame, before any is read, if they are evenly spaced and there is such a one.
  void JumpTo(int64_t frame);

  // Finds the next frame. Gives nothing at the end of the input.
  absl::StatusOr<std::optional<Frame>> Next();
  // Fills `out` with the first bytes of the frame, and skips the rest.
  absl::Status Read(const Frame& frame, std::span<uint8_t> out);
  // Maps the first `bytes` of the frame, which saves the copy. Null if the input cannot be mapped,
  // or if Read() would be faster.
  std::shared_ptr<const uint8_t> Map(const Frame& frame, size_t bytes);
  // Fails if the file has lost mapped bytes, so that scores of its frames may be wrong. Any thread
  // may call this.
  absl::Status CheckMapped() const;

 private:
  // Each takes the input's first bytes, which ReadHeader() has consumed.
  absl::Status StartY4m(std::string line);
  absl::Status StartRaw(const std::string& head, const Format& format);
  absl::Status StartDecoder(const std::string& head, const ReadOptions& options);
  // May read more of `head`.
  absl::StatusOr<bool> IsCoded(std::string& head, const Format& raw);
  absl::StatusOr<size_t> ReadSome(int64_t offset, std::span<uint8_t> out) const;
  // Both return fewer bytes than asked for only at the end of the input.
  absl::StatusOr<size_t> ReadAt(int64_t offset, std::span<uint8_t> out) const;
  absl::StatusOr<size_t> ReadNext(std::span<uint8_t> out);
  absl::StatusOr<std::string> ReadText(size_t count);
  // Reads on until `line` ends with a newline, or the input does.
  absl::Status CompleteLine(std::string& line);
  absl::Status CutShort(int64_t frame) const;
  absl::StatusOr<std::optional<Frame>> NextDecoded();
  // From one frame to the next, if their markers have no parameters.
  int64_t frame_spacing() const;

  std::string path_;
  std::string name_;
  bool allow_network_ = false;
  int64_t file_bytes_ = 0;
  std::unique_ptr<CompressedReader> compressed_;
  // A regular file, with its size when it was opened; or a pipe; or a sequence; or none, for a URL.
  std::shared_ptr<const UniqueFd> file_;
  int64_t bytes_when_opened_ = 0;
  std::shared_ptr<Pipe> pipe_;
  std::optional<ImageSequence> sequence_;
  // Null unless the input is seekable.
  std::unique_ptr<FileMapper> mapper_;
  std::stop_token stop_;
  std::optional<int64_t> size_;
  int64_t first_frame_offset_ = 0;
  int64_t offset_ = 0;
  std::optional<int64_t> evenly_spaced_frames_;
  VideoDescription description_;
  // A frame's bytes in the input, with any alpha plane.
  int64_t stored_frame_bytes_ = 0;
  int64_t next_index_ = 0;
};

}  // namespace vmafd
