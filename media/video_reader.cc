#include "media/video_reader.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>

#include "absl/strings/match.h"
#include "base/status.h"
#include "media/signatures.h"
#include "media/y4m_header.h"

namespace vmafd {
namespace {

constexpr std::string_view kSignature = "YUV4MPEG2";
constexpr std::string_view kFrameMarker = "FRAME";
constexpr size_t kLongestLine = 8192;
// Fewer bytes are copied sooner than they are mapped.
constexpr size_t kFewestMappedBytes = size_t{128} << 10;

}  // namespace

absl::StatusOr<VideoReader> VideoReader::Open(const std::string& path, std::stop_token stop,
                                              bool allow_network,
                                              std::shared_ptr<PipeGroup> pipes) {
  VideoReader reader;
  reader.path_ = path;
  reader.allow_network_ = allow_network;
  reader.name_ = path == "-" ? "standard input" : path;
  reader.stop_ = std::move(stop);
  UniqueFd opened(path == "-" ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0)
                              : open(path.c_str(), O_RDONLY | O_NONBLOCK | O_CLOEXEC));
  struct stat file;
  if (!opened.valid() || fstat(opened.get(), &file) != 0) {
    absl::Status failure = absl::ErrnoToStatus(errno, "cannot open " + reader.name_);
    if (!absl::IsNotFound(failure)) return failure;
    if (!absl::StrContains(path, "://")) {
      VMAFD_ASSIGN_OR_RETURN(reader.sequence_, FindImageSequence(path));
      if (!reader.sequence_) return failure;
      return reader;
    }
    if (!allow_network)
      return Invalid(path, " is not a local file; give --allow_network to let FFmpeg fetch it");
    return reader;
  }
  if (S_ISDIR(file.st_mode)) return Invalid(path, " is a folder");
  if (S_ISREG(file.st_mode)) {
    reader.size_ = reader.bytes_when_opened_ = file.st_size;
    reader.file_bytes_ = path == "-" ? 0 : file.st_size;
    reader.offset_ = lseek(opened.get(), 0, SEEK_CUR);
    reader.file_ = std::make_shared<UniqueFd>(std::move(opened));
    return reader;
  }
  // Fewer switches between the two processes, where it is allowed.
  if (S_ISFIFO(file.st_mode)) fcntl(opened.get(), F_SETPIPE_SZ, 1 << 20);
  if (pipes == nullptr) pipes = std::make_shared<PipeGroup>();
  reader.pipe_ = pipes->Add(std::move(opened), reader.name_);
  return reader;
}

bool VideoReader::has_grown() const {
  struct stat file;
  return file_ != nullptr && fstat(file_->get(), &file) == 0 && file.st_size > bytes_when_opened_;
}

absl::Status VideoReader::ReadHeader(const std::optional<Format>& raw, const ReadOptions& options) {
  const bool piped = pipe_ != nullptr;
  std::string head;
  if (piped || file_ != nullptr) {
    VMAFD_ASSIGN_OR_RETURN(head, ReadText(kSignature.size()));
    if (head.empty()) return absl::DataLossError(name_ + " is empty: it has no frames");
  }
  bool is_raw = false;
  if (raw && !head.empty() && head != kSignature) {
    VMAFD_ASSIGN_OR_RETURN(const bool is_coded, IsCoded(head, *raw));
    is_raw = !is_coded;
  }
  if (head == kSignature) {
    VMAFD_RETURN_IF_ERROR(StartY4m(head));
  } else if (is_raw) {
    VMAFD_RETURN_IF_ERROR(StartRaw(head, *raw));
  } else if (const absl::Status status = StartDecoder(head, options); !status.ok()) {
    if (piped) VMAFD_RETURN_IF_ERROR(Within(name_, pipe_->failure()));
    // FFmpeg has read the container, and the fault lies in what is asked of it.
    if (absl::IsOutOfRange(status) || sequence_) return Within(name_, status);
    const char* advice = IsContainer(head) || raw ? "" : ". For raw video give -w, -h, -p and -b";
    if (piped && IsContainer(head))
      advice = ". An MP4 whose index comes last cannot be read from a pipe";
    return {status.code(), absl::StrCat(name_, " is not Y4M, and ", status.message(), advice)};
  }
  if (compressed_ == nullptr && options.stream > 0) return Invalid(name_, " has only one stream");
  if (seekable()) {
    mapper_ = std::make_unique<FileMapper>(file_->get(), *size_);
    first_frame_offset_ = offset_;
    description_.frames = (*size_ - offset_) / frame_spacing();
    if ((*size_ - offset_) % frame_spacing() == 0) evenly_spaced_frames_ = description_.frames;
  }
  if (!raw || *raw == format()) return absl::OkStatus();
  return Invalid(name_, " says that it is ", ToString(format()), ", but the flags say ",
                 ToString(*raw));
}

