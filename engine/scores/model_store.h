#pragma once

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "engine/scores/model.h"
#include "engine/scores/request.h"

namespace vmafd {

// Finds models by name in a list of folders. Immutable, so thread-safe.
class ModelStore {
 public:
  explicit ModelStore(std::vector<std::string> folders) : folders_(std::move(folders)) {}

  // `first` unless it is empty, $VMAFD_MODEL_DIR, the folder that set-up fills, and the folders
  // where libvmaf installs its models.
  static std::vector<std::string> StandardFolders(const std::string& first);
  // Fails if a folder that the user has named is none.
  static absl::Status CheckFolder(const std::string& folder);

  // Parses the request's text, or else reads the file of its version.
  absl::StatusOr<Model> Load(const ModelRequest& request) const;
  absl::StatusOr<std::string> Text(const std::string& version) const;
  // ColorVideoVDP's table: for 4 channels, 32 luminances and 32 frequencies, the common logarithm
  // of the eye's sensitivity.
  absl::StatusOr<std::vector<double>> SensitivityTable() const;
  // The versions that have a file, sorted.
  std::vector<std::string> Versions() const;

 private:
  std::vector<std::string> folders_;
};

}  // namespace vmafd
