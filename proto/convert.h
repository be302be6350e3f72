// Between the messages of vmafd.v1 and the plain types that mirror them.
#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "engine/scores/request.h"
#include "engine/scores/results.h"
#include "grpcpp/support/status.h"
#include "vmafd/v1/vmafd.pb.h"

namespace vmafd {

v1::Backend ToProto(Backend backend);
v1::Opening ToProto(const Request& request);
v1::Acceptance ToProto(const Acceptance& acceptance);
v1::FrameScores ToProto(const FrameScores& scores);
v1::Decoding ToProto(const DecodingProgress& progress);
v1::Summary ToProto(const Summary& summary, std::span<const RenditionTerms> terms);
grpc::Status ToProto(const absl::Status& status);

// Fails on an enum value that this release does not know. It does not Validate.
absl::StatusOr<Request> FromProto(const v1::Opening& opening);
absl::StatusOr<Acceptance> FromProto(const v1::Acceptance& acceptance);
FrameScores FromProto(const v1::FrameScores& scores);
DecodingProgress FromProto(const v1::Decoding& decoding);
Summary FromProto(const v1::Summary& summary);
absl::Status FromProto(const grpc::Status& status);

std::string_view JoinHashes(std::span<const FrameHash> hashes);
absl::StatusOr<std::vector<FrameHash>> SplitHashes(std::string_view joined);

void AddOffer(const DecodingOffer& offer, v1::GetCapabilitiesResponse& out);
DecodingOffer OfferOf(const v1::GetCapabilitiesResponse& capabilities);

}  // namespace vmafd
