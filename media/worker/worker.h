// Software decoding of a client's bytes, in a confined process whose crash fails one session.
#pragma once

#include <chrono>
#include <memory>
#include <stop_token>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "media/decode/decoder.h"

namespace vmafd {

// A worker is this very program, with this as its only argument. Its main must then return what
// RunDecodingWorker does.
inline constexpr char kWorkerArgument[] = "--be_a_decoding_worker";
int RunDecodingWorker();

// Each decoder has a new process, which its destruction kills. Once `stop` is requested, its calls
// give CANCELLED. They fail if the process takes or says nothing for as long as `patience`.
absl::StatusOr<std::unique_ptr<Decoder>> OpenWorkerDecoder(std::chrono::milliseconds patience,
                                                           const SoftwareDecoderOrder& order,
                                                           std::stop_token stop);

// Asks a worker for the codecs that it decodes, which also shows that workers can run here.
absl::StatusOr<std::vector<std::string>> WorkerCodecs();

}  // namespace vmafd
