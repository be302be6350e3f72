#include "client/sessions.h"

#include <algorithm>
#include <utility>

#include "absl/strings/numbers.h"
#include "absl/strings/str_split.h"
#include "base/status.h"
#include "base/text.h"
#include "client/channel.h"
#include "proto/convert.h"

namespace vmafd {
namespace {

using Stub = v1::ScoringService::Stub;

template <typename Question, typename Answer>
absl::StatusOr<Answer> Ask(const Endpoint& endpoint, const RemoteOptions& options,
                           grpc::Status (Stub::*method)(grpc::ClientContext*, const Question&,
                                                        Answer*),
                           const Question& question) {
  VMAFD_ASSIGN_OR_RETURN(const std::unique_ptr<Stub> stub, MakeStub(endpoint, options));
  grpc::ClientContext context;
  VMAFD_RETURN_IF_ERROR(PrepareShortCall(options, context));
  Answer answer;
  absl::Status status = FromProto(((*stub).*method)(&context, question, &answer));
  if (absl::IsUnimplemented(status))
    status = absl::UnimplementedError("that daemon is too old to list or cancel sessions");
  VMAFD_RETURN_IF_ERROR(Within(endpoint.address, status));
  return answer;
}

}  // namespace

SessionList ListSessions(const std::string& address, const RemoteOptions& options) {
  const absl::StatusOr<std::vector<Endpoint>> endpoints = Resolve(address);
  if (!endpoints.ok()) return {.status = endpoints.status()};
  SessionList list;
  for (const Endpoint& endpoint : *endpoints) {
    const auto answer = Ask(endpoint, options, &Stub::ListSessions, v1::ListSessionsRequest());
    list.status.Update(answer.status());
    if (!answer.ok()) continue;
    for (const v1::ListSessionsResponse::Session& session : answer->sessions()) {
      list.sessions.push_back({absl::StrCat(session.session_id(), "@", endpoint.address),
                               session.name(),
                               session.principal(),
                               session.peer(),
                               {session.width(), session.height()},
                               session.rendition_count(),
                               session.live_frame_rate(),
                               session.frame_count(),
                               session.age_seconds(),
                               session.device_seconds()});
    }
  }
  return list;
}

absl::Status CancelSession(const std::string& address, std::string_view id,
                           const RemoteOptions& options) {
  VMAFD_ASSIGN_OR_RETURN(std::vector<Endpoint> endpoints, Resolve(address));
  const std::pair<std::string_view, std::string_view> parts =
      absl::StrSplit(id, absl::MaxSplits('@', 1));
  if (!parts.second.empty())
    std::erase_if(endpoints, [&](const Endpoint& one) { return one.address != parts.second; });
  int64_t number = 0;
  if (!absl::SimpleAtoi(parts.first, &number) || endpoints.size() != 1) {
    return Invalid("a session is named as in the list, by NUMBER@ADDRESS of a daemon of ", address,
                   ", and not as ", Quoted(id));
  }
  v1::CancelSessionRequest request;
  request.set_session_id(number);
  return Ask(endpoints[0], options, &Stub::CancelSession, request).status();
}

}  // namespace vmafd
