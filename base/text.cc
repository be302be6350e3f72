#include "base/text.h"

#include <fcntl.h>

#include <array>
#include <cerrno>

#include "absl/strings/escaping.h"
#include "base/status.h"
#include "base/unique_fd.h"

namespace vmafd {

std::string Quoted(std::string_view text) {
  constexpr size_t kLongest = 120;
  return absl::StrCat("'", absl::CHexEscape(text.substr(0, kLongest)),
                      text.size() > kLongest ? "...'" : "'");
}

absl::StatusOr<std::string> ReadFile(const std::string& path, size_t limit) {
  const UniqueFd file(open(path.c_str(), O_RDONLY | O_CLOEXEC));
  if (!file.valid()) return absl::ErrnoToStatus(errno, "cannot open " + path);
  std::string text;
  std::array<char, 65536> block;
  while (text.size() <= limit) {
    const ssize_t got = read(file.get(), block.data(), block.size());
    if (got == 0) return text;
    if (got > 0) {
      text.append(block.data(), got);
    } else if (errno != EINTR) {
      return absl::ErrnoToStatus(errno, "cannot read " + path);
    }
  }
  return Invalid(path, " is larger than the limit of ", limit, " bytes");
}

}  // namespace vmafd
