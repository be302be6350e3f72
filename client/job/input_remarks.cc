#include "client/job/input_remarks.h"

#include <algorithm>
#include <string>
#include <string_view>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "engine/scores/tag_settings.h"
#include "media/colour_tags.h"

namespace vmafd {
namespace {

// The name of the first model or feature that takes samples for what an SDR display shows. Empty if
// there is none.
std::string FirstSdrMetric(const Request& request) {
  if (!request.models.empty() && !request.no_prediction) return request.models[0].name;
  for (const FeatureRequest& feature : request.features) {
    constexpr std::string_view kIndifferentToDisplay[] = {
        "psnr",   "float_psnr", "float_moment", "float_ansnr",
        "motion", "motion_v2",  "float_motion", "xpsnr"};
    const auto has = [&](const char* option) {
      return std::ranges::count(feature.options, option, &Setting::name) > 0;
    };
    if (std::ranges::count(kIndifferentToDisplay, feature.name) == 0 && !ModelsADisplay(feature) &&
        !has("eotf") && !has("cambi_eotf"))
      return feature.name;
  }
  return "";
}

// "range full, matrix bt709", of the tags that are stated.
std::string ListTags(const Colour& colour) {
  std::vector<std::string> tags;
  for (const ColourTag tag : kColourTags) {
    if (const std::string value = ValueName(tag, colour); !value.empty())
      tags.push_back(absl::StrCat(TagName(tag), " ", value));
  }
  return absl::StrJoin(tags, ", ");
}

void RemarkOnStreams(const Input& input, Remarks& remarks) {
  const StreamChoice& choice = input.description.choice;
  if (choice.streams.size() < 2 || input.options.stream) return;
  const bool is_manifest = input.description.is_manifest;
  const std::string text =
      absl::StrCat(input.name(), " has ", choice.streams.size(),
                   is_manifest ? " rungs (" : " video streams (", ToString(choice.streams),
                   "), and ", choice.chosen, " is read; --stream N after it chooses one",
                   is_manifest ? ", and --stream all scores each" : "");
  if (choice.is_doubtful) {
    remarks.warnings.push_back({warning::kStreamUnclear, text});
  } else {
    remarks.notes.push_back({note::kStreamChosen, text});
  }
}

void RemarkOnContent(const Input& input, const Request& request, Remarks& remarks) {
  const VideoDescription& description = input.description;
  if (description.kind == VideoDescription::kRaw) {
    remarks.notes.push_back(
        {note::kRawInput, absl::StrCat("reading ", input.name(), " as raw video of ",
                                       ToString(input.reader.format()))});
  }
  if (description.fields != FieldOrder::kProgressive &&
      input.options.deinterlace == Deinterlace::kNo) {
    remarks.warnings.push_back(
        {warning::kInterlaced, input.name() +
                                   " is interlaced, and is scored as whole frames. If that is "
                                   "meant, --fields progressive "
                                   "after it says so. Otherwise --deinterlace frames or "
                                   "--deinterlace fields after it makes whole pictures"});
  }
  if (description.has_pulldown) {
    remarks.notes.push_back(
        {note::kPulldown, input.name() + " has pulldown flags; each coded frame is scored once"});
  }
  if (description.film_grain && !input.options.leave_grain_out) {
    remarks.notes.push_back(
        {note::kFilmGrain, input.name() + " has its decoder add film grain, which is scored; "
                                          "--no_film_grain after it leaves that out"});
  }
  const Colour& colour = input.preparation.colour;
  if (const std::string metric = FirstSdrMetric(request); IsHdr(colour) && !metric.empty()) {
    remarks.warnings.push_back(
        {warning::kSdrMetric,
         absl::StrCat(input.name(), " is HDR (", ValueName(ColourTag::kTransfer, colour), "), but ",
                      metric,
                      " was made for SDR; vmafc -r REFERENCE -d DISTORTED --no_prediction "
                      "--feature cvvdp --feature pu_psnr scores it as HDR")});
  }
}

// Lists what is done to one input, in the order in which it is done.
class Conversions {
 public:
  Conversions(const Input& input, Remarks& remarks) : input_(input), remarks_(remarks) {}

  void OfTags() {
    const InputOptions& options = input_.options;
    std::vector<std::string> tags;
    if (options.colour != Colour()) tags.push_back(ListTags(options.colour));
    if (options.fields) tags.push_back(absl::StrCat("fields ", FieldOrderName(*options.fields)));
    if (options.aspect) tags.push_back(absl::StrCat("aspect ", *options.aspect, ":1"));
    if (options.rotation) tags.push_back(absl::StrCat("rotation ", *options.rotation));
    if (!tags.empty()) Add(conversion::kTagReplaced, "taken to have ", absl::StrJoin(tags, ", "));
  }

