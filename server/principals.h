// The operator's names for the owners of tokens and certificates, and what each may use.
#pragma once

#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "base/mutex.h"
#include "engine/schedule/admission.h"

namespace vmafd {

// Stands in the metrics for all who have no name.
inline constexpr char kOtherPrincipals[] = "other";

struct Principal {
  // The same for all calls of one owner.
  std::string key;
  // The operator's, or empty.
  std::string name;
  Allowance allowance;
  // It may list and cancel everyone's sessions.
  bool is_administrator = false;

  std::string label() const { return name.empty() ? kOtherPrincipals : name; }
  bool Oversees(const Principal& owner) const { return is_administrator || key == owner.key; }
};

// Who has made a call that may go on.
struct Caller {
  // Tells it from other callers that have no name.
  std::string key;
  // Either may be empty.
  std::string token;
  std::vector<std::string> certificate_names;
};

// What a file of principals says. docs/principals.md has its format.
class PrincipalTable {
 public:
  static absl::StatusOr<PrincipalTable> Parse(std::string_view text);

  // By its token, or else by its certificate.
  Principal Find(const Caller& caller) const;
  std::vector<Principal> Named() const;

 private:
  struct Row {
    Principal principal;
    // In hexadecimal.
    std::vector<std::string> token_hashes;
    std::vector<std::string> certificate_names;
  };

  std::vector<Row> rows_;
  // For each caller without a name.
  Allowance of_others_;
};

// Thread-safe.
class PrincipalFile {
 public:
  // With an empty path, nobody has a name or a limit.
  explicit PrincipalFile(std::string path) : path_(std::move(path)) {}

  bool is_given() const { return !path_.empty(); }
  // After a failure, the table stays as it was.
  absl::Status Reload();
  std::shared_ptr<const PrincipalTable> table() const;

 private:
  const std::string path_;
  mutable Mutex mutex_;
  std::shared_ptr<const PrincipalTable> table_ ABSL_GUARDED_BY(mutex_) =
      std::make_shared<PrincipalTable>();
};

}  // namespace vmafd
