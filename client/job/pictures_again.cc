#include "client/job/pictures_again.h"

#include <optional>
#include <utility>

#include "base/status.h"

namespace vmafd {
namespace {

// Whether a jump to `wanted` saves decoding, for a reader whose next frame is `next`.
bool JumpHelps(const Input& input, int64_t next, int64_t wanted) {
  return input.index != nullptr ? input.index->KeyBefore(wanted).first_frame > next
                                : input.KnownFileLength().has_value();
}

// Takes each frame that it has read off `frames`.
absl::Status ReadPictures(const Input& original, std::span<const int64_t>& frames,
                          const std::stop_token& stop,
                          absl::FunctionRef<void(int64_t, PictureBytes)> take) {
  std::optional<Input> input;
  for (int64_t next = 0; !frames.empty(); frames = frames.subspan(1)) {
    const int64_t wanted = frames[0];
    if (wanted >= original.KnownFileLength().value_or(INT64_MAX)) break;
    if (!input || JumpHelps(original, next, wanted)) {
      VMAFD_ASSIGN_OR_RETURN(input, original.Reopen(0, stop));
      input->GoNear(wanted);
    }
    VMAFD_ASSIGN_OR_RETURN(const std::optional<VideoReader::Frame> found, input->NextFrom(wanted));
    if (!found) break;
    VMAFD_ASSIGN_OR_RETURN(PictureBytes picture, input->ReadPicture(*found));
    take(wanted, std::move(picture));
    next = wanted + 1;
  }
  return absl::OkStatus();
}

}  // namespace

absl::Status ReadPicturesAgain(const Input& input, std::span<const int64_t> frames,
                               const std::stop_token& stop,
                               absl::FunctionRef<void(int64_t, PictureBytes)> take) {
  absl::Status status = ReadPictures(input, frames, stop, take);
  // A seek may meet damage that reading from the start does not.
  if (!absl::IsAborted(status)) return status;
  VMAFD_ASSIGN_OR_RETURN(Input from_start, input.Reopen(0, stop));
  from_start.index = nullptr;
  return ReadPictures(from_start, frames, stop, take);
}

}  // namespace vmafd
