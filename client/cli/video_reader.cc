#include "client/cli/video_reader.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/stat.h>

#include <algorithm>
#include <array>
#include <cerrno>

#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "base/status.h"
#include "base/text.h"

namespace vmafd {
namespace {

constexpr std::string_view kSignature = "YUV4MPEG2";
constexpr std::string_view kFrameMarker = "FRAME";
constexpr size_t kLongestLine = 8192;

struct Y4mHeader {
  Format format;
  bool alpha = false;
};

absl::Status ReadColour(std::string_view tag, Y4mHeader& header) {
  static constexpr std::pair<std::string_view, Chroma> kNames[] = {
      {"420", Chroma::k420}, {"422", Chroma::k422}, {"444", Chroma::k444}, {"mono", Chroma::kMono}};
  for (const auto& [name, chroma] : kNames) {
    std::string_view rest = tag;
    if (!absl::ConsumePrefix(&rest, name)) continue;
    header.format.chroma = chroma;
    header.alpha = tag == "444alpha";
    // Samples are scored where they lie, so the siting of chroma does not matter.
    const bool sited =
        chroma == Chroma::k420 && (rest == "jpeg" || rest == "mpeg2" || rest == "paldv");
    if (rest.empty() || sited || header.alpha) return absl::OkStatus();
    if ((chroma == Chroma::kMono || absl::ConsumePrefix(&rest, "p")) &&
        absl::SimpleAtoi(rest, &header.format.depth)) {
      return absl::OkStatus();
    }
  }
  return Invalid("the Y4M colour format ", Quoted(tag),
                 " is not supported: use 420, 422, 444 or mono");
}

absl::StatusOr<Y4mHeader> ParseY4mHeader(std::string_view tags) {
  Y4mHeader header;
  std::optional<int> sides[2];
  std::string colour;
  std::string fallback = "420";
  for (std::string_view tag : absl::StrSplit(tags, absl::ByAnyChar(" \r\n"), absl::SkipEmpty())) {
    if (tag[0] == 'W' || tag[0] == 'H') {
      if (!absl::SimpleAtoi(tag.substr(1), &sides[tag[0] == 'H'].emplace())) {
        return Invalid("the Y4M tag ", Quoted(tag), " is not a size");
      }
    } else if (tag[0] == 'C') {
      colour = tag.substr(1);
    } else if (absl::ConsumePrefix(&tag, "XYSCSS=")) {
      fallback = absl::AsciiStrToLower(tag);
    }
  }
  if (!sides[0] || !sides[1]) return Invalid("the Y4M header lacks its width or height");
  header.format.size = {*sides[0], *sides[1]};
  VMAFD_RETURN_IF_ERROR(ReadColour(colour.empty() ? fallback : colour, header));
  VMAFD_RETURN_IF_ERROR(Validate(header.format));
  return header;
}

}  // namespace

absl::StatusOr<VideoReader> VideoReader::Open(const std::string& path, std::stop_token stop) {
  VideoReader reader;
  reader.name_ = path == "-" ? "standard input" : path;
  reader.stop_ = std::move(stop);
  reader.file_ =
      UniqueFd(path == "-" ? dup(STDIN_FILENO) : open(path.c_str(), O_RDONLY | O_CLOEXEC));
  struct stat file;
  if (!reader.file_.valid() || fstat(reader.file_.get(), &file) != 0) {
    return absl::ErrnoToStatus(errno, "cannot open " + reader.name_);
  }
  if (S_ISREG(file.st_mode)) {
    reader.size_ = file.st_size;
    reader.offset_ = lseek(reader.file_.get(), 0, SEEK_CUR);
  } else if (S_ISFIFO(file.st_mode)) {
    // Fewer switches between the two processes, where it is allowed.
    fcntl(reader.file_.get(), F_SETPIPE_SZ, 1 << 20);
  }
  return reader;
}

absl::Status VideoReader::ReadHeader(const std::optional<Format>& raw) {
  VMAFD_ASSIGN_OR_RETURN(std::string line, ReadText(kSignature.size()));
  if (line.empty()) return absl::DataLossError(name_ + " is empty: it has no frames");
  y4m_ = line == kSignature;
  if (y4m_) {
    VMAFD_RETURN_IF_ERROR(CompleteLine(line));
    const absl::StatusOr<Y4mHeader> header =
        ParseY4mHeader(std::string_view(line).substr(kSignature.size()));
    VMAFD_RETURN_IF_ERROR(Within(name_, header.status()));
    format_ = header->format;
    stored_frame_bytes_ =
        static_cast<int64_t>(format_.frame_bytes()) + (header->alpha ? format_.size.area() : 0);
    if (!raw || *raw == format_) return absl::OkStatus();
    return Invalid(name_, " is Y4M of ", ToString(format_), ", but the flags say ", ToString(*raw));
  }
  if (!raw)
    return Invalid(
        name_,
        " is not Y4M. For raw video give -w, -h, -p and -b; decode anything else to Y4M first");
  format_ = *raw;
  stored_frame_bytes_ = static_cast<int64_t>(format_.frame_bytes());
  offset_ -= std::ssize(line);
  if (!seekable()) unread_ = line;
  if (seekable() && (*size_ - offset_) % stored_frame_bytes_ != 0) {
    return Invalid(name_, " has ", *size_ - offset_,
                   " bytes, which is no whole number of frames of ", ToString(format_), " (",
                   stored_frame_bytes_, " bytes each)");
  }
  return absl::OkStatus();
}

absl::StatusOr<std::optional<VideoReader::Frame>> VideoReader::Next() {
  if (y4m_) {
    VMAFD_ASSIGN_OR_RETURN(std::string line, ReadText(kFrameMarker.size() + 1));
    if (line.empty()) return std::nullopt;
    if (!kFrameMarker.starts_with(line.substr(0, kFrameMarker.size()))) {
      return Invalid(name_, ": frame ", next_index_,
                     " does not start with FRAME; the header's size or format may be wrong");
    }
    VMAFD_RETURN_IF_ERROR(CompleteLine(line));
    if (!line.ends_with('\n')) return Cut(next_index_);
  } else if (seekable()) {
    if (offset_ == *size_) return std::nullopt;
  } else if (unread_.empty()) {
    VMAFD_ASSIGN_OR_RETURN(unread_, ReadText(1));
    if (unread_.empty()) return std::nullopt;
  }
  const Frame frame = {next_index_, offset_};
  if (seekable()) {
    offset_ += stored_frame_bytes_;
    if (offset_ > *size_) return Cut(frame.index);
  }
  ++next_index_;
  return frame;
}

absl::Status VideoReader::Read(const Frame& frame, std::span<uint8_t> out) {
  VMAFD_ASSIGN_OR_RETURN(const size_t got, seekable() ? ReadAt(frame.offset, out) : ReadNext(out));
  if (got < out.size()) return Cut(frame.index);
  std::array<uint8_t, 65536> dropped;
  for (size_t left = seekable() ? 0 : stored_frame_bytes_ - out.size(); left > 0;) {
    VMAFD_ASSIGN_OR_RETURN(const size_t passed,
                           ReadNext({dropped.data(), std::min(left, dropped.size())}));
    if (passed == 0) return Cut(frame.index);
    left -= passed;
  }
  return absl::OkStatus();
}

absl::StatusOr<size_t> VideoReader::ReadAt(int64_t offset, std::span<uint8_t> out) const {
  size_t done = 0;
  while (done < out.size()) {
    if (pollfd ready = {file_.get(), POLLIN}; !seekable() && poll(&ready, 1, 100) <= 0) {
      if (stop_.stop_requested()) return absl::CancelledError("stopped reading " + name_);
      continue;
    }
    const std::span rest = out.subspan(done);
    const ssize_t got = seekable() ? pread(file_.get(), rest.data(), rest.size(),
                                           offset + static_cast<int64_t>(done))
                                   : read(file_.get(), rest.data(), rest.size());
    if (got == 0) break;
    if (got > 0) {
      done += got;
    } else if (errno != EINTR && errno != EAGAIN) {
      return absl::ErrnoToStatus(errno, "cannot read " + name_);
    }
  }
  return done;
}

absl::StatusOr<size_t> VideoReader::ReadNext(std::span<uint8_t> out) {
  const size_t kept = unread_.copy(reinterpret_cast<char*>(out.data()), out.size());
  unread_.erase(0, kept);
  VMAFD_ASSIGN_OR_RETURN(const size_t got, ReadAt(offset_, out.subspan(kept)));
  offset_ += static_cast<int64_t>(got);
  return kept + got;
}

absl::StatusOr<std::string> VideoReader::ReadText(size_t count) {
  std::string text(count, '\0');
  VMAFD_ASSIGN_OR_RETURN(const size_t got,
                         ReadNext({reinterpret_cast<uint8_t*>(text.data()), count}));
  text.resize(got);
  return text;
}

absl::Status VideoReader::CompleteLine(std::string& line) {
  while (!line.ends_with('\n')) {
    if (line.size() == kLongestLine)
      return Invalid(name_, ": a Y4M header is longer than the limit of ", kLongestLine, " bytes");
    VMAFD_ASSIGN_OR_RETURN(const std::string next, ReadText(1));
    if (next.empty()) break;
    line += next;
  }
  return absl::OkStatus();
}

absl::Status VideoReader::Cut(int64_t frame) const {
  return absl::DataLossError(absl::StrCat(name_, " is cut short in frame ", frame));
}

}  // namespace vmafd
