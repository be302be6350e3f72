#include "client/report/input_details.h"

#include <array>
#include <cmath>
#include <string>
#include <utility>

#include "media/colour_tags.h"
#include "nlohmann/json.hpp"

namespace vmafd {
namespace {

ReportJson OrNull(const std::string& text) {
  return text.empty() ? ReportJson() : ReportJson(text);
}

void AddColour(const PictureTraits& traits, ReportJson& out) {
  out["colour_model"] = std::array{"yuv", "rgb", "grey"}[static_cast<int>(traits.model)];
  for (const ColourTag tag : kColourTags) out[TagName(tag)] = OrNull(ValueName(tag, traits.colour));
}

void AddStreams(const VideoDescription& description, ReportJson& out) {
  out["container"] = description.container;
  out["codec"] = description.codec;
  out["pixel_format"] = description.pixel_format;
  out["stream"] = description.choice.chosen;
  for (const StreamSummary& stream : description.choice.streams) {
    out["streams"].push_back(
        {{"codec", stream.codec},
         {"size", OrNull(stream.size.area() > 0 ? ToString(stream.size) : "")},
         {"bits_per_second",
          stream.bits_per_second > 0 ? ReportJson(stream.bits_per_second) : ReportJson()},
         {"default", stream.is_default}});
  }
}

void AddGeometry(const VideoDescription& description, ReportJson& out) {
  out["sample_aspect"] =
      RoundedScore(description.sample_aspect > 0 ? description.sample_aspect : NAN, 0);
  out["container_crop"] =
      OrNull(description.container_crop ? ToString(*description.container_crop) : "");
  out["rotation"] = description.tagged_rotation;
  out["fields"] = FieldOrderName(description.fields);
  out["coded_as_fields"] = description.coded_as_fields;
  out["pulldown"] = description.has_pulldown;
}

void AddHistory(const InputResult& input, ReportJson& out) {
  out["changes"] = ReportJson::array();
  for (const auto& [frame, traits] : input.changes) {
    ReportJson change = {{"frame", frame}, {"format", ToString(traits.format)}};
    AddColour(traits, change);
    out["changes"].push_back(std::move(change));
  }
  out["first_error"] = OrNull(input.faults.first_error);
  out["missing_parts"] = input.faults.missing_parts;
  out["damaged_frames"] = OrNull(input.damaged_frames);
}

}  // namespace

ReportJson InputDetails(const InputResult& input) {
  const VideoDescription& description = input.description;
  ReportJson out = {{"path", input.options.path},
                    {"name", input.name},
                    {"format", ToString(description.first.format)}};
  out["frame_rate"] = RoundedScore(input.frame_rate.value_or(NAN), 0);
  out["frames_skipped"] = input.frames_skipped;
  out["frames_read"] = input.frames_read;
  if (!input.decoder.empty()) out["decoder"] = input.decoder;
  if (description.kind == VideoDescription::kDecoded) AddStreams(description, out);
  AddGeometry(description, out);
  AddColour(description.first, out);
  out["film_grain"] = description.film_grain;
  AddHistory(input, out);
  return out;
}

ReportJson RemarkDetails(const Remarks& remarks) {
  ReportJson all = ReportJson::array();
  for (const auto& [kind, list] : {std::pair{"conversion", &remarks.conversions},
                                   {"warning", &remarks.warnings},
                                   {"note", &remarks.notes}}) {
    for (const Remark& remark : *list)
      all.push_back({{"kind", kind}, {"code", remark.code}, {"text", remark.text}});
  }
  return all;
}

}  // namespace vmafd
