#include "server/tls_files.h"

#include <tuple>
#include <vector>

#include "base/status.h"
#include "grpcpp/security/tls_credentials_options.h"
#include "proto/pem.h"

namespace vmafd {

absl::StatusOr<std::shared_ptr<grpc::ServerCredentials>> TlsFiles::MakeCredentials() {
  if (options_.cert.empty()) return grpc::InsecureServerCredentials();
  VMAFD_RETURN_IF_ERROR(Load());
  VMAFD_ASSIGN_OR_RETURN(auto settings,
                         grpc::experimental::TlsServerCredentialsOptions::Create(provider_));
  if (!options_.client_ca.empty()) {
    settings.set_root_certificate_provider(provider_);
    settings.set_cert_request_type(GRPC_SSL_REQUEST_AND_REQUIRE_CLIENT_CERTIFICATE_AND_VERIFY);
  }
  return grpc::experimental::TlsServerCredentials(settings);
}

absl::Status TlsFiles::Reload() {
  absl::Status status = Load();
  if (status.ok()) return status;
  return {status.code(), absl::StrCat(status.message(), "; the old certificate stays in use")};
}

absl::Status TlsFiles::Load() {
  Texts texts;
  for (const auto& [flag, path, text] :
       {std::tuple{"--tls_cert", &options_.cert, &texts.cert},
        {"--tls_key", &options_.key, &texts.key},
        {"--tls_client_ca", &options_.client_ca, &texts.client_ca}}) {
    absl::StatusOr<std::string> read = ReadPem(*path);
    VMAFD_RETURN_IF_ERROR(Within(flag, read.status()));
    *text = *std::move(read);
  }
  if (texts == in_use_) return absl::OkStatus();
  VMAFD_RETURN_IF_ERROR(Within("--tls_cert and --tls_key", CheckKeyPair(texts.cert, texts.key)));
  // A provider validates only what it has taken, and only if that includes authorities.
  Provider trial;
  VMAFD_RETURN_IF_ERROR(
      Give({texts.cert, texts.key, texts.client_ca.empty() ? texts.cert : texts.client_ca}, trial));
  VMAFD_RETURN_IF_ERROR(
      Within("--tls_cert, --tls_key or --tls_client_ca", trial.ValidateCredentials()));
  VMAFD_RETURN_IF_ERROR(Give(texts, *provider_));
  in_use_ = std::move(texts);
  return absl::OkStatus();
}

absl::Status TlsFiles::Give(const Texts& texts, Provider& provider) {
  if (!texts.client_ca.empty()) VMAFD_RETURN_IF_ERROR(provider.UpdateRoot(texts.client_ca));
  return provider.UpdateIdentityKeyCertPair(
      std::vector<grpc::experimental::IdentityKeyOrSignerCertPair>{{texts.key, texts.cert}});
}

}  // namespace vmafd
