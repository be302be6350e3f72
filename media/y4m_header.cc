#include "media/y4m_header.h"

#include <optional>
#include <string>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "base/status.h"
#include "base/text.h"

namespace vmafd {
namespace {

absl::Status ReadColour(std::string_view tag, Y4mHeader& header) {
  static constexpr std::pair<std::string_view, Chroma> kNames[] = {
      {"420", Chroma::k420}, {"422", Chroma::k422}, {"444", Chroma::k444}, {"mono", Chroma::kMono}};
  for (const auto& [name, chroma] : kNames) {
    std::string_view rest = tag;
    if (!absl::ConsumePrefix(&rest, name)) continue;
    header.description.first.format.chroma = chroma;
    header.alpha = tag == "444alpha";
    // Samples are scored where they lie, so the siting of chroma does not matter.
    const bool sited =
        chroma == Chroma::k420 && (rest == "jpeg" || rest == "mpeg2" || rest == "paldv");
    if (rest.empty() || sited || header.alpha) return absl::OkStatus();
    if ((chroma == Chroma::kMono || absl::ConsumePrefix(&rest, "p")) &&
        absl::SimpleAtoi(rest, &header.description.first.format.depth)) {
      return absl::OkStatus();
    }
  }
  return Invalid("the Y4M colour format ", Quoted(tag),
                 " is not supported: use 420, 422, 444 or mono");
}

// A rate or an aspect. An unknown one is 0:0.
std::optional<double> ReadRatio(std::string_view text) {
  const std::pair<std::string_view, std::string_view> parts = absl::StrSplit(text, ':');
  int above = 0;
  int below = 0;
  const bool known = absl::SimpleAtoi(parts.first, &above) &&
                     absl::SimpleAtoi(parts.second, &below) && above > 0 && below > 0;
  return known ? std::optional(static_cast<double>(above) / below) : std::nullopt;
}

FieldOrder ReadFieldOrder(std::string_view tag) {
  if (tag == "It") return FieldOrder::kTopFirst;
  if (tag == "Ib") return FieldOrder::kBottomFirst;
  return tag == "Im" ? FieldOrder::kMixed : FieldOrder::kProgressive;
}

}  // namespace

absl::StatusOr<Y4mHeader> ParseY4mHeader(std::string_view tags) {
  Y4mHeader header;
  VideoDescription& description = header.description;
  PictureTraits& traits = description.first;
  std::optional<int> sides[2];
  std::string colour;
  std::string fallback = "420";
  for (std::string_view tag : absl::StrSplit(tags, absl::ByAnyChar(" \r\n"), absl::SkipEmpty())) {
    if (tag[0] == 'W' || tag[0] == 'H') {
      if (!absl::SimpleAtoi(tag.substr(1), &sides[tag[0] == 'H'].emplace())) {
        return Invalid("the Y4M tag ", Quoted(tag), " is not a size");
      }
    } else if (tag[0] == 'C') {
      colour = tag.substr(1);
    } else if (tag[0] == 'F') {
      description.frame_rate = ReadRatio(tag.substr(1));
    } else if (tag[0] == 'I') {
      description.fields = ReadFieldOrder(tag);
    } else if (tag[0] == 'A') {
      description.sample_aspect = ReadRatio(tag.substr(1)).value_or(0);
    } else if (tag == "XCOLORRANGE=FULL") {
      traits.colour.range = ColourRange::kFull;
    } else if (tag == "XCOLORRANGE=LIMITED") {
      traits.colour.range = ColourRange::kLimited;
    } else if (absl::ConsumePrefix(&tag, "XYSCSS=")) {
      fallback = absl::AsciiStrToLower(tag);
    }
  }
  if (!sides[0] || !sides[1]) return Invalid("the Y4M header lacks its width or height");
  traits.format.size = {*sides[0], *sides[1]};
  VMAFD_RETURN_IF_ERROR(ReadColour(colour.empty() ? fallback : colour, header));
  VMAFD_RETURN_IF_ERROR(Validate(traits.format));
  if (traits.format.chroma == Chroma::kMono) traits.model = ColourModel::kGrey;
  return header;
}

}  // namespace vmafd
