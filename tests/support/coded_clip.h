// A compressed file as packets in memory, for sessions of the C++ library.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "client/client.h"

namespace vmafd::test {

struct CodedClip {
  static CodedClip Read(const std::string& path);

  // Overwrites some bytes in the middle of that packet.
  void Damage(size_t packet);

  Format format;
  Codec codec;
  std::vector<Packet> packets;
};

// Enters the clips' formats and codings. The first is the reference.
Request WithCodings(Request request, std::span<const CodedClip> clips);

struct CodedScores {
  std::vector<std::vector<double>> values;
  // The frames of any input that were flagged.
  int damaged = 0;

  bool operator==(const CodedScores&) const = default;
};

// Sends a packet of each clip in turn, on this thread.
absl::StatusOr<CodedScores> ScorePackets(Client& client, const Request& request,
                                         std::span<const CodedClip> clips);

}  // namespace vmafd::test
