#include "server/open_session.h"

#include <functional>
#include <utility>

#include "base/status.h"
#include "engine/keep/kept_reference.h"
#include "proto/convert.h"
#include "spdlog/spdlog.h"

namespace vmafd {
namespace {

v1::ListSessionsResponse::Session Listed(const Request& request, const Opener& opener, int64_t id) {
  v1::ListSessionsResponse::Session listed;
  listed.set_session_id(id);
  listed.set_name(request.name);
  listed.set_principal(opener.principal.name);
  listed.set_peer(opener.peer);
  listed.set_width(request.reference.size.width);
  listed.set_height(request.reference.size.height);
  listed.set_rendition_count(static_cast<int>(request.renditions.size()));
  listed.set_live_frame_rate(request.live_frame_rate);
  return listed;
}

void Log(const Request& request, const Opener& opener, const OpenedSession& opened) {
  const Acceptance& acceptance = opened.acceptance;
  const int64_t id = acceptance.session_id;
  spdlog::info("session={} opened by {}: {}, {} distorted, frames by {}", id, opener.peer,
               ToString(request.reference), request.renditions.size(),
               opened.region != 0 ? "shared memory" : "gRPC");
  if (!opener.principal.name.empty())
    spdlog::info("session={} belongs to {}", id, opener.principal.name);
  if (!request.name.empty()) spdlog::info("session={} is named {}", id, request.name);
  if (acceptance.reference_is_kept) spdlog::info("session={} uses a kept reference", id);
  for (const DecoderTerms& decoder : acceptance.decoders) {
    if (decoder.input == 0 && acceptance.reference_is_kept) continue;
    spdlog::info("session={} decodes {} {}{}", id, InputName(decoder.input),
                 decoder.hardware ? "on the GPU" : "in software: ", decoder.reason);
  }
}

}  // namespace

absl::StatusOr<OpenedSession> OpenSession(const StreamServices& services,
                                          const v1::Opening& opening, const Opener& opener) {
  VMAFD_ASSIGN_OR_RETURN(Request request, FromProto(opening));
  const Principal& principal = opener.principal;
  SessionOptions options = {
      .principal = principal.key, .abandoned = opener.abandoned, .allowance = principal.allowance};
  RegionLender::Loan loan;
  const std::string_view token = opening.shared_memory_token();
  if (services.lender != nullptr && services.lender->Knows(token)) {
    options.lend_ring = [&](size_t bytes) {
      loan = services.lender->Lend(token, bytes);
      return std::move(loan.ring);
    };
  }
  std::shared_ptr<KeptReference> kept;
  if (!request.reference_hashes.empty()) {
    kept = std::make_shared<KeptReference>(services.engine.kept(), request, principal.key,
                                           principal.allowance.kept_bytes, opener.listener);
  }
  VMAFD_ASSIGN_OR_RETURN(
      PacketInputs packets,
      PacketInputs::For(request, request.codings.empty() ? nullptr : services.decoders.get().get(),
                        kept != nullptr ? kept->listener_of_decoders() : opener.listener, options));
  if (kept != nullptr) {
    options.sources.resize(1 + request.renditions.size());
    kept->StandFor(packets.has(0) ? options.sources[0] : services.engine.default_source());
    options.sources[0] = kept;
  }
  VMAFD_ASSIGN_OR_RETURN(std::unique_ptr<Session> session,
                         services.engine.Open(request, opener.sink, options));

  OpenedSession opened = {session->acceptance(), loan.region, std::move(loan.in_use)};
  opened.named = services.named_streams.Open(principal, request, opened.acceptance);
  opened.listed = Listed(request, opener, opened.acceptance.session_id);
  opened.acceptance.decoders = packets.terms();
  opened.acceptance.reference_is_kept = kept != nullptr && kept->is_hit();
  opened.acceptance.is_monitored = opened.named != nullptr;
  Log(request, opener, opened);
  opened.intake = std::make_unique<Intake>(std::move(session), request, loan.region != 0,
                                           std::bind_front(&Metrics::OnReceived, &services.metrics),
                                           std::move(packets));
  if (opened.acceptance.reference_is_kept) opened.intake->DropReference();
  if (opened.named != nullptr) {
    opened.intake->set_on_alignment(
        [named = opened.named](const AlignmentNews& news) { return named->Add(news); });
  }
  return opened;
}

}  // namespace vmafd
