#include "client/credentials.h"

#include <algorithm>

#include "absl/strings/ascii.h"
#include "base/status.h"
#include "base/text.h"
#include "proto/transport.h"

namespace vmafd {
namespace {

constexpr size_t kLargestFile = 4 << 20;

absl::Status ReadPem(const std::string& path, std::string& text) {
  if (path.empty()) return absl::OkStatus();
  VMAFD_ASSIGN_OR_RETURN(text, ReadFile(path, kLargestFile));
  return text.find("-----BEGIN ") == std::string::npos ? Invalid(path, " is not a PEM file")
                                                       : absl::OkStatus();
}

}  // namespace

absl::StatusOr<std::shared_ptr<grpc::ChannelCredentials>> ChannelCredentials(
    const RemoteOptions& options) {
  if (options.cert_file.empty() != options.key_file.empty())
    return Invalid("a client's certificate and its key go together");
  if (!options.uses_tls()) return grpc::InsecureChannelCredentials();
  grpc::SslCredentialsOptions pem;
  VMAFD_RETURN_IF_ERROR(ReadPem(options.ca_file, pem.pem_root_certs));
  VMAFD_RETURN_IF_ERROR(ReadPem(options.cert_file, pem.pem_cert_chain));
  VMAFD_RETURN_IF_ERROR(ReadPem(options.key_file, pem.pem_private_key));
  return grpc::SslCredentials(pem);
}

absl::Status Authorise(const RemoteOptions& options, grpc::ClientContext& context) {
  if (options.token_file.empty()) return absl::OkStatus();
  VMAFD_ASSIGN_OR_RETURN(const std::string text, ReadFile(options.token_file, kLargestFile));
  const std::string_view token =
      absl::StripAsciiWhitespace(std::string_view(text).substr(0, text.find('\n')));
  if (token.empty() || !std::ranges::all_of(token, absl::ascii_isgraph)) {
    return Invalid("the first line of ", options.token_file, " must be a token of printable ASCII");
  }
  context.AddMetadata(kAuthorizationHeader, absl::StrCat("Bearer ", token));
  return absl::OkStatus();
}

}  // namespace vmafd
