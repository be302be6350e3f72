// The RPCs of vmafd.v1.ScoringService.
#pragma once

#include <functional>
#include <string>
#include <utility>

#include "server/score_reactor.h"
#include "vmafd/v1/vmafd.grpc.pb.h"

namespace vmafd {

class Service final : public v1::ScoringService::CallbackService {
 public:
  // Fails unless the call may go on.
  using Identify = std::function<absl::StatusOr<Principal>(const grpc::CallbackServerContext&)>;

  // `socket` lends shared memory, unless it is empty.
  Service(const StreamServices& services, Identify identify, std::string socket)
      : services_(services), identify_(std::move(identify)), socket_(std::move(socket)) {}

  grpc::ServerBidiReactor<v1::ScoreStreamRequest, v1::ScoreStreamResponse>* ScoreStream(
      grpc::CallbackServerContext* context) override;
  grpc::ServerUnaryReactor* GetCapabilities(grpc::CallbackServerContext* context,
                                            const v1::GetCapabilitiesRequest* request,
                                            v1::GetCapabilitiesResponse* response) override;
  grpc::ServerUnaryReactor* FindReference(grpc::CallbackServerContext* context,
                                          const v1::FindReferenceRequest* request,
                                          v1::FindReferenceResponse* response) override;
  grpc::ServerUnaryReactor* ListSessions(grpc::CallbackServerContext* context,
                                         const v1::ListSessionsRequest* request,
                                         v1::ListSessionsResponse* response) override;
  grpc::ServerUnaryReactor* CancelSession(grpc::CallbackServerContext* context,
                                          const v1::CancelSessionRequest* request,
                                          v1::CancelSessionResponse* response) override;

 private:
  // Does the work off gRPC's threads, since it may read folders and wait for locks.
  grpc::ServerUnaryReactor* Answer(grpc::CallbackServerContext& context,
                                   std::function<absl::Status(const Principal&)> work);

  const StreamServices services_;
  const Identify identify_;
  const std::string socket_;
};

}  // namespace vmafd
