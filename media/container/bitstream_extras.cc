#include "media/container/bitstream_extras.h"

#include <bit>
#include <cstddef>
#include <cstdint>
#include <string>

#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "media/decode/annex_b.h"

namespace vmafd {
namespace {

using namespace std::string_view_literals;

// Gives 0 at the end.
uint8_t TakeByte(std::string_view& bytes) {
  if (bytes.empty()) return 0;
  const auto byte = static_cast<uint8_t>(bytes[0]);
  bytes.remove_prefix(1);
  return byte;
}

// AV1's numbers have seven bits in each byte, the low ones first.
size_t TakeAv1Number(std::string_view& bytes) {
  size_t number = 0;
  for (int shift = 0; shift < 56; shift += 7) {
    const uint8_t byte = TakeByte(bytes);
    number |= size_t{byte & 0x7fu} << shift;
    if (byte < 0x80) break;
  }
  return number;
}

// film_grain_params_present is a sequence header's last bit. A 1 and then zeros follow it.
bool LastBitOf(std::string_view header) {
  const size_t last = header.find_last_not_of('\0');
  if (last == std::string_view::npos || last == 0) return false;
  const unsigned bits =
      static_cast<uint8_t>(header[last - 1]) << 8 | static_cast<uint8_t>(header[last]);
  return (bits >> (std::countr_zero(bits) + 1) & 1) != 0;
}

bool Av1HasGrain(std::string_view units) {
  constexpr int kSequenceHeader = 1;
  while (!units.empty()) {
    const uint8_t header = TakeByte(units);
    const bool has_extension = (header & 4) != 0;
    const bool has_size = (header & 2) != 0;
    if (has_extension) TakeByte(units);
    const size_t size = has_size ? TakeAv1Number(units) : units.size();
    if (size > units.size()) break;
    if (header >> 3 == kSequenceHeader) return LastBitOf(units.substr(0, size));
    units.remove_prefix(size);
  }
  return false;
}

// A message's type and size are each a sum of bytes, up to one that is not 255.
size_t TakeSum(std::string_view& bytes) {
  size_t sum = 0;
  for (uint8_t byte = 255; byte == 255; sum += byte) byte = TakeByte(bytes);
  return sum;
}

void ReadMessages(std::string_view escaped, BitstreamExtras& extras) {
  constexpr size_t kFilmGrain = 19;
  constexpr size_t kDisplayOrientation = 47;
  const std::string plain = absl::StrReplaceAll(escaped, {{"\0\0\3"sv, "\0\0"sv}});
  for (std::string_view rest = plain; !rest.empty();) {
    const size_t type = TakeSum(rest);
    const size_t size = TakeSum(rest);
    if (size > rest.size()) return;
    // The first bit of either takes it back.
    const bool holds = size > 0 && static_cast<uint8_t>(rest[0]) < 0x80;
    extras.film_grain |= type == kFilmGrain && holds;
    extras.orientation |= type == kDisplayOrientation && holds;
    rest.remove_prefix(size);
  }
}

}  // namespace

BitstreamExtras FindExtras(const Codec& codec, std::string_view packet) {
  if (codec.name == "av1") return {.film_grain = Av1HasGrain(packet)};
  BitstreamExtras extras;
  const bool hevc = codec.name == "hevc";
  AnnexBWriter writer(hevc);
  std::string units;
  if ((!hevc && codec.name != "h264") || !writer.Configure(codec.configuration).ok() ||
      !writer.Rewrite(packet, units).ok())
    return extras;
  for (const std::string_view unit : absl::StrSplit(units, "\0\0\1"sv)) {
    if (unit.size() < 2) continue;
    const bool has_messages = hevc ? (unit[0] >> 1 & 0x3f) == 39 : (unit[0] & 0x1f) == 6;
    if (has_messages) ReadMessages(unit.substr(hevc ? 2 : 1), extras);
  }
  return extras;
}

}  // namespace vmafd
