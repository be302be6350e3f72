#include "server/service.h"

#include <algorithm>

#include "base/limits.h"
#include "base/status.h"
#include "base/version.h"
#include "engine/fingerprint.h"
#include "proto/convert.h"

namespace vmafd {

grpc::ServerUnaryReactor* Service::Answer(grpc::CallbackServerContext& context,
                                          std::function<absl::Status(const Principal&)> work) {
  grpc::ServerUnaryReactor* reactor = context.DefaultReactor();
  absl::StatusOr<Principal> principal = identify_(context);
  if (principal.ok()) {
    services_.quick_tasks.Post([reactor, work = std::move(work), asker = *std::move(principal)] {
      reactor->Finish(ToProto(work(asker)));
    });
  } else {
    services_.metrics.OnSessionClosed(/*opened=*/false, principal.status());
    reactor->Finish(ToProto(principal.status()));
  }
  return reactor;
}

grpc::ServerBidiReactor<v1::ScoreStreamRequest, v1::ScoreStreamResponse>* Service::ScoreStream(
    grpc::CallbackServerContext* context) {
  return StartScoreReactor(services_, *context, identify_(*context));
}

grpc::ServerUnaryReactor* Service::GetCapabilities(grpc::CallbackServerContext* context,
                                                   const v1::GetCapabilitiesRequest*,
                                                   v1::GetCapabilitiesResponse* response) {
  return Answer(*context, [this, response](const Principal&) {
    const Engine& engine = services_.engine;
    response->set_version(kVersion);
    response->set_backend(ToProto(engine.device().backend()));
    response->set_device(engine.device().name());
    response->set_fingerprint(ArithmeticFingerprint());
    for (const std::string& name : Engine::MetricNames()) response->add_features(name);
    for (const std::string& version : engine.models().Versions()) response->add_models(version);
    response->set_max_side(kMaxSide);
    response->set_max_pixel_count(kMaxPixels);
    response->set_max_rendition_count(kMaxRenditions);
    response->set_max_message_bytes(kMaxMessageBytes);
    response->set_shared_memory_socket(socket_);
    if (const auto& decoders = services_.decoders.get()) AddOffer(decoders->offer(), *response);
    return absl::OkStatus();
  });
}

grpc::ServerUnaryReactor* Service::FindReference(grpc::CallbackServerContext* context,
                                                 const v1::FindReferenceRequest* request,
                                                 v1::FindReferenceResponse* response) {
  return Answer(*context, [this, request, response](const Principal& asker) -> absl::Status {
    VMAFD_ASSIGN_OR_RETURN(const std::vector<FrameHash> hashes,
                           SplitHashes(request->reference_hashes()));
    response->set_kept_frame_count(services_.engine.kept().Count(asker.key, hashes));
    return absl::OkStatus();
  });
}

grpc::ServerUnaryReactor* Service::ListSessions(grpc::CallbackServerContext* context,
                                                const v1::ListSessionsRequest*,
                                                v1::ListSessionsResponse* response) {
  return Answer(*context, [this, response](const Principal& asker) {
    auto& sessions = *response->mutable_sessions();
    for (const auto& call : services_.calls.All()) {
      if (!asker.Oversees(call->principal())) continue;
      if (auto session = call->Describe()) sessions.Add(*std::move(session));
    }
    std::ranges::sort(sessions, {}, &v1::ListSessionsResponse::Session::session_id);
    return absl::OkStatus();
  });
}

grpc::ServerUnaryReactor* Service::CancelSession(grpc::CallbackServerContext* context,
                                                 const v1::CancelSessionRequest* request,
                                                 v1::CancelSessionResponse*) {
  return Answer(*context, [this, id = request->session_id()](const Principal& asker) {
    for (const auto& call : services_.calls.All()) {
      const auto session = asker.Oversees(call->principal()) ? call->Describe() : std::nullopt;
      if (!session || session->session_id() != id) continue;
      call->Fail(absl::PermissionDeniedError(absl::StrCat(
          "the session was cancelled by ", asker.name.empty() ? "its owner" : asker.name)));
      return absl::OkStatus();
    }
    return absl::NotFoundError(absl::StrCat("there is no session ", id, " that you may cancel"));
  });
}

}  // namespace vmafd
