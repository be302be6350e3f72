// All that an engine can decode with: the GPU's decoders, and software that its owner supplies.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <stop_token>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "base/packet.h"
#include "engine/decode/decoder_turns.h"
#include "engine/engine.h"
#include "media/decode/decoder.h"

namespace vmafd {

class NvdecPool;

// Calls come from any thread, and must be quick.
class DecodingObserver {
 public:
  virtual ~DecodingObserver() = default;

  virtual void OnPictureDecoded(bool /*hardware*/, bool /*damaged*/) {}
  // A decoder has worked that long without waiting for packets, for room or for its turn.
  virtual void OnDecoderBusy(bool /*hardware*/, double /*seconds*/) {}
};

struct DecoderOptions {
  // Why the GPU's decoders are not to be used, or empty.
  std::string why_no_hardware;
  // Thread-safe. A decoder's calls end soon after a stop is requested.
  std::function<absl::StatusOr<std::unique_ptr<Decoder>>(const SoftwareDecoderOrder&,
                                                         std::stop_token)>
      open_software;
  std::vector<std::string> software_codecs;
};

// Thread-safe. The engine and the observer outlive it, and it outlives the sessions that use it.
class Decoders {
 public:
  // The observer may be null.
  Decoders(Engine& engine, DecoderOptions options, DecodingObserver* observer);
  ~Decoders();

  DecodingOffer offer() const;
  // Why the GPU decodes nothing, or empty.
  const std::string& why_no_hardware() const { return options_.why_no_hardware; }
  // Why it does not decode such a stream, or empty.
  std::string WhyNotHardware(const std::string& codec, const Format& format) const;
  // How many decoders of that kind are fully busy when the kind is.
  int capacity(bool hardware) const;

  // For admission: the most device memory that a hardware decoder takes.
  static size_t HardwareBytes(const Format& format);
  // The share of all decoders of that kind that one frame takes for one second.
  double SharePerFrame(bool hardware, const Format& format) const;

  // A new session's place in the line for new decoders. Live ones go first.
  int64_t NextRank(bool live) { return ++sessions_ + (live ? INT64_MIN : 0); }

  Engine& engine() const { return engine_; }
  DecodingObserver& observer() const { return observer_; }
  const DecoderOptions& options() const { return options_; }
  // Only if there is hardware.
  NvdecPool& hardware() const { return *pool_; }
  DecoderTurns& turns() { return *turns_; }

 private:
  absl::Status OpenHardware();

  Engine& engine_;
  DecoderOptions options_;
  DecodingObserver no_observer_;
  DecodingObserver& observer_;
  std::unique_ptr<NvdecPool> pool_;
  std::optional<DecoderTurns> turns_;
  std::atomic<int64_t> sessions_ = 0;
};

}  // namespace vmafd
