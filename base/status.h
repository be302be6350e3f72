// Propagation of absl::Status.
#pragma once

#include <utility>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"

#define VMAFD_RETURN_IF_ERROR(...)                                       \
  do {                                                                   \
    if (absl::Status vmafd_status = (__VA_ARGS__); !vmafd_status.ok()) { \
      return vmafd_status;                                               \
    }                                                                    \
  } while (false)

#define VMAFD_JOIN_EXPANDED(a, b) a##b
#define VMAFD_JOIN(a, b) VMAFD_JOIN_EXPANDED(a, b)

// NOLINTBEGIN(bugprone-macro-parentheses): `target` may be a declaration.
#define VMAFD_ASSIGN_OR_RETURN(target, ...)                \
  auto VMAFD_JOIN(vmafd_result, __LINE__) = (__VA_ARGS__); \
  if (!VMAFD_JOIN(vmafd_result, __LINE__).ok()) {          \
    return VMAFD_JOIN(vmafd_result, __LINE__).status();    \
  }                                                        \
  target = *std::move(VMAFD_JOIN(vmafd_result, __LINE__))
// NOLINTEND(bugprone-macro-parentheses)

namespace vmafd {

template <typename... Parts>
absl::Status Invalid(const Parts&... parts) {
  return absl::InvalidArgumentError(absl::StrCat(parts...));
}

// Returns `status` with its message led by `context`. OK stays OK.
inline absl::Status Within(absl::string_view context, const absl::Status& status) {
  if (status.ok()) return status;
  return absl::Status(status.code(), absl::StrCat(context, ": ", status.message()));
}

}  // namespace vmafd