absl::StatusOr<bool> VideoReader::IsCoded(std::string& head, const Format& raw) {
  if (IsContainer(head)) return true;
  if (!MayBeCoded(head)) return false;
  // A live source may send no second frame until the first is taken.
  const size_t bytes =
      seekable() ? kBytesThatSettleDoubt : std::min(kBytesThatSettleDoubt, raw.frame_bytes());
  VMAFD_ASSIGN_OR_RETURN(const std::string more, ReadText(bytes - std::min(bytes, head.size())));
  head += more;
  return FfmpegRecognises(head);
}

absl::Status VideoReader::StartY4m(std::string line) {
  VMAFD_RETURN_IF_ERROR(CompleteLine(line));
  const absl::StatusOr<Y4mHeader> header =
      ParseY4mHeader(std::string_view(line).substr(kSignature.size()));
  VMAFD_RETURN_IF_ERROR(Within(name_, header.status()));
  description_ = header->description;
  stored_frame_bytes_ =
      static_cast<int64_t>(format().frame_bytes()) + (header->alpha ? format().size.area() : 0);
  return absl::OkStatus();
}

absl::Status VideoReader::StartRaw(const std::string& head, const Format& format) {
  description_.first = {format,
                        format.chroma == Chroma::kMono ? ColourModel::kGrey : ColourModel::kYuv};
  stored_frame_bytes_ = static_cast<int64_t>(format.frame_bytes());
  offset_ -= std::ssize(head);
  if (!seekable()) pipe_->Unread(head);
  if (!seekable() || (*size_ - offset_) % stored_frame_bytes_ == 0) return absl::OkStatus();
  return Invalid(name_, " has ", *size_ - offset_, " bytes, which is no whole number of frames of ",
                 ToString(format), " (", stored_frame_bytes_, " bytes each)");
}

absl::Status VideoReader::StartDecoder(const std::string& head, const ReadOptions& options) {
  Origin origin = {.url = path_,
                   .file = file_,
                   .start = file_ != nullptr ? offset_ - std::ssize(head) : 0,
                   .pipe = pipe_,
                   .sequence = sequence_,
                   .allow_network = allow_network_,
                   .stop = stop_};
  if (sequence_) origin.url = "file:" + sequence_->pattern;
  if (!head.empty()) origin.SetUrlOfFile(path_ == "-" ? "/dev/stdin" : path_);
  if (pipe_ != nullptr) pipe_->Unread(head);
  size_.reset();
  VMAFD_ASSIGN_OR_RETURN(compressed_, CompressedReader::Open(std::move(origin), options));
  description_ = compressed_->description();
  if (sequence_) description_.frames = sequence_->count;
  if (options.stream && description_.choice.streams.size() > 1)
    absl::StrAppend(&name_, " (stream ", *options.stream, ")");
  return absl::OkStatus();
}

absl::StatusOr<VideoReader> VideoReader::Reopen(std::stop_token stop) const {
  VideoReader reader;
  reader.name_ = name_;
  reader.file_bytes_ = file_bytes_;
  reader.description_ = description_;
  reader.stop_ = std::move(stop);
  if (compressed_ != nullptr) {
    reader.compressed_ = compressed_->Reopen(reader.stop_);
    return reader;
  }
  reader.file_ = file_;
  reader.size_ = size_;
  reader.mapper_ = std::make_unique<FileMapper>(file_->get(), *size_);
  reader.first_frame_offset_ = reader.offset_ = first_frame_offset_;
  reader.evenly_spaced_frames_ = evenly_spaced_frames_;
  reader.stored_frame_bytes_ = stored_frame_bytes_;
  return reader;
}

int64_t VideoReader::frame_spacing() const {
  return stored_frame_bytes_ +
         (description_.kind == VideoDescription::kY4m ? std::ssize(kFrameMarker) + 1 : 0);
}

void VideoReader::JumpTo(int64_t frame) {
  if (frame >= evenly_spaced_frames_.value_or(0)) return;
  next_index_ = frame;
  offset_ = first_frame_offset_ + frame * frame_spacing();
}

absl::StatusOr<std::optional<VideoReader::Frame>> VideoReader::NextDecoded() {
  const absl::StatusOr<std::optional<CompressedReader::Picture>> next = compressed_->NextPicture();
  if (absl::IsInvalidArgument(next.status()) && next_index_ > 0)
    return Within(name_, absl::DataLossError(next.status().message()));
  VMAFD_RETURN_IF_ERROR(Within(name_, next.status()));
  if (!*next) return std::nullopt;
  ++next_index_;
  const auto& [index, time, damaged, changed] = **next;
  return Frame{index, 0, compressed_->SecondsOf(index, time), damaged, changed};
}

