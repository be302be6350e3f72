#include "engine/scores/model_store.h"

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <filesystem>
#include <set>

#include "absl/strings/ascii.h"
#include "absl/strings/str_join.h"
#include "base/limits.h"
#include "base/status.h"
#include "base/text.h"
#include "nlohmann/json.hpp"

namespace vmafd {
namespace {

std::string Variable(const char* name) {
  const char* value = std::getenv(name);
  return value == nullptr ? "" : value;
}

// A version becomes part of a path, so it holds nothing that could leave the folder.
bool IsPlainName(std::string_view version) {
  return !version.empty() && version.size() <= 100 && version[0] != '.' &&
         std::ranges::all_of(version, [](char c) {
           return absl::ascii_isalnum(c) || c == '_' || c == '.' || c == '-';
         });
}

absl::StatusOr<std::vector<double>> ParseSensitivities(const std::string& text) {
  constexpr size_t kSide = 32;
  const auto file = nlohmann::json::parse(text, nullptr, /*allow_exceptions=*/false);
  const auto is_list = [](const nlohmann::json& item) {
    return item.is_array() && item.size() == kSide;
  };
  const auto is_logarithm = [](const nlohmann::json& item) {
    return item.is_number() && std::abs(item.get<double>()) < 100;
  };
  const auto is_row = [&](const nlohmann::json& item) {
    return is_list(item) && std::all_of(item.begin(), item.end(), is_logarithm);
  };
  std::vector<double> table;
  for (const char* key : {"o0_c1", "o0_c2", "o0_c3", "o5_c1"}) {
    const auto rows = file.find(key);
    if (rows == file.end() || !is_list(*rows) || !std::all_of(rows->begin(), rows->end(), is_row))
      return Invalid("it is not JSON with 32 rows of 32 logarithms in ", key);
    for (const nlohmann::json& row : *rows) table.insert(table.end(), row.begin(), row.end());
  }
  return table;
}

}  // namespace

std::vector<std::string> ModelStore::StandardFolders(const std::string& first) {
  std::vector<std::string> folders = {first, Variable("VMAFD_MODEL_DIR")};
  if (const std::string data = Variable("XDG_DATA_HOME"); !data.empty()) {
    folders.push_back(data + "/vmafd/models");
  } else if (const std::string home = Variable("HOME"); !home.empty()) {
    folders.push_back(home + "/.local/share/vmafd/models");
  }
  folders.insert(folders.end(), {"/usr/local/share/model", "/usr/share/model"});
  std::erase(folders, "");
  return folders;
}

absl::Status ModelStore::CheckFolder(const std::string& folder) {
  std::error_code error;
  if (folder.empty() || std::filesystem::is_directory(folder, error)) return absl::OkStatus();
  return Invalid("the model folder ", Quoted(folder), " does not exist");
}

absl::StatusOr<Model> ModelStore::Load(const ModelRequest& request) const {
  if (!request.json.empty()) return ParseModel(request.json);
  VMAFD_ASSIGN_OR_RETURN(const std::string text, Text(request.version));
  return ParseModel(text);
}

absl::StatusOr<std::string> ModelStore::Text(const std::string& version) const {
  if (IsPlainName(version)) {
    for (const std::string& folder : folders_) {
      absl::StatusOr<std::string> text =
          ReadFile(absl::StrCat(folder, "/", version, ".json"), kMaxModelBytes);
      if (!absl::IsNotFound(text.status())) return text;
    }
  }
  const std::vector<std::string> versions = Versions();
  return absl::NotFoundError(absl::StrCat(
      "unknown model ", Quoted(version), "; ",
      versions.empty()
          ? "no models are installed: run `./dev models` or vmafd-models, or set $VMAFD_MODEL_DIR"
          : "the models are: " + absl::StrJoin(versions, ", ")));
}

absl::StatusOr<std::vector<double>> ModelStore::SensitivityTable() const {
  constexpr char kName[] = "cvvdp/csf_lut_weber_fixed_size.json";
  for (const std::string& folder : folders_) {
    const absl::StatusOr<std::string> text =
        ReadFile(absl::StrCat(folder, "/", kName), kMaxModelBytes);
    if (absl::IsNotFound(text.status())) continue;
    VMAFD_RETURN_IF_ERROR(text.status());
    absl::StatusOr<std::vector<double>> table = ParseSensitivities(*text);
    VMAFD_RETURN_IF_ERROR(Within(kName, table.status()));
    return table;
  }
  return absl::NotFoundError(absl::StrCat("cvvdp needs the table ", kName,
                                          " among the models: run `./dev models` or vmafd-models"));
}

std::vector<std::string> ModelStore::Versions() const {
  std::set<std::string> versions;
  for (const std::string& folder : folders_) {
    std::error_code error;
    for (std::filesystem::directory_iterator entry(folder, error), end; entry != end;
         entry.increment(error)) {
      const std::string version = entry->path().stem();
      if (entry->path().extension() == ".json" && IsPlainName(version)) versions.insert(version);
    }
  }
  return {versions.begin(), versions.end()};
}

}  // namespace vmafd
