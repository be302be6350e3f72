#include "client/libvmaf/helper/destination.h"

#include <cstdlib>

#include "absl/strings/numbers.h"
#include "base/status.h"
#include "base/text.h"
#include "client/remote.h"

namespace vmafd::libvmaf {
namespace {

std::string Variable(const char* name) {
  const char* value = std::getenv(name);
  return value == nullptr ? "" : value;
}

}  // namespace

std::string ServerAddress() { return Variable("VMAFD_SERVER"); }

absl::StatusOr<Backend> RequiredBackend() {
  const std::string name = Variable("VMAFD_BACKEND");
  const absl::StatusOr<Backend> backend = ParseBackend(name.empty() ? "auto" : name);
  return backend.ok() ? backend : Within("VMAFD_BACKEND", backend.status());
}

absl::Status ReadSessionSettings(Request& request) {
  request.name = Variable("VMAFD_SESSION_NAME");
  if (!request.name.empty())
    VMAFD_RETURN_IF_ERROR(Within("VMAFD_SESSION_NAME", CheckName(request.name)));
  const std::string rate = Variable("VMAFD_LIVE");
  if (rate.empty() || absl::SimpleAtod(rate, &request.live_frame_rate)) return absl::OkStatus();
  return Invalid("VMAFD_LIVE must be a number of frames a second, not ", Quoted(rate));
}

absl::StatusOr<std::unique_ptr<Client>> OpenDestination(InProcessOptions local) {
  if (!ServerAddress().empty()) {
    return Connect(ServerAddress(),
                   {.tls = !Variable("VMAFD_TLS").empty() && Variable("VMAFD_TLS") != "0",
                    .ca_file = Variable("VMAFD_TLS_CA"),
                    .cert_file = Variable("VMAFD_TLS_CERT"),
                    .key_file = Variable("VMAFD_TLS_KEY"),
                    .server_name = Variable("VMAFD_TLS_NAME"),
                    .token_file = Variable("VMAFD_TOKEN_FILE")});
  }
  if (const std::string gpu = Variable("VMAFD_DEVICE"); !gpu.empty()) {
    if (!absl::SimpleAtoi(gpu, &local.gpu.emplace()) || *local.gpu < 0)
      return Invalid("VMAFD_DEVICE must be a GPU's number, not ", Quoted(gpu));
  }
  return OpenInProcess(local);
}

}  // namespace vmafd::libvmaf
