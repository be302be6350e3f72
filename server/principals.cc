#include "server/principals.h"

#include <algorithm>
#include <set>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/escaping.h"
#include "base/sha256.h"
#include "base/status.h"
#include "base/text.h"
#include "engine/scores/request.h"
#include "nlohmann/json.hpp"

namespace vmafd {
namespace {

using nlohmann::json;

constexpr size_t kLargestFile = 4 << 20;
constexpr size_t kMiB = size_t{1} << 20;

// Reads one object's fields, and keeps the first complaint.
class Fields {
 public:
  explicit Fields(json& object) : object_(object) {
    if (!object.is_object()) status_ = Invalid("it must be an object");
  }

  // Null if it is absent.
  json Take(const char* name) {
    if (!object_.is_object() || !object_.contains(name)) return nullptr;
    json value = std::move(object_[name]);
    object_.erase(name);
    return value;
  }

  template <typename T>
  void TakeNumber(const char* name, double least, double most, T& number, T unit = 1) {
    const json value = Take(name);
    if (value.is_null()) return;
    constexpr bool kIsWhole = std::is_integral_v<T>;
    if ((kIsWhole ? value.is_number_integer() : value.is_number()) &&
        value.get<double>() >= least && value.get<double>() <= most) {
      number = value.get<T>() * unit;
    } else {
      Complain(name,
               absl::StrCat(kIsWhole ? "a whole" : "a", " number from ", least, " to ", most));
    }
  }

  std::vector<std::string> TakeTexts(const char* name) {
    const json value = Take(name);
    if (value.is_array() && std::ranges::all_of(value, &json::is_string))
      return value.get<std::vector<std::string>>();
    if (!value.is_null()) Complain(name, "a list of texts");
    return {};
  }

  Allowance TakeAllowance() {
    Allowance most;
    TakeNumber("max_sessions", 0, 1e6, most.sessions);
    TakeNumber("pinned_mib", 0, 1e9, most.host_bytes, kMiB);
    TakeNumber("device_mib", 0, 1e9, most.device_bytes, kMiB);
    TakeNumber("kept_mib", 0, 1e9, most.kept_bytes, kMiB);
    TakeNumber("max_live_load", 0, 10, most.live_load);
    TakeNumber("weight", 0.01, 100, most.weight);
    return most;
  }

  void Complain(const char* name, std::string_view must_be) {
    status_.Update(Invalid(name, " must be ", must_be));
  }

  // A misspelt limit would be none.
  absl::Status Finish() const {
    VMAFD_RETURN_IF_ERROR(status_);
    return object_.empty() ? absl::OkStatus()
                           : Invalid("there is no field ", Quoted(object_.begin().key()));
  }

 private:
  json& object_;
  absl::Status status_;
};

bool IsSha256(std::string_view text) {
  return text.size() == 64 && std::ranges::all_of(text, absl::ascii_isxdigit);
}

}  // namespace

absl::StatusOr<PrincipalTable> PrincipalTable::Parse(std::string_view text) {
  json file;
  try {
    file = json::parse(text, nullptr, /*allow_exceptions=*/true, /*ignore_comments=*/true);
  } catch (const json::exception& error) {
    return Invalid("it is not JSON: ", absl::CHexEscape(error.what()));
  }
  Fields top(file);
  json listed = top.Take("principals");
  json others = top.Take("others");
  if (!listed.is_null() && !listed.is_array()) top.Complain("principals", "a list");
  VMAFD_RETURN_IF_ERROR(top.Finish());

  PrincipalTable table;
  if (!others.is_null()) {
    Fields fields(others);
    table.of_others_ = fields.TakeAllowance();
    VMAFD_RETURN_IF_ERROR(Within("others", fields.Finish()));
  }
  std::set<std::pair<std::string_view, std::string>> seen = {{"name", kOtherPrincipals}};
  for (json& entry : listed) {
    Fields fields(entry);
    const json given = fields.Take("name");
    const json administrator = fields.Take("administrator");
    const std::string name = given.is_string() ? given.get<std::string>() : "";
    if (!administrator.is_null() && !administrator.is_boolean())
      fields.Complain("administrator", "true or false");
    Row row = {{"named " + name, name, fields.TakeAllowance(), administrator == true},
               fields.TakeTexts("token_sha256"),
               fields.TakeTexts("certificates")};
    if (!std::ranges::all_of(row.token_hashes, IsSha256))
      fields.Complain("token_sha256", "the hashes of tokens, each as 64 hexadecimal digits");
    absl::Status status = fields.Finish();
    status.Update(CheckName(name));
    const auto claim = [&](std::string_view kind, const std::string& value) {
      if (!seen.emplace(kind, value).second)
        status.Update(Invalid("the ", kind, " ", Quoted(value), " is taken"));
    };
    claim("name", name);
    for (std::string& hash : row.token_hashes) claim("token", hash = absl::AsciiStrToLower(hash));
    for (const std::string& certificate : row.certificate_names) claim("certificate", certificate);
    VMAFD_RETURN_IF_ERROR(Within(absl::StrCat("principal ", table.rows_.size() + 1), status));
    table.rows_.push_back(std::move(row));
  }
  return table;
}

Principal PrincipalTable::Find(const Caller& caller) const {
  if (!caller.token.empty()) {
    const std::string hash = absl::BytesToHexString(Sha256(caller.token));
    for (const Row& row : rows_) {
      if (std::ranges::count(row.token_hashes, hash) > 0) return row.principal;
    }
  }
  for (const Row& row : rows_) {
    if (std::ranges::find_first_of(row.certificate_names, caller.certificate_names) !=
        row.certificate_names.end())
      return row.principal;
  }
  return {.key = caller.key, .allowance = of_others_};
}

std::vector<Principal> PrincipalTable::Named() const {
  std::vector<Principal> named(rows_.size());
  std::ranges::transform(rows_, named.begin(), &Row::principal);
  return named;
}

absl::Status PrincipalFile::Reload() {
  if (path_.empty()) return absl::OkStatus();
  const absl::StatusOr<std::string> text = ReadFile(path_, kLargestFile);
  absl::StatusOr<PrincipalTable> table = text.ok() ? PrincipalTable::Parse(*text) : text.status();
  VMAFD_RETURN_IF_ERROR(Within("--principals_file", table.status()));
  const MutexLock lock(mutex_);
  table_ = std::make_shared<PrincipalTable>(*std::move(table));
  return absl::OkStatus();
}

std::shared_ptr<const PrincipalTable> PrincipalFile::table() const {
  const MutexLock lock(mutex_);
  return table_;
}

}  // namespace vmafd
