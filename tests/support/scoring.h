// Scores clips through the client library.
#pragma once

#include <cstdint>
#include <ostream>
#include <span>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "client/client.h"
#include "tests/support/clips.h"

namespace vmafd::test {

// All that a session said of one rendition.
struct Series {
  std::vector<std::string> columns;
  std::vector<FrameScores> frames;
  RenditionSummary summary;

  std::vector<double> Column(const std::string& name) const;
};

// Compares bits, so that NaN equals itself.
bool SameBits(std::span<const double> a, std::span<const double> b);
bool operator==(const Series& a, const Series& b);
void PrintTo(const Series& series, std::ostream* out);

// The test model and PSNR, on the formats of a reference and its renditions.
Request RequestFor(std::span<const Clip> inputs);

Picture PictureOf(const Clip& clip, int64_t frame);

// A client that does not wait for scores before it sends more.
inline constexpr int kNeverWait = 1 << 30;

// A lent picture touches a page that cannot be read, at its start and its end in turn, and is
// unmapped when it is given back.
enum class Sending : uint8_t { kWritten, kLent, kMixed };

// Sends the inputs in step, each to its own end. After each frame it waits for the scores that lie
// `lateness` frames behind the newest that can exist.
absl::StatusOr<std::vector<Series>> Score(Client& client, const Request& request,
                                          std::span<const Clip> inputs, int lateness = kNeverWait,
                                          Sending sending = Sending::kWritten);

}  // namespace vmafd::test
