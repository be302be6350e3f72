// Decides for each compressed input who decodes it.
#pragma once

#include <cstdint>
#include <span>
#include <string>

#include "base/packet.h"
#include "client/job/options.h"
#include "client/job/pairing.h"
#include "engine/scores/results.h"

namespace vmafd {

bool AnyCompressed(const Pairing& pairing);
bool AnySendsPackets(const Pairing& pairing);

// Sets which inputs send packets. With `why_none`, none does, and that is given as the reason.
void ChooseRoutes(const JobOptions& job, const DecodingOffer& offer, bool is_fleet,
                  const std::string& why_none, Pairing& pairing);

// The request for a session of these inputs, which send at most that many frames. 0 for all.
Request RequestFor(Request request, std::span<const Input> inputs, int64_t most_frames);

// Enters the acceptance's decoders into the inputs that send packets.
void NameDecoders(const JobOptions& job, const Acceptance& acceptance, Pairing& pairing);

// What keeps a daemon from being asked to keep the reference, once the routes are chosen, or empty.
std::string WhyNotKept(const JobOptions& job, const Pairing& pairing);

}  // namespace vmafd
