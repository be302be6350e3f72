#pragma once

#include <atomic>
#include <cstdint>
#include <optional>
#include <string>
#include <thread>

#include "absl/status/status.h"
#include "client/job/feeder.h"

namespace vmafd {

// Sends one input's packets on a thread of its own, and records what the decoder tells of their
// pictures. The constructor's arguments must outlive it.
class PacketFeeder {
 public:
  PacketFeeder(Input& input, int number, const FeedOptions& options, ScoreStream& stream,
               FrameRecords& records);

  void Start();
  // Calls come one at a time, and none after Join().
  void OnDecoding(const DecodingProgress& progress);
  // Call it once the stream has its outcome.
  InputOutcome Join();

 private:
  absl::Status SendAll();
  // How many of the frames that are sent show that frame of the file.
  int UsesOf(int64_t file_frame) const;
  bool AgreesWithIndex(const PictureNote& note) const;
  void Distrust();

  Input& input_;
  const int number_;
  const FeedOptions options_;
  ScoreStream& stream_;
  FrameRecords& records_;
  // With an index: how many frames are sent.
  int64_t length_ = 0;
  std::atomic<bool> decoder_has_ended_ = false;
  // Why no more packets were sent, although there are some.
  absl::Status early_end_;
  InputOutcome outcome_;
  std::jthread thread_;
};

}  // namespace vmafd