  void OfReading() {
    const VideoDescription& description = input_.description;
    if (description.film_grain && input_.options.leave_grain_out)
      Add(conversion::kGrainLeftOut, "decoded without its film grain");
    if (description.coded_as_fields) Add(conversion::kFieldsWoven, "its fields woven into frames");
    if (description.container_crop) {
      Add(conversion::kCropped, "cropped to ", ToString(*description.container_crop),
          ", as its container says");
    }
    if (!description.pixel_conversion.empty())
      Add(conversion::kPixelFormat, description.pixel_conversion);
    if (!description.orientation.is_upright()) {
      Add(conversion::kTurned, ToString(description.orientation),
          input_.options.rotation ? "" : ", as its rotation tag says");
    }
  }

  void OfFrames() {
    if (input_.options.deinterlace != Deinterlace::kNo) {
      Add(conversion::kDeinterlaced, "deinterlaced with the ",
          input_.description.fields == FieldOrder::kBottomFirst ? "bottom" : "top",
          " field first, to a picture for each ",
          input_.options.deinterlace == Deinterlace::kFields ? "field" : "frame");
    }
    if (!input_.thinning.keeps_all())
      Add(conversion::kThinned, "thinned to ", *input_.frame_rate(), " frames a second");
    if (input_.paired_by_time) Add(conversion::kPairedByTime, "paired with the reference by time");
  }

  void OfSamples() {
    const Preparation& steps = input_.preparation;
    const PictureTraits& first = input_.description.first;
    const int depth = std::max(first.format.depth, steps.depth);
    if (first.model == ColourModel::kRgb) {
      Add(conversion::kColourConverted, input_.description.pixel_format, " to yuv444p",
          depth > 8 ? absl::StrCat(depth) : "", ", with ", ListTags(steps.colour));
    } else if (steps.ConvertsColourOf(first)) {
      Add(conversion::kColourConverted, "from ", ListTags(first.colour), " to ",
          ListTags(steps.colour));
    } else {
      if (input_.converts_range())
        Add(conversion::kRangeConverted,
            input_.full_range() ? "limited range to full" : "full range to limited");
      if (depth > first.format.depth) {
        Add(conversion::kDepthScaled, first.format.depth,
            "-bit samples scaled to the whole of the ", depth, "-bit range");
      }
    }
    if (steps.crop) {
      Add(conversion::kCropped, "cropped to ", ToString(*steps.crop),
          input_.options.cuts_bars ? ", without its black bars" : "");
    }
    if (steps.resized && steps.resized != first.format)
      Add(conversion::kFormatMatched, "each picture brought to ", ToString(*steps.resized));
  }

 private:
  template <typename... Parts>
  void Add(std::string_view code, const Parts&... parts) {
    remarks_.conversions.push_back({code, absl::StrCat(input_.name(), ": ", parts...)});
  }

  const Input& input_;
  Remarks& remarks_;
};

// The flag that has the input's pictures go through this process's cores, or empty.
std::string SlowFlag(const Input& input) {
  const InputOptions& options = input.options;
  const bool is_compressed = input.reader.compressed() != nullptr;
  if (options.deinterlace != Deinterlace::kNo) return "--deinterlace";
  if (options.leave_grain_out && input.description.film_grain) return "--no_film_grain";
  if (options.rotation && !input.description.orientation.is_upright()) return "--rotate";
  if (input.preparation.matches_colour &&
      (is_compressed || input.preparation.ConvertsColourOf(input.description.first)))
    return "--match_colour";
  if (options.follow_changes && (is_compressed || !input.IsScoredAsStored({})))
    return "--follow_changes";
  return is_compressed && input.index == nullptr && !input.thinning.keeps_all() ? "--thin" : "";
}

}  // namespace

void RemarkOnInput(const Input& input, const Request& request, Remarks& remarks) {
  RemarkOnStreams(input, remarks);
  RemarkOnContent(input, request, remarks);
  Conversions conversions(input, remarks);
  conversions.OfTags();
  conversions.OfReading();
  conversions.OfFrames();
  conversions.OfSamples();
  if (input.options.cuts_bars && !input.preparation.crop)
    remarks.notes.push_back({note::kNoBars, input.name() + " has no black bars"});
  if (const std::string flag = SlowFlag(input); !flag.empty()) {
    remarks.notes.push_back(
        {note::kSlowPath,
         absl::StrCat(flag, " takes ", input.name(), " off the fast path: its pictures are ",
                      input.reader.compressed() != nullptr ? "decoded and " : "",
                      "prepared on this machine's cores")});
  }
}

}  // namespace vmafd
