// Our own handling of packets. FFmpeg's decoders and the driver's have fuzzers of their own.

#include <algorithm>
#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "absl/log/check.h"
#include "absl/strings/str_split.h"
#include "media/container/bitstream_extras.h"
#include "media/container/packet_index.h"
#include "media/decode/annex_b.h"
#include "media/decode/checked_decoder.h"
#include "tests/fuzz/targets.h"

namespace vmafd::fuzz {
namespace {

// Does what each byte of a packet says, as a worker that has been taken over might.
class ObedientDecoder final : public Decoder {
 public:
  absl::Status Decode(const NumberedPacket* packet, PictureSink sink) override {
    if (packet == nullptr) return absl::OkStatus();
    for (const char order : packet->data) {
      if (order == '!') return absl::DataLossError("damage");
      const absl::Status status =
          sink({.packet = packet->number - (order & 7) + 1, .on_device = order < 0});
      if (!status.ok()) return status;
    }
    return absl::OkStatus();
  }
};

void CheckIndex(const std::vector<PacketIndex::Label>& labels) {
  const std::optional<PacketIndex> index = PacketIndex::From(labels);
  for (int64_t frame = 0; index && frame < index->frames(); ++frame) {
    CHECK_EQ(index->frame_of_packet[index->packet_of_frame[frame]], frame);
    CHECK_LE(index->KeyBefore(frame).packet, index->packet_of_frame[frame]);
    CHECK_LE(index->KeyBefore(frame).first_frame, frame);
  }
}

}  // namespace

bool FuzzPackets(std::string_view input) {
  const std::vector<std::string_view> parts = absl::StrSplit(input, '\n');
  for (const bool hevc : {false, true}) {
    AnnexBWriter writer(hevc);
    std::string rewritten;
    writer.Configure(parts[0]).IgnoreError();
    for (const std::string_view part : parts) {
      if (writer.Rewrite(part, rewritten).ok()) CHECK_LE(rewritten.size(), 4 * input.size());
    }
  }
  for (const char* codec : {"av1", "h264", "hevc"}) {
    FindExtras({codec}, input);
    FindExtras({codec, std::string(parts[0])}, parts.back());
  }
  std::vector<PacketIndex::Label> labels;
  CheckedDecoder decoder(
      [](Decoder::Manner, const absl::Status&) { return std::make_unique<ObedientDecoder>(); },
      2000);
  const auto ignore = [](const DecodedPicture&, const CheckedDecoder::Label&) {
    return absl::OkStatus();
  };
  absl::Status status;
  for (const std::string_view part : parts) {
    if (part.size() < 2) continue;
    const PacketIndex::Label& label =
        labels.emplace_back(part[0], (part[1] & 1) != 0, (part[1] & 2) != 0);
    if (status.ok())
      status = decoder.Decode(NumberedPacket{{std::string(part.substr(2)), label.time, label.key,
                                              label.hidden ? 0 : 1}},
                              ignore);
  }
  CheckIndex(labels);
  return status.ok() && decoder.Decode(std::nullopt, ignore).ok();
}

}  // namespace vmafd::fuzz
