#include "media/stream_size.h"

#include <fcntl.h>

#include <algorithm>
#include <cerrno>
#include <memory>
#include <utility>

#include "base/status.h"
#include "media/container/demuxer.h"

namespace vmafd {

absl::StatusOr<StreamSize> MeasureVideo(const std::string& path, int stream,
                                        const std::stop_token& stop) {
  const auto file = std::make_shared<UniqueFd>(open(path.c_str(), O_RDONLY | O_CLOEXEC));
  if (!file->valid()) return absl::ErrnoToStatus(errno, "cannot open " + path);
  Origin origin = {.file = file, .stream = stream, .stop = stop};
  origin.SetUrlOfFile(path);
  VMAFD_ASSIGN_OR_RETURN(const std::unique_ptr<Demuxer> demuxer,
                         Demuxer::Open(std::move(origin), /*labels_only=*/true));
  if (!demuxer->lists_frames()) VMAFD_RETURN_IF_ERROR(demuxer->Study());
  StreamSize size;
  int64_t first = INT64_MAX;
  int64_t last = INT64_MIN;
  while (true) {
    VMAFD_ASSIGN_OR_RETURN(const FfmpegPointer<AVPacket> packet, demuxer->Read());
    if (packet == nullptr) break;
    size.bytes += packet->size;
    ++size.packets;
    if (packet->pts == AV_NOPTS_VALUE) continue;
    first = std::min(first, packet->pts);
    last = std::max(last, packet->pts);
  }
  if (last > first) {
    size.seconds = (static_cast<double>(last) - static_cast<double>(first)) *
                   av_q2d(demuxer->stream()->time_base) * size.packets / (size.packets - 1);
  }
  return size;
}

}  // namespace vmafd
