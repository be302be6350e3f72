#include "base/format.h"

#include <array>
#include <utility>

#include "base/limits.h"
#include "base/status.h"

namespace vmafd {

absl::Status Validate(const Format& format) {
  const Size size = format.size;
  if (size.width < 1 || size.height < 1 || size.width > kMaxSide || size.height > kMaxSide) {
    return Invalid("the size ", ToString(size), " is impossible: each side must be from 1 to ",
                   kMaxSide);
  }
  if (size.area() > kMaxPixels) {
    return Invalid("the size ", ToString(size), " is above the limit of ", kMaxPixels, " pixels");
  }
  if (format.depth != 8 && format.depth != 10 && format.depth != 12 && format.depth != 16) {
    return Invalid("the bit depth ", format.depth, " is not supported: use 8, 10, 12 or 16");
  }
  const Colour& colour = format.colour;
  for (const auto& [name, code] : {std::pair{"matrix", colour.matrix},
                                   {"transfer", colour.transfer},
                                   {"primaries", colour.primaries}}) {
    if (code < 0 || code > 255)
      return Invalid("the colour ", name, " must be a code of H.273 from 0 to 255, not ", code);
  }
  const auto [numerator, denominator] = format.frame_rate;
  if (format.frame_rate != FrameRate() && (numerator < 1 || denominator < 1)) {
    return Invalid("the frame rate ", numerator, "/", denominator,
                   " is impossible: both numbers must be positive, or both 0 for unspecified");
  }
  return absl::OkStatus();
}

std::string ToString(Size size) { return absl::StrCat(size.width, "x", size.height); }

std::string ToString(const Format& format) {
  constexpr std::array kChroma = {"4:2:0", "4:2:2", "4:4:4", "monochrome"};
  return absl::StrCat(ToString(format.size), " ", kChroma[static_cast<int>(format.chroma)], " ",
                      format.depth, "-bit",
                      format.layout == Layout::kSemiPlanar ? " semi-planar" : "");
}

const char* PlaneName(int plane) { return std::array{"Y", "Cb", "Cr"}[plane]; }

}  // namespace vmafd
