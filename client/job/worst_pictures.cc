#include "client/job/worst_pictures.h"

#include <algorithm>
#include <cstdint>
#include <functional>
#include <future>
#include <vector>

#include "base/status.h"
#include "client/job/pictures_again.h"

namespace vmafd {
namespace {

absl::Status ReadPictures(const Input& input, const std::vector<SourceFrame*>& frames,
                          const std::stop_token& stop) {
  std::vector<int64_t> wanted(frames.size());
  std::ranges::transform(frames, wanted.begin(), &SourceFrame::index);
  std::ranges::sort(wanted);
  wanted.erase(std::ranges::unique(wanted).begin(), wanted.end());
  size_t found = 0;
  VMAFD_RETURN_IF_ERROR(
      ReadPicturesAgain(input, wanted, stop, [&](int64_t index, const PictureBytes& picture) {
        ++found;
        for (SourceFrame* frame : frames) {
          if (frame->index == index) frame->picture = picture;
        }
      }));
  if (found == wanted.size()) return absl::OkStatus();
  return absl::DataLossError(
      absl::StrCat(input.name(), " has no frame ", wanted[found], " any more"));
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
    readings[i] =
        std::async(std::launch::async, ReadPictures, std::cref(pairing.inputs[i]), frames[i], stop);
  absl::Status status;
  for (std::future<absl::Status>& reading : readings) status.Update(reading.get());
  return status;
}

}  // namespace vmafd
