#include "media/colour_tags.h"

#include <algorithm>
#include <span>

#include "absl/strings/numbers.h"
#include "absl/strings/str_join.h"
#include "base/status.h"
#include "base/text.h"

namespace vmafd {
namespace {

struct NamedCode {
  std::string_view name;
  int code;
};

// Of two names for one code, the first is printed.
constexpr NamedCode kRanges[] = {{"limited", 1}, {"full", 2}, {"tv", 1}, {"pc", 2}};
constexpr NamedCode kMatrices[] = {{"bt709", 1},     {"fcc", 4},      {"bt470bg", 5},
                                   {"smpte170m", 6}, {"bt601", 6},    {"smpte240m", 7},
                                   {"ycgco", 8},     {"bt2020nc", 9}, {"bt2020", 9},
                                   {"bt2020c", 10},  {"ictcp", 14},   {"ipt-c2", 15}};
constexpr NamedCode kTransfers[] = {
    {"bt709", 1},     {"bt470m", 4},     {"bt470bg", 5},       {"smpte170m", 6},
    {"smpte240m", 7}, {"linear", 8},     {"iec61966-2-4", 11}, {"iec61966-2-1", 13},
    {"srgb", 13},     {"bt2020-10", 14}, {"bt2020-12", 15},    {"smpte2084", 16},
    {"pq", 16},       {"smpte428", 17},  {"arib-std-b67", 18}, {"hlg", 18}};
constexpr NamedCode kPrimaries[] = {{"bt709", 1},     {"bt470m", 4},    {"bt470bg", 5},
                                    {"smpte170m", 6}, {"smpte240m", 7}, {"film", 8},
                                    {"bt2020", 9},    {"smpte428", 10}, {"smpte431", 11},
                                    {"smpte432", 12}, {"p3", 12}};

std::span<const NamedCode> NamesOf(ColourTag tag) {
  return std::array<std::span<const NamedCode>, 4>{kRanges, kMatrices, kTransfers,
                                                   kPrimaries}[static_cast<int>(tag)];
}

int CodeOf(ColourTag tag, const Colour& colour) {
  return std::array{static_cast<int>(colour.range), colour.matrix, colour.transfer,
                    colour.primaries}[static_cast<int>(tag)];
}

void SetCode(ColourTag tag, int code, Colour& colour) {
  if (tag == ColourTag::kRange) colour.range = static_cast<ColourRange>(code);
  if (tag == ColourTag::kMatrix) colour.matrix = code;
  if (tag == ColourTag::kTransfer) colour.transfer = code;
  if (tag == ColourTag::kPrimaries) colour.primaries = code;
}

bool IsStated(ColourTag tag, const Colour& colour) {
  return CodeOf(tag, colour) != CodeOf(tag, Colour());
}

// One code for all that mean the same.
int Meaning(ColourTag tag, const Colour& colour) {
  const int code = CodeOf(tag, colour);
  if (tag == ColourTag::kMatrix && IsBt601(code)) return kMatrixBt601;
  if (tag == ColourTag::kTransfer && (code == 6 || code == 14 || code == 15)) return 1;
  return tag == ColourTag::kPrimaries && code == 7 ? 6 : code;
}

}  // namespace

const char* TagName(ColourTag tag) {
  return std::array{"range", "matrix", "transfer", "primaries"}[static_cast<int>(tag)];
}

std::string ValueName(ColourTag tag, const Colour& colour) {
  if (!IsStated(tag, colour)) return "";
  const std::span<const NamedCode> names = NamesOf(tag);
  const auto found = std::ranges::find(names, CodeOf(tag, colour), &NamedCode::code);
  return found != names.end() ? std::string(found->name) : absl::StrCat(CodeOf(tag, colour));
}

absl::Status ParseValue(ColourTag tag, std::string_view text, Colour& colour) {
  const std::span<const NamedCode> names = NamesOf(tag);
  const auto found = std::ranges::find(names, text, &NamedCode::name);
  const bool has_codes = tag != ColourTag::kRange;
  int code = found != names.end() ? found->code : 0;
  if (code == 0 && !(has_codes && absl::SimpleAtoi(text, &code) && code > 0 && code < 256 &&
                     code != Colour::kUnspecified)) {
    const auto name = [](std::string* out, const NamedCode& one) { out->append(one.name); };
    return Invalid("must be one of ", absl::StrJoin(names, ", ", name),
                   has_codes ? ", or a code of H.273" : "", ", not ", Quoted(text));
  }
  SetCode(tag, code, colour);
  return absl::OkStatus();
}

bool Differ(ColourTag tag, const Colour& one, const Colour& other) {
  return IsStated(tag, one) && IsStated(tag, other) && Meaning(tag, one) != Meaning(tag, other);
}

Colour FilledIn(Colour colour, const Colour& fallback) {
  for (const ColourTag tag : kColourTags) {
    if (!IsStated(tag, colour)) SetCode(tag, CodeOf(tag, fallback), colour);
  }
  return colour;
}

bool IsBt601(int matrix) { return matrix == 5 || matrix == kMatrixBt601; }

bool IsHdr(const Colour& colour) { return colour.transfer == 16 || colour.transfer == 18; }

bool IsConvertibleMatrix(int matrix) {
  return matrix == kMatrixBt709 || matrix == Colour::kUnspecified || (matrix >= 4 && matrix <= 7) ||
         matrix == kMatrixBt2020;
}

}  // namespace vmafd
