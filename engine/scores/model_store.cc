#include "engine/scores/model_store.h"

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <set>

#include "absl/strings/ascii.h"
#include "absl/strings/str_join.h"
#include "base/limits.h"
#include "base/status.h"
#include "base/text.h"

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
