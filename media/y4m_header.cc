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
    header.format.chroma = chroma;
    header.alpha = tag == "444alpha";
    // Samples are scored where they lie, so the siting of chroma does not matter.
    const bool sited =
        chroma == Chroma::k420 && (rest == "jpeg" || rest == "mpeg2" || rest == "paldv");
    if (rest.empty() || sited || header.alpha) return absl::OkStatus();
    if ((chroma == Chroma::kMono || absl::ConsumePrefix(&rest, "p")) &&
        absl::SimpleAtoi(rest, &header.format.depth)) {
      return absl::OkStatus();
    }
  }
  return Invalid("the Y4M colour format ", Quoted(tag),
                 " is not supported: use 420, 422, 444 or mono");
}

// An unknown rate is 0:0.
std::optional<double> ReadRate(std::string_view text) {
  const std::pair<std::string_view, std::string_view> parts = absl::StrSplit(text, ':');
  int frames = 0;
  int seconds = 0;
  const bool known = absl::SimpleAtoi(parts.first, &frames) &&
                     absl::SimpleAtoi(parts.second, &seconds) && frames > 0 && seconds > 0;
  return known ? std::optional(static_cast<double>(frames) / seconds) : std::nullopt;
}

}  // namespace

absl::StatusOr<Y4mHeader> ParseY4mHeader(std::string_view tags) {
  Y4mHeader header;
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
      header.tags.frame_rate = ReadRate(tag.substr(1));
    } else if (tag[0] == 'I') {
      header.tags.interlaced = tag == "It" || tag == "Ib" || tag == "Im";
    } else if (tag == "XCOLORRANGE=FULL") {
      header.tags.full_range = true;
    } else if (absl::ConsumePrefix(&tag, "XYSCSS=")) {
      fallback = absl::AsciiStrToLower(tag);
    }
  }
  if (!sides[0] || !sides[1]) return Invalid("the Y4M header lacks its width or height");
  header.format.size = {*sides[0], *sides[1]};
  VMAFD_RETURN_IF_ERROR(ReadColour(colour.empty() ? fallback : colour, header));
  VMAFD_RETURN_IF_ERROR(Validate(header.format));
  return header;
}

}  // namespace vmafd
