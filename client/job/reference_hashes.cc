#include "client/job/reference_hashes.h"

#include <algorithm>
#include <map>
#include <optional>
#include <string_view>

#include "absl/strings/str_cat.h"
#include "base/sha256.h"

namespace vmafd {
namespace {

// More than a daemon's default budget holds of any size. It bounds the thumbnails here.
constexpr int64_t kMostFrames = 32768;

FrameHash Shortened(std::string_view hash) {
  FrameHash start;
  std::copy_n(hash.begin(), start.size(), start.begin());
  return start;
}

FrameHash HashOf(std::span<const uint8_t> picture) {
  return Shortened(Sha256({reinterpret_cast<const char*>(picture.data()), picture.size()}));
}

// The time is part of what a daemon keeps.
std::string HashOf(const Packet& packet) {
  return Sha256(
      absl::StrCat(Sha256(packet.data), packet.time.value_or(0), " ", packet.configuration));
}

std::string HashOfCoding(const Input& input) {
  const Codec& codec = input.reader.compressed()->codec();
  const Crop crop = input.preparation.crop.value_or(Crop());
  return Sha256(absl::StrCat(codec.name, " ", codec.tag, " ", codec.bits_per_sample, " ",
                             ToString(input.format), " ", crop.left, " ", crop.top, " ",
                             input.converts_range() ? 1 + input.full_range() : 0, " ",
                             codec.configuration));
}

}  // namespace

std::unique_ptr<ReferenceHashes> ReferenceHashes::Of(const Input& input, int64_t count,
                                                     const std::stop_token& stop) {
  if (count <= 0 || count > kMostFrames) return nullptr;
  // Scoring reports whatever is wrong with the input.
  absl::StatusOr<Input> own = input.Reopen(0, stop);
  if (!own.ok()) return nullptr;
  own->has_met_change = nullptr;
  own->GoNear(own->FileFrame(0));
  auto hashes = std::make_unique<ReferenceHashes>();
  hashes->name_ = input.name();
  if (!(input.sends_packets ? hashes->ReadPackets(*own, count, stop)
                            : hashes->ReadPictures(*own, count, stop)))
    return nullptr;
  const CompressedReader* reader = own->reader.compressed();
  return reader == nullptr || reader->faults().empty() ? std::move(hashes) : nullptr;
}

bool ReferenceHashes::ReadPackets(Input& input, int64_t count, const std::stop_token& stop) {
  CompressedReader& reader = *input.reader.compressed();
  const auto [first, last] = input.PacketsOf(count);
  first_packet_ = first;
  while (first + std::ssize(packets_) <= last) {
    const std::optional<Packet> packet = reader.NextPacket().value_or(std::nullopt);
    if (!packet || stop.stop_requested()) return false;
    packets_.push_back(HashOf(*packet));
  }
  // For each key frame, the hashes of its first so many packets.
  std::map<int64_t, std::vector<std::string>> chains;
  for (int64_t frame = 0; frame < count; ++frame) {
    const int64_t file_frame = input.FileFrame(frame);
    if (reader.ChangeAt(file_frame) != nullptr) return false;
    const int64_t key = input.index->KeyBefore(file_frame).packet;
    const int64_t length = input.index->packet_of_frame[file_frame] + 1 - key;
    std::vector<std::string>& chain = chains[key];
    if (chain.empty()) chain.push_back(HashOfCoding(input));
    while (std::ssize(chain) <= length)
      chain.push_back(Sha256(chain.back() + packets_[key - first + chain.size() - 1]));
    frames_.push_back(Shortened(chain[length]));
  }
  return true;
}

bool ReferenceHashes::ReadPictures(Input& input, int64_t count, const std::stop_token& stop) {
  while (std::ssize(frames_) < count) {
    const std::optional<VideoReader::Frame> frame = input.Next().value_or(std::nullopt);
    if (!frame || frame->damaged || frame->changed != nullptr || stop.stop_requested())
      return false;
    const PictureBytes picture = input.ReadPicture(*frame).value_or(nullptr);
    if (picture == nullptr) return false;
    frames_.push_back(HashOf(*picture));
    records_.push_back({{frame->index, frame->time},
                        std::make_shared<Thumbnail>(MakeThumbnail(input.format, *picture))});
  }
  return true;
}

absl::Status ReferenceHashes::CheckPacket(int64_t number, const Packet& packet) const {
  const int64_t place = number - first_packet_;
  return place >= std::ssize(packets_) || packets_[place] == HashOf(packet) ? absl::OkStatus()
                                                                            : Changed();
}

absl::Status ReferenceHashes::CheckPicture(int64_t frame, std::span<const uint8_t> picture) const {
  return frame >= std::ssize(frames_) || frames_[frame] == HashOf(picture) ? absl::OkStatus()
                                                                           : Changed();
}

absl::Status ReferenceHashes::Changed() const {
  return absl::DataLossError(name_ + " has changed while it was read");
}

}  // namespace vmafd
