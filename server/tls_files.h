// The daemon's certificate and key, and its clients' authorities, from files that may rotate.
#pragma once

#include <memory>
#include <string>
#include <utility>

#include "absl/status/statusor.h"
#include "grpcpp/security/server_credentials.h"
#include "grpcpp/security/tls_certificate_provider.h"
#include "server/access.h"

namespace vmafd {

// Not thread-safe.
class TlsFiles {
 public:
  explicit TlsFiles(AccessOptions options) : options_(std::move(options)) {}

  // Reads the files for the first time. Without a certificate, the credentials have no TLS.
  absl::StatusOr<std::shared_ptr<grpc::ServerCredentials>> MakeCredentials();
  // New connections get what the files hold now. If that cannot work, all stays as it was.
  absl::Status Reload();

 private:
  using Provider = grpc::experimental::InMemoryCertificateProvider;

  struct Texts {
    std::string cert;
    std::string key;
    std::string client_ca;

    bool operator==(const Texts&) const = default;
  };

  absl::Status Load();
  static absl::Status Give(const Texts& texts, Provider& provider);

  const AccessOptions options_;
  const std::shared_ptr<Provider> provider_ = std::make_shared<Provider>();
  Texts in_use_;
};

}  // namespace vmafd
