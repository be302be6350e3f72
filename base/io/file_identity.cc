#include "base/io/file_identity.h"

#include <linux/magic.h>
#include <sys/stat.h>
#include <sys/vfs.h>

#include <system_error>

namespace vmafd {

std::optional<FileIdentity> IdentityOf(const std::string& path) {
  struct stat file{};
  if (stat(path.c_str(), &file) == 0) return FileIdentity{file.st_dev, file.st_ino};
  const std::filesystem::path target = FollowLinks(path);
  if (stat(FolderOf(target).c_str(), &file) != 0) return std::nullopt;
  return FileIdentity{file.st_dev, file.st_ino, target.filename()};
}

std::optional<FileIdentity> IdentityOf(int descriptor) {
  struct stat file{};
  if (fstat(descriptor, &file) != 0) return std::nullopt;
  return FileIdentity{file.st_dev, file.st_ino};
}

std::filesystem::path FollowLinks(std::filesystem::path path) {
  // Linux follows no more either.
  constexpr int kMostLinks = 40;
  for (int links = 0; links < kMostLinks; ++links) {
    std::error_code is_no_link;
    const std::filesystem::path target = std::filesystem::read_symlink(path, is_no_link);
    if (struct statfs system{}; is_no_link || (statfs(FolderOf(path).c_str(), &system) == 0 &&
                                               system.f_type == PROC_SUPER_MAGIC))
      break;
    path = FolderOf(path) / target;
  }
  return path;
}

std::filesystem::path FolderOf(const std::filesystem::path& path) {
  return path.has_parent_path() ? path.parent_path() : ".";
}

}  // namespace vmafd
