// What a job tells its user beside the scores.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace vmafd {

struct Remark {
  // One of those below.
  std::string_view code;
  // A sentence for people, which may change. It advises vmafc's flags by name.
  std::string text;

  bool operator==(const Remark&) const = default;
};

// Of one rendition.
struct Remarks {
  // Reasons why the scores may not mean what the user thinks.
  std::vector<Remark> warnings;
  // Facts that are worth knowing, and no cause for alarm.
  std::vector<Remark> notes;
  // What was done to either input before it was scored.
  std::vector<Remark> conversions;
};

// Scripts rely on the codes, so none may change. docs/remarks.md lists them all.
namespace warning {
inline constexpr char kAlignment[] = "alignment";
inline constexpr char kAspect[] = "aspect";
inline constexpr char kColourChange[] = "colour_change";
inline constexpr char kColourMatrix[] = "colour_matrix";
inline constexpr char kColourPrimaries[] = "colour_primaries";
inline constexpr char kColourRange[] = "colour_range";
inline constexpr char kColourTransfer[] = "colour_transfer";
inline constexpr char kDamage[] = "damage";
inline constexpr char kDepthLost[] = "depth_lost";
inline constexpr char kDepthUnused[] = "depth_unused";
inline constexpr char kEvenSubsample[] = "even_subsample";
inline constexpr char kFileGrew[] = "file_grew";
inline constexpr char kFrameRate[] = "frame_rate";
inline constexpr char kIncomplete[] = "incomplete";
inline constexpr char kInterlaced[] = "interlaced";
inline constexpr char kLength[] = "length";
inline constexpr char kMetricDisplay[] = "metric_display";
inline constexpr char kMetricMatrix[] = "metric_matrix";
inline constexpr char kMetricSetup[] = "metric_setup";
inline constexpr char kMissingPart[] = "missing_part";
inline constexpr char kPadding[] = "padding";
inline constexpr char kRealigned[] = "realigned";
inline constexpr char kRotation[] = "rotation";
inline constexpr char kSdrMetric[] = "sdr_metric";
inline constexpr char kSharedReference[] = "shared_reference";
inline constexpr char kShortRange[] = "short_range";
inline constexpr char kStreamUnclear[] = "stream_unclear";

inline constexpr std::string_view kAll[] = {
    kAlignment,       kAspect,      kColourChange, kColourMatrix, kColourPrimaries, kColourRange,
    kColourTransfer,  kDamage,      kDepthLost,    kDepthUnused,  kEvenSubsample,   kFileGrew,
    kFrameRate,       kIncomplete,  kInterlaced,   kLength,       kMetricDisplay,   kMetricMatrix,
    kMetricSetup,     kMissingPart, kPadding,      kRealigned,    kRotation,        kSdrMetric,
    kSharedReference, kShortRange,  kStreamUnclear};
}  // namespace warning

namespace note {
inline constexpr char kFilmGrain[] = "film_grain";
inline constexpr char kIdentical[] = "identical";
inline constexpr char kMaybeSwapped[] = "maybe_swapped";
inline constexpr char kMetricColour[] = "metric_colour";
inline constexpr char kNoBars[] = "no_bars";
inline constexpr char kOffsetFound[] = "offset_found";
inline constexpr char kPulldown[] = "pulldown";
inline constexpr char kRawInput[] = "raw_input";
inline constexpr char kSlowPath[] = "slow_path";
inline constexpr char kStreamChosen[] = "stream_chosen";
}  // namespace note

namespace conversion {
inline constexpr char kColourConverted[] = "colour_converted";
inline constexpr char kCropped[] = "cropped";
inline constexpr char kDeinterlaced[] = "deinterlaced";
inline constexpr char kDepthScaled[] = "depth_scaled";
inline constexpr char kFieldsWoven[] = "fields_woven";
inline constexpr char kFormatChange[] = "format_change";
inline constexpr char kFormatMatched[] = "format_matched";
inline constexpr char kGrainLeftOut[] = "grain_left_out";
inline constexpr char kOffset[] = "offset";
inline constexpr char kPairedByTime[] = "paired_by_time";
inline constexpr char kPixelFormat[] = "pixel_format";
inline constexpr char kRangeConverted[] = "range_converted";
inline constexpr char kTagReplaced[] = "tag_replaced";
inline constexpr char kThinned[] = "thinned";
inline constexpr char kTurned[] = "turned";
}  // namespace conversion

}  // namespace vmafd
