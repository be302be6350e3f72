#include "server/access.h"

#include <arpa/inet.h>

#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_split.h"
#include "base/status.h"
#include "base/text.h"
#include "grpcpp/security/tls_certificate_provider.h"
#include "grpcpp/security/tls_credentials_options.h"
#include "proto/transport.h"

namespace vmafd {
namespace {

constexpr size_t kLargestFile = 4 << 20;

bool IsLoopback(const std::string& host) {
  in_addr address{};
  return host == "localhost" || host == "[::1]" ||
         (inet_pton(AF_INET, host.c_str(), &address) == 1 && ntohl(address.s_addr) >> 24 == 127);
}

absl::Status CheckPem(const char* flag, const std::string& path) {
  const absl::StatusOr<std::string> text = ReadFile(path, kLargestFile);
  VMAFD_RETURN_IF_ERROR(Within(flag, text.status()));
  return absl::StrContains(*text, "-----BEGIN ") ? absl::OkStatus()
                                                 : Invalid(flag, ": ", path, " is not a PEM file");
}

// The time depends on the length of `given` alone.
bool Matches(std::string_view given, std::string_view token) {
  size_t difference = given.size() ^ token.size();
  for (size_t i = 0; i < given.size(); ++i)
    difference |= static_cast<unsigned char>(given[i] ^ token[i % token.size()]);
  return difference == 0;
}

// Empty if the client has shown no certificate.
std::string NameCertificate(const grpc::CallbackServerContext& context) {
  std::string name;
  if (const auto authenticated = context.auth_context()) {
    for (const grpc::string_ref& identity : authenticated->GetPeerIdentity())
      absl::StrAppend(&name, name.empty() ? "certificate " : ",",
                      std::string_view(identity.data(), identity.size()));
  }
  return name;
}

}  // namespace

absl::StatusOr<std::shared_ptr<grpc::ServerCredentials>> MakeCredentials(
    const AccessOptions& options, const std::string& host) {
  namespace tls = grpc::experimental;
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
  if (options.cert.empty()) return grpc::InsecureServerCredentials();
  VMAFD_RETURN_IF_ERROR(CheckPem("--tls_cert", options.cert));
  VMAFD_RETURN_IF_ERROR(CheckPem("--tls_key", options.key));
  if (!options.client_ca.empty())
    VMAFD_RETURN_IF_ERROR(CheckPem("--tls_client_ca", options.client_ca));
  const auto files = std::make_shared<tls::FileWatcherCertificateProvider>(
      options.key, options.cert, options.client_ca, /*refresh_interval_sec=*/1);
  VMAFD_RETURN_IF_ERROR(
      Within("--tls_cert, --tls_key or --tls_client_ca", files->ValidateCredentials()));
  VMAFD_ASSIGN_OR_RETURN(auto settings, tls::TlsServerCredentialsOptions::Create(files));
  if (!options.client_ca.empty()) {
    settings.set_root_certificate_provider(files);
    settings.set_cert_request_type(GRPC_SSL_REQUEST_AND_REQUIRE_CLIENT_CERTIFICATE_AND_VERIFY);
  }
  return tls::TlsServerCredentials(settings);
}

absl::Status TokenList::Reload() {
  if (path_.empty()) return absl::OkStatus();
  const absl::StatusOr<std::string> text = ReadFile(path_, kLargestFile);
  VMAFD_RETURN_IF_ERROR(Within("--token_file", text.status()));
  const MutexLock lock(mutex_);
  const std::map<std::string, int64_t> before = std::exchange(tokens_, {});
  for (const std::string_view line : absl::StrSplit(*text, '\n', absl::SkipWhitespace())) {
    const std::string token(absl::StripAsciiWhitespace(line));
    const auto known = before.find(token);
    tokens_.emplace(token, known != before.end() ? known->second : ++last_number_);
  }
  return tokens_.empty() ? Invalid("--token_file: ", path_, " holds no token") : absl::OkStatus();
}

absl::StatusOr<std::string> TokenList::Authenticate(
    const grpc::CallbackServerContext& context) const {
  if (path_.empty()) return NameCertificate(context);
  constexpr std::string_view kScheme = "Bearer ";
  const auto header = context.client_metadata().find(kAuthorizationHeader);
  const std::string_view given =
      header == context.client_metadata().end()
          ? ""
          : std::string_view(header->second.data(), header->second.size());
  if (!absl::StartsWithIgnoreCase(given, kScheme))
    return absl::UnauthenticatedError("this daemon needs a bearer token");
  int64_t matched = 0;
  const MutexLock lock(mutex_);
  for (const auto& [token, number] : tokens_)
    matched += number * Matches(given.substr(kScheme.size()), token);
  if (matched == 0)
    return absl::UnauthenticatedError("the bearer token is not one of this daemon's");
  return absl::StrCat("token ", matched);
}

}  // namespace vmafd
