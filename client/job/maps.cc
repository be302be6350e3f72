#include "client/job/maps.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>
#include <vector>

#include "base/status.h"
#include "client/job/job.h"

namespace vmafd {
namespace {

MapPicture PictureOf(const MapTerms& terms, const std::vector<float>& pixels) {
  MapPicture picture = {terms.name, terms.size,
                        std::accumulate(pixels.begin(), pixels.end(), 0.0) / std::ssize(pixels),
                        std::max(std::ranges::max(pixels), 0.0f)};
  picture.levels.reserve(pixels.size());
  for (const float value : pixels)
    picture.levels.push_back(value > 0 ? std::lround(255 * std::sqrt(value / picture.maximum)) : 0);
  return picture;
}

class MapCatcher final : public JobObserver {
 public:
  absl::Status OnAccepted(const Acceptance& acceptance) override {
    terms_ = acceptance.renditions[0].maps;
    return absl::OkStatus();
  }

  absl::Status OnFrame(const FrameScores& scores, std::optional<double>) override {
    for (size_t i = 0; i < scores.maps.size(); ++i)
      pictures.push_back(PictureOf(terms_[i], *scores.maps[i]));
    return absl::OkStatus();
  }

  std::vector<MapPicture> pictures;

 private:
  std::vector<MapTerms> terms_;
};

// Each metric has the options that it is scored with.
Request RequestOfMaps(Request request, const std::vector<std::string>& metrics) {
  const std::vector<FeatureRequest> scored = std::exchange(request.features, {});
  for (const std::string& metric : metrics) {
    const auto same = std::ranges::find(scored, metric, &FeatureRequest::name);
    FeatureRequest& feature =
        request.features.emplace_back(same != scored.end() ? *same : FeatureRequest{metric});
    std::erase_if(feature.options,
                  [](const Setting& setting) { return setting.name == "scale_maps"; });
    feature.options.push_back({"map", "true"});
  }
  request.models.clear();
  request.no_prediction = true;
  request.subsample = 1;
  request.live_frame_rate = 0;
  return request;
}

}  // namespace

absl::StatusOr<MappedFrame> DrawMaps(JobOptions job, int rendition, int64_t frame,
                                     const std::stop_token& stop) {
  // A clip starts at the first frame that all its inputs have, so without the others it may be
  // longer.
  const int64_t earliest = std::ranges::min(job.inputs, {}, &InputOptions::offset).offset;
  job.inputs = {job.inputs[0], job.inputs[rendition + 1]};
  const int64_t gained = std::min<int64_t>(job.inputs[1].offset, 0) - earliest;
  job.range = {frame + gained, frame + gained + 1};
  if (job.frame_count > 0) job.frame_count += gained;
  job.offset_reach = 0;
  job.scorer.keep_reference = false;
  job.request = RequestOfMaps(std::move(job.request), job.keep.maps);
  job.model_paths.clear();
  job.keep = {.worst = 1, .pictures = true};
  MapCatcher catcher;
  VMAFD_ASSIGN_OR_RETURN(JobResult result, RunJob(std::move(job), &catcher, stop));
  WorstFrame& only = result.renditions[0].worst[0];
  return MappedFrame{frame, std::move(only.reference), std::move(only.distorted),
                     std::move(catcher.pictures)};
}

absl::Status AddMaps(const JobOptions& job, JobResult& result, const std::stop_token& stop) {
  absl::Status status;
  for (int r = 0; r < std::ssize(result.renditions); ++r) {
    RenditionResult& own = result.renditions[r];
    std::vector<int64_t> frames = job.keep.map_frames;
    for (size_t i = 0; job.keep.map_frames.empty() && i < own.worst.size(); ++i)
      frames.push_back(own.worst[i].frame);
    for (const int64_t frame : frames) {
      if (own.summary.frames == 0 || stop.stop_requested()) break;
      absl::StatusOr<MappedFrame> mapped = DrawMaps(job, r, frame, stop);
      if (mapped.ok()) {
        own.mapped.push_back(*std::move(mapped));
      } else if (!stop.stop_requested()) {
        status.Update(
            absl::UnknownError(absl::StrCat("frame ", frame, " of ", result.inputs[r + 1].name,
                                            " has no maps: ", mapped.status().message())));
      }
    }
  }
  return status;
}

}  // namespace vmafd
