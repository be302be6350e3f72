// Opens a job's inputs, lines them up as the flags ask, and says what looks wrong with each pair.
#pragma once

#include <stop_token>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "client/cli/command_line.h"
#include "client/cli/input/feeder.h"
#include "client/cli/input/input.h"

namespace vmafd {

// What there is to say of one rendition.
struct Remarks {
  // The score may not mean what the user thinks.
  std::vector<std::string> warnings;
  std::vector<std::string> notes;
  std::vector<std::string> conversions;
};

struct Pairing {
  std::vector<Input> inputs;
  // With the formats, the range and the options that tags choose.
  Request request;
  std::vector<Remarks> remarks;
};

absl::StatusOr<Pairing> OpenInputs(const CommandLine& command, const std::stop_token& stop);

// How many frames to send, or 0 for all.
int64_t FrameLimit(const CommandLine& command, const Request& request,
                   const Acceptance& acceptance);

// What feeding has shown. Fails if the rendition's scores stop at a frame that is cut.
absl::Status Review(const Pairing& pairing, int rendition, std::span<const Fed> fed,
                    bool interrupted, std::vector<std::string>& warnings);

}  // namespace vmafd
