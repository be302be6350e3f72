#include "engine/decode/decoders.h"

#include <algorithm>
#include <utility>

#include "base/cores.h"
#include "base/status.h"
#include "engine/decode/nvdec_pool.h"

namespace vmafd {
namespace {

// Of a master at 1080p and 8 bits: the frames a second of one of the GPU's engines, and of a core.
constexpr double kEngineRate = 400;
constexpr double kCoreRate = 50;
constexpr double kBytesOf1080p = 1920 * 1080 * 1.5;
constexpr int kMostSoftwareSessions = 8;

}  // namespace

Decoders::Decoders(Engine& engine, DecoderOptions options, DecodingObserver* observer)
    : engine_(engine),
      options_(std::move(options)),
      observer_(observer != nullptr ? *observer : no_observer_) {
  if (options_.why_no_hardware.empty()) options_.why_no_hardware = OpenHardware().message();
}

Decoders::~Decoders() = default;

absl::Status Decoders::OpenHardware() {
  if (engine_.device().backend() != Backend::kCuda)
    return absl::FailedPreconditionError("the back end is the CPU");
  VMAFD_ASSIGN_OR_RETURN(const std::unique_ptr<Stream> stream, engine_.device().CreateStream());
  // Unused decoders take only what sessions have not reserved, and a quarter of the budget at most.
  const auto idle_room = [this] {
    const size_t budget = engine_.device_budget();
    return std::min(budget / 4, budget - engine_.reserved().device_bytes_with_workspace());
  };
  VMAFD_ASSIGN_OR_RETURN(pool_, NvdecPool::Create(stream->context(), idle_room));
  turns_.emplace(capacity(/*hardware=*/true));
  return absl::OkStatus();
}

DecodingOffer Decoders::offer() const {
  // A session has at least two inputs.
  return {pool_ != nullptr ? pool_->codecs() : std::vector<std::string>(), options_.software_codecs,
          capacity(/*hardware=*/true) / 2,
          std::clamp(capacity(/*hardware=*/false) / 2, 1, kMostSoftwareSessions)};
}

std::string Decoders::WhyNotHardware(const std::string& codec, const Format& format) const {
  return pool_ != nullptr ? pool_->WhyNot(codec, format) : options_.why_no_hardware;
}

int Decoders::capacity(bool hardware) const {
  if (!hardware) return UsableCores();
  return pool_ != nullptr ? 2 * pool_->engines() : 0;
}

size_t Decoders::HardwareBytes(const Format& format) { return NvdecPool::BytesFor(format); }

double Decoders::SharePerFrame(bool hardware, const Format& format) const {
  // The hardware takes no longer for deep samples.
  const Format shallow = {format.size, 8, format.chroma};
  const double rate = hardware ? kEngineRate * pool_->engines() : kCoreRate * UsableCores();
  return static_cast<double>(shallow.frame_bytes()) / kBytesOf1080p / rate;
}

}  // namespace vmafd
