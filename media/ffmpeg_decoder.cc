#include "media/ffmpeg_decoder.h"

#include <fcntl.h>
#include <poll.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cmath>
#include <csignal>
#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_split.h"
#include "base/status.h"
#include "base/text.h"
#include "media/ffmpeg_text.h"

namespace vmafd {
namespace {

// The formats that can be scored, under FFmpeg's names.
std::map<std::string, Format> PixelFormats() {
  std::map<std::string, Format> formats;
  for (const int depth : {8, 10, 12, 16}) {
    const std::string suffix = depth == 8 ? "" : absl::StrCat(depth, "le");
    formats["gray" + suffix] = {{}, depth, Chroma::kMono};
    for (const auto& [name, chroma] :
         {std::pair{"420p", Chroma::k420}, {"422p", Chroma::k422}, {"444p", Chroma::k444}}) {
      formats[absl::StrCat("yuv", name, suffix)] = {{}, depth, chroma};
      if (depth == 8) formats[absl::StrCat("yuvj", name)] = {{}, depth, chroma};
    }
  }
  return formats;
}

// The parts of a text such as "30000/1001" or "00:01:02.50". Empty if a part is no number.
std::vector<double> Numbers(std::string_view text, char separator) {
  std::vector<double> numbers;
  for (const std::string_view part : absl::StrSplit(text, separator)) {
    if (!absl::SimpleAtod(part, &numbers.emplace_back())) return {};
  }
  return numbers;
}

bool AwaitReady(int fd, int16_t events, const std::stop_token& stop) {
  for (pollfd ready = {fd, events}; !stop.stop_requested();) {
    if (poll(&ready, 1, 100) > 0) return true;
  }
  return false;
}

// The body of a thread. Writes `bytes` and then the rest of `from`, until either side ends.
void CopyToFfmpeg(const std::stop_token& stop, const UniqueFd& from, std::string bytes,
                  UniqueFd to) {
  // FFmpeg may end before its input does. The write must then fail, and not kill the process.
  sigset_t broken_pipe;
  sigemptyset(&broken_pipe);
  sigaddset(&broken_pipe, SIGPIPE);
  pthread_sigmask(SIG_BLOCK, &broken_pipe, nullptr);
  fcntl(to.get(), F_SETFL, O_NONBLOCK);
  while (true) {
    const bool reading = bytes.empty();
    if (!AwaitReady(reading ? from.get() : to.get(), reading ? POLLIN : POLLOUT, stop)) return;
    if (reading) bytes.resize(65536);
    const ssize_t count = reading ? read(from.get(), bytes.data(), bytes.size())
                                  : write(to.get(), bytes.data(), bytes.size());
    if (count == 0 || (count < 0 && errno != EINTR && errno != EAGAIN)) return;
    const size_t done = std::max<ssize_t>(count, 0);
    bytes = reading ? bytes.substr(0, done) : bytes.substr(done);
  }
}

}  // namespace

absl::StatusOr<std::unique_ptr<FfmpegDecoder>> FfmpegDecoder::Start(Source source) {
  std::string formats;
  for (const auto& [name, format] : PixelFormats())
    absl::StrAppend(&formats, formats.empty() ? "" : "|", name);
  std::vector<std::string> arguments = {"-hide_banner", "-nostats", "-nostdin", "-loglevel",
                                        "repeat+level+info"};
  // A playlist may name other inputs.
  if (!source.allow_network)
    arguments.insert(arguments.end(), {"-protocol_whitelist", "file,pipe"});
  arguments.insert(arguments.end(),
                   {"-i", source.pipe.valid() ? "pipe:0" : source.url, "-map", "0:V:0", "-vf",
                    absl::StrCat("settb=1/1000000,showinfo=checksum=0,format=", formats,
                                 ",showinfo=checksum=0,setpts=N/TB"),
                    "-fps_mode", "passthrough", "-f", "rawvideo", "pipe:1"});
  int ends[2] = {-1, -1};
  if (source.pipe.valid() && pipe2(ends, O_CLOEXEC) != 0)
    return absl::ErrnoToStatus(errno, "making a pipe");
  const UniqueFd read_end(ends[0]);
  UniqueFd write_end(ends[1]);
  auto decoder = std::make_unique<FfmpegDecoder>();
  decoder->tags_.kind = VideoTags::kDecoded;
  VMAFD_ASSIGN_OR_RETURN(
      decoder->process_,
      FfmpegProcess::Start("ffmpeg", arguments, source.pipe.valid() ? ends[0] : source.input));
  if (source.pipe.valid())
    decoder->input_copier_ = std::jthread(CopyToFfmpeg, std::move(source.pipe),
                                          std::move(source.head), std::move(write_end));
  return decoder;
}

void FfmpegDecoder::ReadLog() {
  std::array<char, 16384> block;
  while (process_->err.valid()) {
    const ssize_t got = read(process_->err.get(), block.data(), block.size());
    if (got < 0) break;
    if (got == 0) process_->err = UniqueFd();
    partial_line_.append(block.data(), got);
  }
  const size_t whole = partial_line_.rfind('\n') + 1;
  for (const std::string_view line :
       absl::StrSplit(std::string_view(partial_line_).substr(0, whole), '\n'))
    ReadLine(line);
  partial_line_.erase(0, whole);
}

// Filter 1 of the chain logs each frame as it was decoded, and filter 3 as it is written.
void FfmpegDecoder::ReadLine(std::string_view line) {
  if (line.starts_with("[Parsed_showinfo_1 ")) return ReadFrameLine(line);
  if (line.starts_with("[Parsed_showinfo_3 ")) {
    if (!output_format_.empty()) return;
    output_format_ = WordAfter(line, " fmt:");
    if (output_format_.empty() || output_format_ == source_format_) return;
    tags_.conversion = absl::StrCat(source_format_, " to ", output_format_, ", by FFmpeg");
    // That is how FFmpeg turns RGB into YUV.
    if (!source_format_.starts_with("yuv") && output_format_.starts_with("yuv") &&
        (tags_.matrix == "gbr" || tags_.matrix.empty())) {
      tags_.matrix = "smpte170m";
      tags_.full_range = output_format_.starts_with("yuvj");
    }
  } else if (line.starts_with("[info]   Duration: ")) {
    if (const std::vector<double> clock = Numbers(WordAfter(line, "Duration:"), ':');
        clock.size() == 3)
      duration_ = (clock[0] * 60 + clock[1]) * 60 + clock[2];
  } else if (first_error_.empty() && !line.starts_with("[info]")) {
    for (const std::string_view level : {"[error] ", "[fatal] "}) {
      if (const size_t start = line.find(level); start != std::string_view::npos)
        first_error_ = Quoted(line.substr(start + level.size()));
    }
  }
}

void FfmpegDecoder::ReadFrameLine(std::string_view line) {
  int64_t count = 0;
  if (absl::SimpleAtoi(WordAfter(line, "] n:"), &count)) {
    if (count_base_ + count <= last_frame_) count_base_ = last_frame_ + 1;
    last_frame_ = count_base_ + count;
    if (int64_t time = 0; absl::SimpleAtoi(WordAfter(line, " pts:"), &time)) {
      first_microseconds_ = first_microseconds_.value_or(time);
      times_[last_frame_] =
          (static_cast<double>(time) - static_cast<double>(*first_microseconds_)) / 1e6;
    }
    if (last_frame_ == 0) {
      size_ = WordAfter(line, " s:");
      source_format_ = WordAfter(line, " fmt:");
      tags_.interlaced = WordAfter(line, " i:") != "P";
      tags_.full_range = source_format_.starts_with("yuvj");
    } else if (!format_change_ &&
               (WordAfter(line, " s:") != size_ || WordAfter(line, " fmt:") != source_format_)) {
      format_change_ = {last_frame_,
                        absl::StrCat(WordAfter(line, " s:"), " ", WordAfter(line, " fmt:"))};
    }
  } else if (last_frame_ == 0 && absl::StrContains(line, "color_range:")) {
    const auto known = [&](std::string_view key) {
      return std::string(WordAfter(line, key) == "unknown" ? "" : WordAfter(line, key));
    };
    tags_.full_range |= WordAfter(line, "color_range:") == "pc";
    tags_.matrix = known("color_space:");
    tags_.transfer = known("color_trc:");
  } else if (last_frame_ < 0 && absl::StrContains(line, "config in ")) {
    const std::vector<double> ratio = Numbers(WordAfter(line, "frame_rate:"), '/');
    if (ratio.size() != 2 || !(ratio[0] > 0 && ratio[1] > 0)) return;
    tags_.frame_rate = ratio[0] / ratio[1];
    if (duration_) tags_.frames = std::llround(*duration_ * *tags_.frame_rate);
  }
}

absl::StatusOr<Format> FfmpegDecoder::format() const {
  const std::map<std::string, Format> formats = PixelFormats();
  const auto found = formats.find(output_format_);
  const std::vector<double> sides = Numbers(size_, 'x');
  if (found == formats.end() || sides.size() != 2)
    return absl::InternalError("FFmpeg's log does not tell the format of its frames");
  const Format format = {{static_cast<int>(sides[0]), static_cast<int>(sides[1])},
                         found->second.depth,
                         found->second.chroma};
  VMAFD_RETURN_IF_ERROR(Validate(format));
  return format;
}

absl::StatusOr<std::optional<double>> FfmpegDecoder::TakeFrameTime(int64_t frame) {
  ReadLog();
  if (format_change_ && format_change_->first <= frame) {
    return Invalid("it changes from ", size_, " ", source_format_, " to ", format_change_->second,
                   " at frame ", format_change_->first,
                   "; score each part alone, or have FFmpeg bring it to one format");
  }
  const auto time = times_.extract(frame);
  return time ? std::optional(time.mapped()) : std::nullopt;
}

absl::Status FfmpegDecoder::Finish() {
  for (pollfd ready = {log_fd(), POLLIN}; process_->err.valid(); ReadLog()) poll(&ready, 1, -1);
  return process_->Wait()
             ? absl::OkStatus()
             : absl::DataLossError("FFmpeg failed: " +
                                   (first_error_.empty() ? "it was ended" : first_error_));
}

}  // namespace vmafd
