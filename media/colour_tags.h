// The names and the meanings of the colour tags in base/format.h.
#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "base/format.h"

namespace vmafd {

// Code points of H.273.
inline constexpr int kMatrixBt709 = 1;
inline constexpr int kMatrixBt601 = 6;
inline constexpr int kMatrixBt2020 = 9;

enum class ColourTag : uint8_t { kRange, kMatrix, kTransfer, kPrimaries };
inline constexpr std::array kColourTags = {ColourTag::kRange, ColourTag::kMatrix,
                                           ColourTag::kTransfer, ColourTag::kPrimaries};

// "range", "matrix", "transfer" or "primaries", which is also the flag that overrides it.
const char* TagName(ColourTag tag);
// FFmpeg's name of the value, such as "bt709", or "limited" or "full". Empty if it is unspecified.
std::string ValueName(ColourTag tag, const Colour& colour);
// Sets the tag from such a name, from a common one such as "pq", or from a code point.
absl::Status ParseValue(ColourTag tag, std::string_view text, Colour& colour);

// Whether both state the tag, and mean different things. BT.601's matrix has two codes, and the
// transfer of BT.709 has four.
bool Differ(ColourTag tag, const Colour& one, const Colour& other);
// `colour`, with the tags that it leaves unspecified taken from `fallback`.
Colour FilledIn(Colour colour, const Colour& fallback);

bool IsBt601(int matrix);
// Whether the transfer function is PQ or HLG.
bool IsHdr(const Colour& colour);
// Whether ColourConverter knows the matrix. It lacks those that are no weighted sum of R, G and B.
bool IsConvertibleMatrix(int matrix);

}  // namespace vmafd
