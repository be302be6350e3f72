#include "client/cli/input/decoder.h"

#include <fcntl.h>
#include <poll.h>

#include <array>
#include <cmath>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_split.h"
#include "base/status.h"
#include "base/text.h"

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

// The word after `key`, or nothing.
std::string_view Field(std::string_view line, std::string_view key) {
  const size_t start = line.find(key);
  if (start == std::string_view::npos) return "";
  line = absl::StripLeadingAsciiWhitespace(line.substr(start + key.size()));
  return line.substr(0, line.find_first_of(" ,"));
}

// As "30000/1001" or "00:01:02.50". Empty if a part is no number.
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

// A write fails with EPIPE when FFmpeg has gone, for vmafc ignores SIGPIPE.
void Pump(const std::stop_token& stop, const UniqueFd& from, std::string bytes, UniqueFd to) {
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

absl::StatusOr<std::unique_ptr<Decoder>> Decoder::Start(Source source) {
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
  auto decoder = std::make_unique<Decoder>();
  decoder->tags_.kind = VideoTags::kDecoded;
  VMAFD_ASSIGN_OR_RETURN(
      decoder->child_,
      Child::Start("ffmpeg", arguments, source.pipe.valid() ? ends[0] : source.input));
  if (source.pipe.valid())
    decoder->pump_ =
        std::jthread(Pump, std::move(source.pipe), std::move(source.head), std::move(write_end));
  return decoder;
}

void Decoder::ReadLog() {
  std::array<char, 16384> block;
  while (child_->err.valid()) {
    const ssize_t got = read(child_->err.get(), block.data(), block.size());
    if (got < 0) break;
    if (got == 0) child_->err = UniqueFd();
    unread_.append(block.data(), got);
  }
  const size_t whole = unread_.rfind('\n') + 1;
  for (const std::string_view line :
       absl::StrSplit(std::string_view(unread_).substr(0, whole), '\n'))
    ReadLine(line);
  unread_.erase(0, whole);
}

void Decoder::ReadLine(std::string_view line) {
  if (line.starts_with("[Parsed_showinfo_1 ")) return ReadFrameLine(line);
  if (line.starts_with("[Parsed_showinfo_3 ")) {
    if (!output_format_.empty()) return;
    output_format_ = Field(line, " fmt:");
    if (output_format_.empty() || output_format_ == source_format_) return;
    tags_.conversion = absl::StrCat(source_format_, " to ", output_format_, ", by FFmpeg");
    // That is how FFmpeg turns RGB into YUV.
    if (!source_format_.starts_with("yuv") && output_format_.starts_with("yuv") &&
        (tags_.matrix == "gbr" || tags_.matrix.empty())) {
      tags_.matrix = "smpte170m";
      tags_.full_range = output_format_.starts_with("yuvj");
    }
  } else if (line.starts_with("[info]   Duration: ")) {
    if (const std::vector<double> clock = Numbers(Field(line, "Duration:"), ':'); clock.size() == 3)
      duration_ = (clock[0] * 60 + clock[1]) * 60 + clock[2];
  } else if (complaint_.empty() && !line.starts_with("[info]")) {
    for (const std::string_view level : {"[error] ", "[fatal] "}) {
      if (const size_t start = line.find(level); start != std::string_view::npos)
        complaint_ = Quoted(line.substr(start + level.size()));
    }
  }
}

void Decoder::ReadFrameLine(std::string_view line) {
  int64_t count = 0;
  if (absl::SimpleAtoi(Field(line, "] n:"), &count)) {
    if (count_base_ + count <= last_frame_) count_base_ = last_frame_ + 1;
    last_frame_ = count_base_ + count;
    if (int64_t time = 0; absl::SimpleAtoi(Field(line, " pts:"), &time)) {
      first_microseconds_ = first_microseconds_.value_or(time);
      times_[last_frame_] =
          (static_cast<double>(time) - static_cast<double>(*first_microseconds_)) / 1e6;
    }
    if (last_frame_ == 0) {
      size_ = Field(line, " s:");
      source_format_ = Field(line, " fmt:");
      tags_.interlaced = Field(line, " i:") != "P";
      tags_.full_range = source_format_.starts_with("yuvj");
    } else if (!change_ &&
               (Field(line, " s:") != size_ || Field(line, " fmt:") != source_format_)) {
      change_ = {last_frame_, absl::StrCat(Field(line, " s:"), " ", Field(line, " fmt:"))};
    }
  } else if (last_frame_ == 0 && absl::StrContains(line, "color_range:")) {
    const auto known = [&](std::string_view key) {
      return std::string(Field(line, key) == "unknown" ? "" : Field(line, key));
    };
    tags_.full_range |= Field(line, "color_range:") == "pc";
    tags_.matrix = known("color_space:");
    tags_.transfer = known("color_trc:");
  } else if (last_frame_ < 0 && absl::StrContains(line, "config in ")) {
    const std::vector<double> ratio = Numbers(Field(line, "frame_rate:"), '/');
    if (ratio.size() != 2 || !(ratio[0] > 0 && ratio[1] > 0)) return;
    tags_.frame_rate = ratio[0] / ratio[1];
    if (duration_) tags_.frames = std::llround(*duration_ * *tags_.frame_rate);
  }
}

absl::StatusOr<Format> Decoder::format() const {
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

absl::StatusOr<std::optional<double>> Decoder::Take(int64_t frame) {
  ReadLog();
  if (change_ && change_->first <= frame) {
    return Invalid("it changes from ", size_, " ", source_format_, " to ", change_->second,
                   " at frame ", change_->first,
                   "; score each part alone, or have FFmpeg bring it to one format");
  }
  const auto time = times_.extract(frame);
  return time ? std::optional(time.mapped()) : std::nullopt;
}

absl::Status Decoder::Finish() {
  for (pollfd ready = {log_fd(), POLLIN}; child_->err.valid(); ReadLog()) poll(&ready, 1, -1);
  return child_->Wait() ? absl::OkStatus()
                        : absl::DataLossError("FFmpeg failed: " +
                                              (complaint_.empty() ? "it was ended" : complaint_));
}

absl::StatusOr<StreamSize> MeasureVideo(const std::string& path) {
  VMAFD_ASSIGN_OR_RETURN(
      const auto probe,
      Child::Start("ffprobe",
                   {"-v", "quiet", "-protocol_whitelist", "file", "-select_streams", "V:0",
                    "-show_entries", "packet=pts_time,size", "-of", "default=nw=1", "file:" + path},
                   -1));
  std::string text;
  std::array<char, 65536> block;
  for (ssize_t got;
       (got = TEMP_FAILURE_RETRY(read(probe->out.get(), block.data(), block.size()))) > 0;)
    text.append(block.data(), got);
  if (!probe->Wait()) return absl::UnknownError("ffprobe cannot read " + path);
  StreamSize size;
  double first = INFINITY;
  double last = -INFINITY;
  for (const std::string_view line : absl::StrSplit(text, '\n')) {
    if (int64_t bytes = 0; absl::SimpleAtoi(Field(line, "size="), &bytes)) {
      size.bytes += bytes;
      ++size.packets;
    } else if (double time = 0; absl::SimpleAtod(Field(line, "pts_time="), &time)) {
      first = std::min(first, time);
      last = std::max(last, time);
    }
  }
  if (last > first) size.seconds = (last - first) * size.packets / (size.packets - 1);
  return size;
}

}  // namespace vmafd
