#include "base/io/result_file.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstdio>
#include <random>
#include <tuple>

#include "base/io/file_identity.h"

namespace vmafd {
namespace {

// Process ids repeat across containers, and a draft outlives a writer that is killed.
std::string NameOfDraft() {
  std::random_device random;
  return ".vmafd-" + std::to_string(uint64_t{random()} << 32 | random()) + ".part";
}

bool CanTakeItsName(const std::filesystem::path& path, const struct stat& file) {
  struct stat entry{};
  struct stat folder{};
  return lstat(path.c_str(), &entry) == 0 && S_ISREG(entry.st_mode) &&
         stat(FolderOf(path).c_str(), &folder) == 0 && folder.st_dev == file.st_dev;
}

}  // namespace

int ResultFile::Try(const std::string& path) {
  if (struct stat file{};
      stat(path.c_str(), &file) == 0 &&
      (S_ISFIFO(file.st_mode) || S_ISCHR(file.st_mode) || S_ISBLK(file.st_mode)))
    return access(path.c_str(), W_OK) == 0 ? 0 : errno;
  ResultFile trial(path, kReplace);
  trial.Append("\n");
  return trial.error_;
}

ResultFile::ResultFile(const std::string& path, Manner manner)
    : path_(manner == kNew ? std::filesystem::path(path) : FollowLinks(path)) {
  struct stat old{};
  if (manner == kNew) {
    CreateNew();
  } else if (stat(path_.c_str(), &old) != 0) {
    Check(errno == ENOENT && path_.has_filename() && CreateDraft(FolderOf(path_) / NameOfDraft()));
  } else if (!S_ISREG(old.st_mode)) {
    way_ = Way::kStream;
    file_ = UniqueFd(TEMP_FAILURE_RETRY(open(path_.c_str(), O_WRONLY | O_CLOEXEC)));
    Check(file_.valid());
  } else {
    // This also refuses a file that is protected from writing, in a folder that is not.
    OpenInPlace(old.st_size);
    if (error_ != 0 || manner == kOverwrite || !CanTakeItsName(path_, old) ||
        !CreateDraft(FolderOf(path_) / NameOfDraft()))
      return;
    // Only root can give a file away, and some file systems have no modes.
    std::ignore = fchown(file_.get(), old.st_uid, old.st_gid);
    fchmod(file_.get(), old.st_mode & ACCESSPERMS);
  }
}

ResultFile::~ResultFile() {
  if (!draft_.empty()) unlink(draft_.c_str());
  if (way_ == Way::kInPlace && bytes_ > old_bytes_)
    std::ignore = ftruncate(file_.get(), old_bytes_);
}

bool ResultFile::CreateDraft(const std::filesystem::path& name) {
  UniqueFd draft(open(name.c_str(), O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, DEFFILEMODE));
  if (!draft.valid()) return false;
  way_ = Way::kDraft;
  file_ = std::move(draft);
  draft_ = name;
  old_bytes_ = 0;
  return true;
}

// The new file is its own draft.
void ResultFile::CreateNew() {
  const std::string wanted = path_;
  for (int number = 2; !CreateDraft(path_) && Check(errno == EEXIST); ++number)
    path_ = wanted + "." + std::to_string(number);
}

void ResultFile::OpenInPlace(int64_t old_bytes) {
  way_ = Way::kInPlace;
  old_bytes_ = old_bytes;
  file_ = UniqueFd(open(path_.c_str(), O_WRONLY | O_CLOEXEC));
  Check(file_.valid() && lseek(file_.get(), old_bytes, SEEK_SET) >= 0);
}

void ResultFile::Append(std::string_view text) {
  if (error_ != 0) return;
  const size_t held = std::min<size_t>(text.size(), old_bytes_ - head_.size());
  head_ += text.substr(0, held);
  bytes_ += std::ssize(text);
  WriteAll(text.substr(held));
}

int ResultFile::Commit() {
  // A file server may tell of a full disk only when a descriptor is closed.
  if (error_ != 0 || !Check(close(fcntl(file_.get(), F_DUPFD_CLOEXEC, 0)) == 0)) return error_;
  if (way_ == Way::kInPlace) CommitInPlace();
  if (way_ != Way::kDraft) return error_;
  if (rename(draft_.c_str(), path_.c_str()) != 0) return CopyDraftInPlace();
  draft_.clear();
  return 0;
}

void ResultFile::CommitInPlace() {
  // The old text is lost from here on, so there is nothing to go back to.
  old_bytes_ = bytes_;
  Check(lseek(file_.get(), 0, SEEK_SET) == 0);
  WriteAll(head_);
  if (error_ == 0) Check(ftruncate(file_.get(), bytes_) == 0);
}

int ResultFile::CopyDraftInPlace() const {
  if (const int refusal = errno; access(path_.c_str(), F_OK) != 0) return refusal;
  ResultFile target(path_, kOverwrite);
  std::array<char, 16384> block{};
  for (int64_t done = 0; done < bytes_;) {
    const ssize_t got = TEMP_FAILURE_RETRY(pread(file_.get(), block.data(), block.size(), done));
    if (got <= 0) return got < 0 ? errno : EIO;
    target.Append({block.data(), static_cast<size_t>(got)});
    done += got;
  }
  return target.Commit();
}

void ResultFile::WriteAll(std::string_view text) {
  while (!text.empty() && error_ == 0) {
    const ssize_t written = TEMP_FAILURE_RETRY(write(file_.get(), text.data(), text.size()));
    if (Check(written >= 0)) text.remove_prefix(written);
  }
}

bool ResultFile::Check(bool succeeded) {
  if (!succeeded && error_ == 0) error_ = errno;
  return succeeded;
}

}  // namespace vmafd
