#include "media/decode/annex_b.h"

#include <cstddef>
#include <cstdint>
#include <optional>

namespace vmafd {
namespace {

constexpr std::string_view kStartCode("\0\0\1", 3);
// Where the boxes say how long a length is. Their lists follow.
constexpr size_t kAvcLengthPlace = 4;
constexpr size_t kHevcLengthPlace = 21;

// Takes a big-endian number off the front.
std::optional<size_t> TakeNumber(std::string_view& bytes, int count) {
  if (std::ssize(bytes) < count) return std::nullopt;
  size_t number = 0;
  for (const char byte : bytes.substr(0, count)) number = number << 8 | static_cast<uint8_t>(byte);
  bytes.remove_prefix(count);
  return number;
}

bool MoveUnit(std::string_view& bytes, int length_bytes, std::string& out) {
  const std::optional<size_t> length = TakeNumber(bytes, length_bytes);
  if (!length || *length > bytes.size()) return false;
  if (*length > 0) out.append(kStartCode).append(bytes.substr(0, *length));
  bytes.remove_prefix(*length);
  return true;
}

// A list is a count, of which `mask` has the bits, and that many units.
bool MoveList(std::string_view& bytes, int count_bytes, size_t mask, std::string& out) {
  const std::optional<size_t> count = TakeNumber(bytes, count_bytes);
  for (size_t i = 0; count && i < (*count & mask); ++i) {
    if (!MoveUnit(bytes, 2, out)) return false;
  }
  return count.has_value();
}

bool MoveHevcLists(std::string_view bytes, std::string& out) {
  const std::optional<size_t> lists = TakeNumber(bytes, 1);
  for (size_t i = 0; lists && i < *lists; ++i) {
    // The first byte is the type of its units.
    if (!TakeNumber(bytes, 1) || !MoveList(bytes, 2, 0xffff, out)) return false;
  }
  return lists.has_value();
}

}  // namespace

absl::Status AnnexBWriter::Configure(std::string_view configuration) {
  length_bytes_ = 0;
  parameter_sets_.clear();
  if (configuration.empty() || configuration.starts_with(kStartCode) ||
      configuration.starts_with(std::string_view("\0\0\0\1", 4))) {
    parameter_sets_ = configuration;
    return absl::OkStatus();
  }
  if (const size_t place = hevc_ ? kHevcLengthPlace : kAvcLengthPlace;
      configuration.size() > place) {
    length_bytes_ = (configuration[place] & 3) + 1;
    std::string_view lists = configuration.substr(place + 1);
    if (hevc_ ? MoveHevcLists(lists, parameter_sets_)
              : MoveList(lists, 1, 0x1f, parameter_sets_) &&
                    MoveList(lists, 1, 0xff, parameter_sets_))
      return absl::OkStatus();
  }
  return absl::DataLossError("its configuration is cut short");
}

absl::Status AnnexBWriter::Rewrite(std::string_view packet, std::string& out) {
  out = parameter_sets_;
  parameter_sets_.clear();
  if (length_bytes_ == 0) out.append(packet);
  while (length_bytes_ > 0 && !packet.empty()) {
    if (!MoveUnit(packet, length_bytes_, out))
      return absl::DataLossError("a unit is longer than its packet");
  }
  return absl::OkStatus();
}

}  // namespace vmafd
