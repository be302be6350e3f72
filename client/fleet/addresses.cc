#include "client/fleet/addresses.h"

#include <arpa/inet.h>
#include <netdb.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <memory>
#include <optional>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "base/status.h"
#include "base/text.h"

namespace vmafd {
namespace {

struct HostAndPort {
  std::string host;
  std::string port;
};

// Nothing for what needs no lookup: a number, this host, or one of gRPC's other schemes.
std::optional<HostAndPort> NameToLookUp(std::string_view address) {
  const std::vector<std::string> parts = absl::StrSplit(absl::StripPrefix(address, "dns:///"), ':');
  in_addr number{};
  if (parts.size() != 2 || parts[0].empty() || parts[0] == "localhost" ||
      parts[0].starts_with("unix") || inet_pton(AF_INET, parts[0].c_str(), &number) == 1) {
    return std::nullopt;
  }
  return HostAndPort{parts[0], parts[1]};
}

absl::Status LookUp(const HostAndPort& name, std::vector<Endpoint>& found) {
  const addrinfo hints = {.ai_flags = AI_NUMERICSERV, .ai_socktype = SOCK_STREAM};
  addrinfo* first = nullptr;
  if (const int error = getaddrinfo(name.host.c_str(), name.port.c_str(), &hints, &first)) {
    return absl::UnavailableError(absl::StrCat("cannot reach a daemon at ", name.host, ":",
                                               name.port, ": ", gai_strerror(error)));
  }
  const std::unique_ptr<addrinfo, void (*)(addrinfo*)> owner(first, freeaddrinfo);
  for (const addrinfo* entry = first; entry != nullptr; entry = entry->ai_next) {
    std::array<char, NI_MAXHOST> host{};
    getnameinfo(entry->ai_addr, entry->ai_addrlen, host.data(), host.size(), nullptr, 0,
                NI_NUMERICHOST);
    const bool bracketed = entry->ai_family == AF_INET6;
    found.push_back(
        {absl::StrCat(bracketed ? "[" : "", host.data(), bracketed ? "]:" : ":", name.port),
         name.host});
  }
  return absl::OkStatus();
}

}  // namespace

bool MayBeSeveral(const std::string& addresses) {
  return addresses.find(',') != std::string::npos || NameToLookUp(addresses);
}

absl::StatusOr<std::vector<Endpoint>> Resolve(const std::string& addresses) {
  std::vector<Endpoint> found;
  absl::Status failure;
  for (std::string_view address : absl::StrSplit(addresses, ',')) {
    address = absl::StripAsciiWhitespace(address);
    if (address.find(':') == std::string_view::npos || address.ends_with(':'))
      return Invalid("each daemon must be HOST:PORT, not ", Quoted(address));
    if (const std::optional<HostAndPort> name = NameToLookUp(address)) {
      failure.Update(LookUp(*name, found));
    } else {
      found.push_back({std::string(address)});
    }
  }
  if (found.empty()) return failure;
  std::ranges::stable_sort(found, {}, &Endpoint::address);
  found.erase(std::ranges::unique(found, {}, &Endpoint::address).begin(), found.end());
  return found;
}

bool IsExemptFromProxy(const std::string& name) {
  const char* list = std::getenv("no_grpc_proxy");
  if (list == nullptr) list = std::getenv("no_proxy");
  if (list == nullptr || name.empty()) return false;
  const std::string dotted = absl::StrCat(".", absl::StripSuffix(name, "."));
  for (std::string_view entry : absl::StrSplit(list, ',', absl::SkipWhitespace())) {
    entry = absl::StripPrefix(absl::StripAsciiWhitespace(entry), ".");
    if (entry == "*" || absl::EndsWithIgnoreCase(dotted, absl::StrCat(".", entry))) return true;
  }
  return false;
}

}  // namespace vmafd
