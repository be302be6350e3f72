#include "media/container/origin.h"

#include <fcntl.h>
#include <unistd.h>

#include <filesystem>
#include <system_error>

#include "absl/strings/str_cat.h"

namespace vmafd {

// FFmpeg finds the parts by rules for URLs. For DASH it takes a relative folder twice, and a
// folder's "?" or "#" for the end of the path.
void Origin::SetUrlOfFile(const std::string& path) {
  std::error_code error;
  const std::filesystem::path whole = std::filesystem::absolute(path, error);
  url = "file:" + (error ? path : whole.string());
  if (whole.parent_path().string().find_first_of("?#") == std::string::npos) return;
  folder = std::make_shared<UniqueFd>(open(whole.parent_path().c_str(), O_PATH | O_CLOEXEC));
  url =
      absl::StrCat("file:/proc/", getpid(), "/fd/", folder->get(), "/", whole.filename().string());
}

}  // namespace vmafd
