#include "server/access.h"

#include <arpa/inet.h>

#include <algorithm>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_join.h"
#include "base/io/text_lines.h"
#include "base/status.h"
#include "base/text.h"
#include "grpc/grpc_security_constants.h"
#include "proto/transport.h"
#include "spdlog/spdlog.h"

namespace vmafd {
namespace {

constexpr size_t kLargestFile = 4 << 20;

bool IsLoopback(const std::string& host) {
  in_addr address{};
  return host == "localhost" || host == "[::1]" ||
         (inet_pton(AF_INET, host.c_str(), &address) == 1 && ntohl(address.s_addr) >> 24 == 127);
}

bool CanBeSent(std::string_view token) { return std::ranges::all_of(token, absl::ascii_isprint); }

// The time depends on the length of `given` alone.
bool Matches(std::string_view given, std::string_view token) {
  size_t difference = given.size() ^ token.size();
  for (size_t i = 0; i < given.size(); ++i)
    difference |= static_cast<unsigned char>(given[i] ^ token[i % token.size()]);
  return difference == 0;
}

// Its alternative names and its common name. Empty if the client has shown no certificate.
std::vector<std::string> NamesInCertificate(const grpc::CallbackServerContext& context) {
  std::vector<std::string> names;
  const auto authenticated = context.auth_context();
  if (authenticated == nullptr) return names;
  for (const char* kind : {GRPC_X509_SAN_PROPERTY_NAME, GRPC_X509_CN_PROPERTY_NAME}) {
    for (const grpc::string_ref& name : authenticated->FindPropertyValues(kind))
      names.emplace_back(name.data(), name.size());
  }
  return names;
}

}  // namespace

absl::Status CheckAccess(const AccessOptions& options, const std::string& host) {
  if (options.cert.empty() != options.key.empty())
    return Invalid("--tls_cert and --tls_key go together");
  if (options.cert.empty() && !options.client_ca.empty())
    return Invalid("--tls_client_ca needs --tls_cert");
  const bool guarded =
      !options.cert.empty() && !(options.client_ca.empty() && options.tokens.empty());
  if (!guarded && !options.insecure && !IsLoopback(host)) {
    return Invalid(
        "--listen goes beyond loopback, so it needs --tls_cert with --tls_client_ca or "
        "--token_file, or else --insecure");
  }
  return absl::OkStatus();
}

absl::Status TokenList::Reload() {
  if (path_.empty()) return absl::OkStatus();
  const absl::StatusOr<std::string> text = ReadFile(path_, kLargestFile);
  VMAFD_RETURN_IF_ERROR(Within("--token_file", text.status()));
  const MutexLock lock(mutex_);
  const std::map<std::string, int64_t> before = std::exchange(tokens_, {});
  for (const std::string_view token : TextLines(*text)) {
    const auto known = before.find(std::string(token));
    const bool is_new = known == before.end();
    if (!tokens_.emplace(token, is_new ? ++last_number_ : known->second).second || !is_new)
      continue;
    if (token.starts_with('#'))
      spdlog::warn("--token_file: a line that starts with # is a token too, and no comment");
    if (!CanBeSent(token))
      spdlog::warn("--token_file: a line is not printable ASCII, so no client can send it");
  }
  if (std::ranges::any_of(tokens_, [](const auto& entry) { return CanBeSent(entry.first); }))
    return absl::OkStatus();
  return Invalid("--token_file: ", path_, " holds no token");
}

absl::StatusOr<Caller> TokenList::Authenticate(const grpc::CallbackServerContext& context) const {
  constexpr std::string_view kScheme = "Bearer ";
  const auto header = context.client_metadata().find(kAuthorizationHeader);
  const std::string_view given =
      header == context.client_metadata().end()
          ? ""
          : std::string_view(header->second.data(), header->second.size());
  const bool has_token = absl::StartsWithIgnoreCase(given, kScheme);
  Caller caller = {.token = std::string(has_token ? given.substr(kScheme.size()) : ""),
                   .certificate_names = NamesInCertificate(context)};
  if (!caller.certificate_names.empty())
    caller.key = "certificate " + absl::StrJoin(caller.certificate_names, ",");
  if (path_.empty()) return caller;
  if (!has_token) return absl::UnauthenticatedError("this daemon needs a bearer token");
  int64_t matched = 0;
  const MutexLock lock(mutex_);
  for (const auto& [token, number] : tokens_) matched += number * Matches(caller.token, token);
  if (matched == 0)
    return absl::UnauthenticatedError("the bearer token is not one of this daemon's");
  caller.key = absl::StrCat("token ", matched);
  return caller;
}

}  // namespace vmafd
