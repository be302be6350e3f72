// Tells whether two names mean one file, even one that has yet to be made.
#pragma once

#include <sys/types.h>

#include <filesystem>
#include <optional>
#include <string>

namespace vmafd {

struct FileIdentity {
  // The file's, or its folder's if it does not exist.
  dev_t device;
  ino_t inode;
  // Empty if it exists.
  std::string name_in_folder;

  auto operator<=>(const FileIdentity&) const = default;
};

// Nothing if neither the file nor its folder can be found.
std::optional<FileIdentity> IdentityOf(const std::string& path);
std::optional<FileIdentity> IdentityOf(int descriptor);

// The name that a write to `path` reaches, whether a file has it or not. A link in /proc, as
// /dev/fd/3 is, stands for an open file rather than a name, and is not followed.
std::filesystem::path FollowLinks(std::filesystem::path path);

// The folder that a path lies in, which may be ".".
std::filesystem::path FolderOf(const std::filesystem::path& path);

}  // namespace vmafd
