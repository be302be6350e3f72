// Writes a result file whole, or leaves the old one as it was.
//
//   ResultFile file(path, ResultFile::kReplace);
//   file.Append("text");
//   if (const int error = file.Commit()) ...
//
// The text goes into a draft beside the file, which then takes the file's name. Some files can be
// written but not replaced: a mounted one, one in a read-only folder, another user's in a sticky
// folder. Such a file is first extended by what the new text has beyond the old one's length, which
// is the step that a full disk fails, and is only then overwritten.
#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <string_view>

#include "base/unique_fd.h"

namespace vmafd {

// Links are followed. Errors are values of errno, and 0 is success. Not thread-safe.
class ResultFile {
 public:
  enum Manner : uint8_t {
    kReplace,
    // For a caller whose user may hold the old file open, to read the result from it.
    kOverwrite,
    // Touches no file that exists. If the name is taken, ".2", ".3" and so on are added to it.
    kNew,
  };

  // Finds out before the work whether its result could be written, by trying, and leaves no trace.
  static int Try(const std::string& path);

  // A pipe or a device is simply written, which may wait for its reader.
  ResultFile(const std::string& path, Manner manner);
  ResultFile(const ResultFile&) = delete;
  // Undoes all that has not been committed.
  ~ResultFile();

  // After a failure it does nothing, and Commit() returns the cause.
  void Append(std::string_view text);
  [[nodiscard]] int Commit();

  // The name that the result gets.
  const std::filesystem::path& path() const { return path_; }

 private:
  enum class Way : uint8_t { kDraft, kInPlace, kStream };

  bool CreateDraft(const std::filesystem::path& name);
  void CreateNew();
  void OpenInPlace(int64_t old_bytes);
  void CommitInPlace();
  int CopyDraftInPlace() const;
  void WriteAll(std::string_view text);
  // Keeps errno if this is the first failure. Returns `succeeded`.
  bool Check(bool succeeded);

  std::filesystem::path path_;
  Way way_ = Way::kDraft;
  UniqueFd file_;
  int error_ = 0;
  // Empty unless there is a draft to remove.
  std::filesystem::path draft_;
  // In place: the old length, the text that will overwrite the old one, and the whole new length.
  int64_t old_bytes_ = 0;
  std::string head_;
  int64_t bytes_ = 0;
};

}  // namespace vmafd
