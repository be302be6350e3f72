#include "client/job/every_stream.h"

#include <algorithm>
#include <utility>

#include "base/status.h"
#include "media/video_reader.h"

namespace vmafd {
namespace {

absl::StatusOr<int> CountStreams(const InputOptions& input, bool allow_network,
                                 const std::stop_token& stop) {
  if (IsPipe(input))
    return Invalid(
        "--stream all reads its input once for each stream, which it cannot do with a pipe");
  VMAFD_ASSIGN_OR_RETURN(VideoReader reader, VideoReader::Open(input.path, stop, allow_network));
  VMAFD_RETURN_IF_ERROR(reader.ReadHeader(input.raw));
  return std::max<int>(std::ssize(reader.description().choice.streams), 1);
}

}  // namespace

absl::StatusOr<std::vector<int>> NameEveryStream(JobOptions& options, const std::stop_token& stop) {
  std::vector<InputOptions> inputs;
  std::vector<int> places;
  for (int place = 0; place < std::ssize(options.inputs); ++place) {
    InputOptions input = options.inputs[place];
    const bool every_stream = std::exchange(input.every_stream, false);
    VMAFD_ASSIGN_OR_RETURN(const int count,
                           every_stream ? CountStreams(input, options.allow_network, stop) : 1);
    for (int stream = 0; stream < count; ++stream) {
      if (every_stream) input.stream = stream;
      inputs.push_back(input);
      places.push_back(place);
    }
  }
  options.inputs = std::move(inputs);
  return places;
}

}  // namespace vmafd
