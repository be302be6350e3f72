// Lists of daemons, and the DNS names in them.
#pragma once

#include <string>
#include <vector>

#include "absl/status/statusor.h"

namespace vmafd {

struct Endpoint {
  std::string address;
  // The DNS name that gave the address, or empty.
  std::string name;

  bool operator==(const Endpoint&) const = default;
};

// Whether it is a list, or a DNS name other than "localhost".
bool MayBeSeveral(const std::string& addresses);

// Looks up each name of "HOST:PORT,HOST:PORT...". One that has no address is left out, unless that
// leaves nothing.
absl::StatusOr<std::vector<Endpoint>> Resolve(const std::string& addresses);

}  // namespace vmafd
