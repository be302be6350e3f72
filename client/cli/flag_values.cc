#include "client/cli/flag_values.h"

#include <cmath>
#include <set>

#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "base/limits.h"
#include "base/status.h"
#include "base/text.h"

namespace vmafd {
namespace {

using Pair = std::pair<std::string, std::string>;

absl::StatusOr<int64_t> ParseWithin(const std::string& text, int64_t least, int64_t most) {
  int64_t value = 0;
  const bool is_number = absl::StrContainsIgnoreCase(text, "0x") ? absl::SimpleHexAtoi(text, &value)
                                                                 : absl::SimpleAtoi(text, &value);
  if (is_number && value >= least && value <= most) return value;
  return Invalid("must be a whole number from ", least, " to ", most, ", not ", Quoted(text));
}

}  // namespace

absl::StatusOr<int> ParseInteger(const std::string& text, int least, int most) {
  VMAFD_ASSIGN_OR_RETURN(const int64_t value, ParseWithin(text, least, most));
  return static_cast<int>(value);
}

absl::StatusOr<int64_t> ParseCount(const std::string& text) {
  return ParseWithin(text, 0, kMaxFrameIndex);
}

absl::StatusOr<int64_t> ParseLimit(const std::string& text) {
  return text == "-1" ? 0 : ParseCount(text);
}

absl::StatusOr<int64_t> ParseMask(const std::string& text) {
  if (uint64_t bits = 0; text.starts_with("0x") && absl::SimpleHexAtoi(text, &bits))
    return static_cast<int64_t>(bits);
  return ParseWithin(text, INT64_MIN, INT64_MAX);
}

absl::StatusOr<double> ParseRate(const std::string& text) {
  const Pair parts = absl::StrSplit(text, absl::MaxSplits('/', 1));
  double above = 0;
  double below = 1;
  if (absl::SimpleAtod(parts.first, &above) &&
      (parts.first == text || absl::SimpleAtod(parts.second, &below)) && above / below >= 1e-6 &&
      above / below <= 1e9)
    return above / below;
  return Invalid("must be a number or a fraction above 0, not ", Quoted(text));
}

absl::StatusOr<Size> ParseSize(const std::string& text) {
  const Pair sides = absl::StrSplit(text, absl::MaxSplits('x', 1));
  Size size;
  if (absl::SimpleAtoi(sides.first, &size.width) && absl::SimpleAtoi(sides.second, &size.height))
    return size;
  return Invalid("the size must be WIDTHxHEIGHT, not ", Quoted(text));
}

absl::StatusOr<Format> RawFormat(Size size, const std::string& name, std::optional<int> depth) {
  static constexpr struct {
    std::string_view name;
    Chroma chroma;
    // Not 0 for a semi-planar format, whose name gives its depth.
    int depth;
  } kFormats[] = {{"420", Chroma::k420, 0},  {"422", Chroma::k422, 0},  {"444", Chroma::k444, 0},
                  {"400", Chroma::kMono, 0}, {"nv12", Chroma::k420, 8}, {"p010", Chroma::k420, 10}};
  for (const auto& known : kFormats) {
    if (known.name != name) continue;
    if (known.depth == 0 && !depth) return Invalid("raw input needs a bit depth");
    if (known.depth != 0 && depth.value_or(known.depth) != known.depth) {
      return Invalid(name, " has ", known.depth, " bits, not ", *depth);
    }
    const Format format = {size, depth.value_or(known.depth), known.chroma,
                           known.depth == 0 ? Layout::kPlanar : Layout::kSemiPlanar};
    VMAFD_RETURN_IF_ERROR(Validate(format));
    return format;
  }
  return Invalid("the pixel format must be 420, 422, 444, 400, nv12 or p010, not ", Quoted(name));
}

absl::StatusOr<Format> ParseRaw(const std::string& text) {
  const std::vector<std::string> parts = absl::StrSplit(text, ':');
  if (parts.size() < 2 || parts.size() > 3)
    return Invalid("must be as 1280x720:420:10 or 1280x720:nv12");
  VMAFD_ASSIGN_OR_RETURN(const Size size, ParseSize(parts[0]));
  std::optional<int> depth;
  if (parts.size() == 3) {
    VMAFD_ASSIGN_OR_RETURN(depth, ParseInteger(parts[2], 8, 16));
  }
  return RawFormat(size, parts[1], depth);
}

absl::StatusOr<Crop> ParseCrop(const std::string& text) {
  const std::vector<std::string> parts = absl::StrSplit(text, '+');
  Crop crop;
  if (parts.size() != 3 || !absl::SimpleAtoi(parts[1], &crop.left) ||
      !absl::SimpleAtoi(parts[2], &crop.top) || crop.left < 0 || crop.top < 0) {
    return Invalid("must be WIDTHxHEIGHT+LEFT+TOP or auto, not ", Quoted(text));
  }
  VMAFD_ASSIGN_OR_RETURN(crop.size, ParseSize(parts[0]));
  VMAFD_RETURN_IF_ERROR(Validate(Format{crop.size}));
  return crop;
}

absl::StatusOr<double> ParseAspect(const std::string& text) {
  const absl::StatusOr<double> ratio = ParseRate(absl::StrReplaceAll(text, {{":", "/"}}));
  return ratio.ok() ? ratio : Invalid("must be as 16:9 or 2.39, not ", Quoted(text));
}

absl::StatusOr<int> ParseRightAngle(const std::string& text) {
  const absl::StatusOr<int> degrees = ParseInteger(text, -270, 270);
  if (degrees.value_or(1) % 90 == 0) return (*degrees + 360) % 360;
  return Invalid("must be 0, 90, 180 or 270, not ", Quoted(text));
}

absl::StatusOr<Deinterlace> ParseDeinterlace(const std::string& text) {
  if (text == "frames") return Deinterlace::kFrames;
  if (text == "fields") return Deinterlace::kFields;
  return Invalid("must be frames or fields, not ", Quoted(text));
}

absl::StatusOr<FieldOrder> ParseFieldOrder(const std::string& text) {
  for (const FieldOrder order :
       {FieldOrder::kProgressive, FieldOrder::kTopFirst, FieldOrder::kBottomFirst}) {
    if (text == FieldOrderName(order)) return order;
  }
  return Invalid("must be progressive, top or bottom, not ", Quoted(text));
}

absl::StatusOr<ClipRange> ParseRange(const std::string& text) {
  const Pair ends = absl::StrSplit(text, absl::MaxSplits('-', 1));
  ClipRange range;
  int64_t last = kMaxFrameIndex - 1;
  if (ends.first == text || !absl::SimpleAtoi(ends.first, &range.begin) ||
      !(ends.second.empty() || absl::SimpleAtoi(ends.second, &last)) || last < range.begin ||
      last >= kMaxFrameIndex) {
    return Invalid("must be FIRST-LAST or FIRST-, not ", Quoted(text));
  }
  if (!ends.second.empty()) range.end = last + 1;
  return range;
}

absl::StatusOr<std::vector<int64_t>> ParseFrameList(const std::string& text) {
  std::set<int64_t> frames;
  for (const std::string_view item : absl::StrSplit(text, ',')) {
    VMAFD_ASSIGN_OR_RETURN(const int64_t frame, ParseCount(std::string(item)));
    frames.insert(frame);
  }
  return std::vector(frames.begin(), frames.end());
}

absl::StatusOr<std::vector<double>> ParsePercentiles(const std::string& text) {
  std::vector<double> percentiles;
  for (const std::string_view part : absl::StrSplit(text, ',')) {
    double& value = percentiles.emplace_back();
    if (!absl::SimpleAtod(part, &value) || !(value >= 0 && value <= 100))
      return Invalid("must list numbers from 0 to 100, not ", Quoted(part));
  }
  return percentiles;
}

}  // namespace vmafd
