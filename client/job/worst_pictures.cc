#include "client/job/worst_pictures.h"

#include <algorithm>
#include <cstdint>
#include <functional>
#include <future>
#include <optional>
#include <vector>

#include "base/status.h"

namespace vmafd {
namespace {

// Whether a jump to `wanted` saves decoding, for a reader whose next frame is `next`.
bool JumpHelps(const Input& input, int64_t next, int64_t wanted) {
  return input.index != nullptr ? input.index->KeyBefore(wanted).first_frame > next
                                : input.reader.evenly_spaced_frames().has_value();
}

absl::Status ReadPictures(const Input& original, std::vector<SourceFrame*> frames,
                          const std::stop_token& stop) {
  std::ranges::sort(frames, {}, &SourceFrame::index);
  std::optional<Input> input;
  const SourceFrame* last = nullptr;
  for (SourceFrame* frame : frames) {
    if (last != nullptr && last->index == frame->index) {
      frame->picture = last->picture;
      continue;
    }
    const bool jumps = last == nullptr || JumpHelps(original, last->index + 1, frame->index);
    if (jumps) {
      VMAFD_ASSIGN_OR_RETURN(input, original.Reopen(0, stop));
    }
    input->shown_frames = nullptr;
    input->skip = frame->index;
    if (jumps) input->GoToStart();
    VMAFD_ASSIGN_OR_RETURN(const std::optional<VideoReader::Frame> found, input->Next());
    if (!found) return HasNoFrames(*input);
    VMAFD_ASSIGN_OR_RETURN(frame->picture, input->ReadPicture(*found));
    last = frame;
  }
  return absl::OkStatus();
}

// A seek may meet damage that the scoring did not, having come from the start.
absl::Status ReadPicturesAnyhow(const Input& original, const std::vector<SourceFrame*>& frames,
                                const std::stop_token& stop) {
  absl::Status status = ReadPictures(original, frames, stop);
  if (!absl::IsAborted(status)) return status;
  VMAFD_ASSIGN_OR_RETURN(Input from_start, original.Reopen(0, stop));
  from_start.index = nullptr;
  return ReadPictures(from_start, frames, stop);
}

}  // namespace

absl::Status ReadWorstPictures(const Pairing& pairing, std::span<RenditionResult> renditions,
                               const std::stop_token& stop) {
  std::vector<std::vector<SourceFrame*>> frames(pairing.inputs.size());
  for (size_t r = 0; r < renditions.size(); ++r) {
    for (WorstFrame& worst : renditions[r].worst) {
      frames[0].push_back(&worst.reference);
      frames[r + 1].push_back(&worst.distorted);
    }
  }
  std::vector<std::future<absl::Status>> readings(frames.size());
  for (size_t i = 0; i < frames.size(); ++i)
    readings[i] = std::async(std::launch::async, ReadPicturesAnyhow, std::cref(pairing.inputs[i]),
                             frames[i], stop);
  absl::Status status;
  for (std::future<absl::Status>& reading : readings) status.Update(reading.get());
  return status;
}

}  // namespace vmafd
