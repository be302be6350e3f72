// What names a reference's frames to a daemon that keeps them.
#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <stop_token>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "client/job/frame_records.h"
#include "client/job/input.h"

namespace vmafd {

// A frame that is sent as it is has the hash of its picture. One that is sent as a packet has that
// of its codec, its preparation, and the packets from its key frame to its own. So a frame has the
// same hash in every range, and in every copy of its file.
class ReferenceHashes {
 public:
  // Reads the input's first frames, with a reader of its own. Null if they are too many, or if they
  // show a fault or a change, of which a job that does not read them could not warn.
  static std::unique_ptr<ReferenceHashes> Of(const Input& input, int64_t count,
                                             const std::stop_token& stop);

  const std::vector<FrameHash>& frames() const { return frames_; }
  // For each frame, unless they are sent as packets.
  const std::vector<FrameRecord>& records() const { return records_; }

  // These two fail if the file has changed since. Else a daemon would keep it under the old hashes.
  absl::Status CheckPacket(int64_t number, const Packet& packet) const;
  absl::Status CheckPicture(int64_t frame, std::span<const uint8_t> picture) const;

 private:
  bool ReadPackets(Input& input, int64_t count, const std::stop_token& stop);
  bool ReadPictures(Input& input, int64_t count, const std::stop_token& stop);
  absl::Status Changed() const;

  std::string name_;
  std::vector<FrameHash> frames_;
  std::vector<FrameRecord> records_;
  int64_t first_packet_ = 0;
  std::vector<std::string> packets_;
};

}  // namespace vmafd