absl::StatusOr<std::optional<VideoReader::Frame>> VideoReader::Next() {
  if (compressed_ != nullptr) return NextDecoded();
  // What a file has gained since it was opened is left out, so that all its readers agree.
  if (seekable() && offset_ >= *size_) return std::nullopt;
  if (description_.kind == VideoDescription::kY4m) {
    VMAFD_ASSIGN_OR_RETURN(std::string line, ReadText(kFrameMarker.size() + 1));
    if (line.empty() && seekable()) return CutShort(next_index_);
    if (line.empty()) return std::nullopt;
    if (!kFrameMarker.starts_with(line.substr(0, kFrameMarker.size()))) {
      const std::string text =
          absl::StrCat(name_, ": frame ", next_index_, " does not start with FRAME");
      // Once a frame has ended where the header said, the header is right.
      return next_index_ > 1 ? absl::DataLossError(text)
                             : Invalid(text, "; the header's size or format may be wrong");
    }
    VMAFD_RETURN_IF_ERROR(CompleteLine(line));
    if (!line.ends_with('\n')) return CutShort(next_index_);
  } else if (!seekable()) {
    VMAFD_ASSIGN_OR_RETURN(std::string first, ReadText(1));
    if (first.empty()) return std::nullopt;
    pipe_->Unread(std::move(first));
  }
  Frame frame = {next_index_, offset_};
  if (description_.frame_rate) frame.time = next_index_ / *description_.frame_rate;
  if (seekable()) {
    offset_ += stored_frame_bytes_;
    if (offset_ > *size_) return CutShort(frame.index);
  }
  ++next_index_;
  return frame;
}

absl::Status VideoReader::Read(const Frame& frame, std::span<uint8_t> out) {
  if (compressed_ != nullptr) return Within(name_, compressed_->ReadPicture(out));
  VMAFD_ASSIGN_OR_RETURN(const size_t got, seekable() ? ReadAt(frame.offset, out) : ReadNext(out));
  if (got < out.size()) return CutShort(frame.index);
  std::array<uint8_t, 65536> dropped;
  for (size_t left = seekable() ? 0 : stored_frame_bytes_ - out.size(); left > 0;) {
    VMAFD_ASSIGN_OR_RETURN(const size_t passed,
                           ReadNext({dropped.data(), std::min(left, dropped.size())}));
    if (passed == 0) return CutShort(frame.index);
    left -= passed;
  }
  return absl::OkStatus();
}

std::shared_ptr<const uint8_t> VideoReader::Map(const Frame& frame, size_t bytes) {
  if (mapper_ == nullptr || bytes < kFewestMappedBytes ||
      frame.offset % format().sample_bytes() != 0)
    return nullptr;
  return mapper_->MapFrame(frame.offset, bytes);
}

absl::Status VideoReader::CheckMapped() const {
  if (mapper_ == nullptr || mapper_->intact()) return absl::OkStatus();
  return absl::DataLossError(name_ + " was cut short, or became unreadable, while it was scored");
}

absl::StatusOr<size_t> VideoReader::ReadAt(int64_t offset, std::span<uint8_t> out) const {
  size_t done = 0;
  while (done < out.size()) {
    const absl::StatusOr<size_t> got =
        ReadSome(offset + static_cast<int64_t>(done), out.subspan(done));
    VMAFD_RETURN_IF_ERROR(Within(name_, got.status()));
    if (*got == 0) break;
    done += *got;
  }
  return done;
}

absl::StatusOr<size_t> VideoReader::ReadSome(int64_t offset, std::span<uint8_t> out) const {
  if (pipe_ != nullptr) return pipe_->ReadSome(out, stop_);
  const ssize_t got = TEMP_FAILURE_RETRY(pread(file_->get(), out.data(), out.size(), offset));
  if (got >= 0) return got;
  return absl::DataLossError(absl::ErrnoToStatus(errno, "it cannot be read").message());
}

absl::StatusOr<size_t> VideoReader::ReadNext(std::span<uint8_t> out) {
  VMAFD_ASSIGN_OR_RETURN(const size_t got, ReadAt(offset_, out));
  offset_ += static_cast<int64_t>(got);
  return got;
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

absl::Status VideoReader::CutShort(int64_t frame) const {
  return absl::DataLossError(absl::StrCat(name_, " is cut short in frame ", frame));
}

}  // namespace vmafd
