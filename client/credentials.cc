#include "client/credentials.h"

#include <algorithm>
#include <string_view>
#include <vector>

#include "absl/strings/ascii.h"
#include "base/io/text_lines.h"
#include "base/status.h"
#include "base/text.h"
#include "proto/pem.h"
#include "proto/transport.h"

namespace vmafd {

absl::StatusOr<std::shared_ptr<grpc::ChannelCredentials>> ChannelCredentials(
    const RemoteOptions& options) {
  if (options.cert_file.empty() != options.key_file.empty())
    return Invalid("a client's certificate and its key go together");
  if (!options.uses_tls()) return grpc::InsecureChannelCredentials();
  grpc::SslCredentialsOptions pem;
  VMAFD_ASSIGN_OR_RETURN(pem.pem_root_certs, ReadPem(options.ca_file));
  VMAFD_ASSIGN_OR_RETURN(pem.pem_cert_chain, ReadPem(options.cert_file));
  VMAFD_ASSIGN_OR_RETURN(pem.pem_private_key, ReadPem(options.key_file));
  if (!options.cert_file.empty()) {
    VMAFD_RETURN_IF_ERROR(Within(absl::StrCat(options.cert_file, " and ", options.key_file),
                                 CheckKeyPair(pem.pem_cert_chain, pem.pem_private_key)));
  }
  return grpc::SslCredentials(pem);
}

absl::Status Authorise(const RemoteOptions& options, grpc::ClientContext& context) {
  constexpr size_t kLargestFile = 4 << 20;
  if (options.token_file.empty()) return absl::OkStatus();
  VMAFD_ASSIGN_OR_RETURN(const std::string text, ReadFile(options.token_file, kLargestFile));
  const std::vector<std::string_view> lines = TextLines(text);
  const std::string_view token = lines.empty() ? "" : lines.front();
  if (token.empty() || !std::ranges::all_of(token, absl::ascii_isgraph)) {
    return Invalid("the first line of ", options.token_file, " must be a token of printable ASCII");
  }
  context.AddMetadata(kAuthorizationHeader, absl::StrCat("Bearer ", token));
  return absl::OkStatus();
}

}  // namespace vmafd
