#include "media/stream_size.h"

#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cmath>

#include "absl/strings/numbers.h"
#include "absl/strings/str_split.h"
#include "base/status.h"
#include "media/ffmpeg_process.h"
#include "media/ffmpeg_text.h"

namespace vmafd {

absl::StatusOr<StreamSize> MeasureVideo(const std::string& path) {
  VMAFD_ASSIGN_OR_RETURN(
      const auto probe,
      FfmpegProcess::Start(
          "ffprobe",
          {"-v", "quiet", "-protocol_whitelist", "file", "-select_streams", "V:0", "-show_entries",
           "packet=pts_time,size", "-of", "default=nw=1", "file:" + path},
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
    if (int64_t bytes = 0; absl::SimpleAtoi(WordAfter(line, "size="), &bytes)) {
      size.bytes += bytes;
      ++size.packets;
    } else if (double time = 0; absl::SimpleAtod(WordAfter(line, "pts_time="), &time)) {
      first = std::min(first, time);
      last = std::max(last, time);
    }
  }
  if (last > first) size.seconds = (last - first) * size.packets / (size.packets - 1);
  return size;
}

}  // namespace vmafd
