// Assertions on absl::Status.
#pragma once

#include <string>

#include "base/status.h"
#include "gmock/gmock.h"

namespace vmafd::test {

inline absl::Status StatusOf(const absl::Status& status) { return status; }
template <typename T>
absl::Status StatusOf(const absl::StatusOr<T>& result) {
  return result.status();
}

MATCHER_P2(FailsWith, code, text,
           absl::StrCat("fails with ", absl::StatusCodeToString(code), ", naming \"", text, "\"")) {
  *result_listener << StatusOf(arg);
  return StatusOf(arg).code() == code && StatusOf(arg).message().find(text) != std::string::npos;
}

inline auto IsInvalid(const std::string& text) {
  return FailsWith(absl::StatusCode::kInvalidArgument, text);
}

}  // namespace vmafd::test

#define EXPECT_OK(...) EXPECT_EQ(::vmafd::test::StatusOf(__VA_ARGS__), absl::OkStatus())
#define ASSERT_OK(...) ASSERT_EQ(::vmafd::test::StatusOf(__VA_ARGS__), absl::OkStatus())

// NOLINTBEGIN(bugprone-macro-parentheses): `target` may be a declaration.
#define ASSERT_OK_AND_ASSIGN(target, ...)                  \
  auto VMAFD_JOIN(vmafd_result, __LINE__) = (__VA_ARGS__); \
  ASSERT_OK(VMAFD_JOIN(vmafd_result, __LINE__));           \
  target = *std::move(VMAFD_JOIN(vmafd_result, __LINE__))
// NOLINTEND(bugprone-macro-parentheses)
