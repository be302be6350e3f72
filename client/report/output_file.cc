#include "client/report/output_file.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <filesystem>

#include "base/status.h"
#include "base/unique_fd.h"

namespace vmafd {
namespace {

absl::Status CannotWrite(const std::string& path) {
  return absl::ErrnoToStatus(errno, "cannot write " + path);
}

std::string FolderOf(const std::filesystem::path& path) {
  return path.has_parent_path() ? path.parent_path() : ".";
}

bool Same(const struct stat& a, const struct stat& b) {
  return a.st_dev == b.st_dev && a.st_ino == b.st_ino;
}

}  // namespace

bool WriteAll(int fd, std::string_view text) {
  while (!text.empty()) {
    const ssize_t written = TEMP_FAILURE_RETRY(write(fd, text.data(), text.size()));
    if (written < 0) return false;
    text.remove_prefix(written);
  }
  return true;
}

absl::Status CheckWritable(const std::string& path) {
  if (path.empty()) return Invalid("the name of a log is empty");
  if (IsStandardOutput(path)) return absl::OkStatus();
  struct stat file;
  if (stat(path.c_str(), &file) != 0) {
    return errno == ENOENT && access(FolderOf(path).c_str(), W_OK | X_OK) == 0 ? absl::OkStatus()
                                                                               : CannotWrite(path);
  }
  if (S_ISDIR(file.st_mode)) return Invalid("cannot write ", path, ": it is a folder");
  return access(path.c_str(), W_OK) == 0 ? absl::OkStatus() : CannotWrite(path);
}

absl::Status WriteWhole(const std::string& path, std::string_view text) {
  return WriteWhole(path, [text](TextSink sink) { sink(text); });
}

absl::Status WriteWhole(const std::string& path, absl::FunctionRef<void(TextSink)> write) {
  const auto write_to = [&](int fd) {
    absl::Status status;
    write([&](std::string_view piece) {
      if (status.ok() && !WriteAll(fd, piece)) status = CannotWrite(path);
    });
    return status;
  };
  if (IsStandardOutput(path)) return write_to(STDOUT_FILENO);
  std::error_code unresolved;
  std::string target = std::filesystem::canonical(path, unresolved);
  if (unresolved) target = path;
  struct stat old;
  const bool exists = stat(target.c_str(), &old) == 0;
  if (exists && (!S_ISREG(old.st_mode) || access(FolderOf(target).c_str(), W_OK) != 0)) {
    const UniqueFd file(open(target.c_str(), O_WRONLY | O_TRUNC | O_CLOEXEC));
    return file.valid() ? write_to(file.get()) : CannotWrite(path);
  }
  const std::string draft = absl::StrCat(FolderOf(target), "/.vmafc-", getpid(), ".part");
  const UniqueFd file(open(draft.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666));
  if (!file.valid()) return CannotWrite(path);
  absl::Status status = !exists || fchmod(file.get(), old.st_mode & 0777) == 0
                            ? write_to(file.get())
                            : CannotWrite(path);
  if (status.ok() && rename(draft.c_str(), target.c_str()) != 0) status = CannotWrite(path);
  if (!status.ok()) unlink(draft.c_str());
  return status;
}

bool IsStandardOutput(const std::string& path) {
  struct stat file;
  struct stat out;
  return path == "-" ||
         (stat(path.c_str(), &file) == 0 && fstat(STDOUT_FILENO, &out) == 0 && Same(file, out));
}

bool IsSameFile(const std::string& a, const std::string& b) {
  struct stat first;
  struct stat second;
  return stat(a.c_str(), &first) == 0 && stat(b.c_str(), &second) == 0 && S_ISREG(first.st_mode) &&
         Same(first, second);
}

}  // namespace vmafd
