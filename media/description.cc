#include "media/description.h"

#include <array>
#include <cstddef>

#include "absl/strings/str_cat.h"

namespace vmafd {

std::string ToString(const Crop& crop) {
  return absl::StrCat(ToString(crop.size), "+", crop.left, "+", crop.top);
}

const char* FieldOrderName(FieldOrder order) {
  return std::array{"progressive", "top", "bottom", "mixed"}[static_cast<int>(order)];
}

std::string ToString(std::span<const StreamSummary> streams) {
  std::string text;
  for (size_t i = 0; i < streams.size(); ++i) {
    const StreamSummary& stream = streams[i];
    absl::StrAppend(&text, i > 0 ? "; " : "", i, ": ", stream.codec);
    if (stream.size.area() > 0) absl::StrAppend(&text, " ", ToString(stream.size));
    if (stream.bits_per_second > 0)
      absl::StrAppend(&text, " ", (stream.bits_per_second + 500) / 1000, " kb/s");
    if (stream.is_default) text += " (default)";
  }
  return text;
}

}  // namespace vmafd
