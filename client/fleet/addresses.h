// Turns the user's list of daemons, and the DNS names in it, into the addresses of single daemons.
#pragma once

#include <string>
#include <vector>

#include "absl/status/statusor.h"

namespace vmafd {

// One daemon.
struct Endpoint {
  std::string address;
  // The DNS name that gave the address, or empty.
  std::string name;

  bool operator==(const Endpoint&) const = default;
};

// Whether `addresses` is a list, or a DNS name other than "localhost".
bool MayBeSeveral(const std::string& addresses);

// Looks up each name of "HOST:PORT,HOST:PORT...". A name without an address is left out. Fails if
// no address remains.
absl::StatusOr<std::vector<Endpoint>> Resolve(const std::string& addresses);

// Whether $no_grpc_proxy, or else $no_proxy, lists that DNS name or a domain of it.
bool IsExemptFromProxy(const std::string& name);

}  // namespace vmafd
