#include "server/flag_file.h"

#include <string_view>

#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "base/io/text_lines.h"
#include "base/status.h"
#include "base/text.h"

namespace vmafd {
namespace {

constexpr size_t kLargestFile = 1 << 20;
constexpr int kDeepestNesting = 16;

absl::Status Expand(std::string_view argument, int depth, std::vector<std::string>& out) {
  std::string_view paths = argument;
  if (!absl::ConsumePrefix(&paths, "--flagfile=") && !absl::ConsumePrefix(&paths, "-flagfile=")) {
    out.emplace_back(argument);
    return absl::OkStatus();
  }
  if (depth == kDeepestNesting)
    return Invalid(Quoted(paths), " names itself, or is nested too deeply");
  for (const std::string_view path : absl::StrSplit(paths, ',', absl::SkipEmpty())) {
    VMAFD_ASSIGN_OR_RETURN(const std::string text, ReadFile(std::string(path), kLargestFile));
    for (const std::string_view line : TextLines(text)) {
      if (line.starts_with('#')) continue;
      if (!line.starts_with('-') || line == "--")
        return Invalid(path, " has the line ", Quoted(line), ", which is no --name=value");
      VMAFD_RETURN_IF_ERROR(Expand(line, depth + 1, out));
    }
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<std::vector<std::string>> ExpandFlagFiles(
    const std::vector<std::string>& arguments) {
  std::vector<std::string> expanded;
  for (const std::string& argument : arguments)
    VMAFD_RETURN_IF_ERROR(Within("--flagfile", Expand(argument, 0, expanded)));
  return expanded;
}

}  // namespace vmafd
