// Keeps a batch's finished rows on disk, so that a run that was interrupted goes on from them.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "base/unique_fd.h"
#include "client/decide/row.h"

namespace vmafd {

// The rows by their keys, from a file's bytes. It takes those that are whole, and none if the file
// is of another run. Nothing if it is no progress file at all.
std::optional<std::map<std::string, Row>> ParseProgress(std::string_view bytes,
                                                        const std::string& run_key);

// It is a cache, and no format that later releases must read. Not thread-safe.
class ProgressFile {
 public:
  // `run_key` stands for all that could change any row. It fails rather than replace another kind
  // of file.
  static absl::StatusOr<ProgressFile> Open(const std::string& path, const std::string& run_key);

  // `key` stands for all else that could change this row. Each can be taken once.
  std::optional<Row> Take(const std::string& key);
  absl::Status Add(const std::string& key, Row& row);
  void Remove();

  const std::string& path() const { return path_; }

 private:
  std::string path_;
  UniqueFd file_;
  std::map<std::string, Row> rows_;
};

}  // namespace vmafd
