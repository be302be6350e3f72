#include "tests/support/environment.h"

#include <cstdlib>
#include <filesystem>
#include <fstream>

#include "absl/log/log.h"
#include "absl/strings/str_cat.h"
#include "base/text.h"

namespace vmafd::test {

namespace fs = std::filesystem;

bool IsSet(const char* variable) {
  const char* value = std::getenv(variable);
  return value != nullptr && *value != '\0' && std::string_view(value) != "0";
}

std::string SharedFolder() {
  if (!IsSet("VMAFD_SHARED")) return "";
  const fs::path folder = std::getenv("VMAFD_SHARED");
  return fs::exists(folder / "golden/check") ? fs::absolute(folder).string() : "";
}

const std::string& FolderWithMadeUpTable() {
  static const TempFolder folder;
  static const std::string path = [] {
    std::string text;
    int channel = 0;
    for (const char* key : {"o0_c1", "o0_c2", "o0_c3", "o5_c1"}) {
      absl::StrAppend(&text, channel++ == 0 ? "{" : "]],", "\"", key, "\": [[");
      for (int i = 0; i < 32 * 32; ++i) {
        const int luminance = i / 32;
        const int frequency = i % 32;
        absl::StrAppend(&text, i == 0 ? "" : (frequency == 0 ? "],[" : ","),
                        1.5 + 0.04 * luminance - 0.05 * std::abs(frequency - 14) - 0.2 * channel);
      }
    }
    fs::create_directory(folder.Path("cvvdp"));
    folder.Write("cvvdp/csf_lut_weber_fixed_size.json", text + "]]}");
    return folder.path();
  }();
  return path;
}

std::string Program(const std::string& name) {
  // A test's runfiles, a bundle, and bazel-bin.
  const fs::path here = fs::read_symlink("/proc/self/exe").parent_path();
  for (const fs::path& path :
       {fs::absolute(name), here / fs::path(name).filename(), here / "../.." / name}) {
    if (fs::is_regular_file(path)) return path;
  }
  LOG(FATAL) << name << " is not built";
}

TempFolder::TempFolder() {
  path_ =
      (IsSet("TEST_TMPDIR") ? fs::path(std::getenv("TEST_TMPDIR")) : fs::temp_directory_path()) /
      "vmafd-XXXXXX";
  PCHECK(mkdtemp(path_.data()) != nullptr) << path_;
}

TempFolder::~TempFolder() {
  std::error_code ignored;
  fs::remove_all(path_, ignored);
}

std::string TempFolder::Write(const std::string& name, std::string_view bytes) const {
  CHECK(std::ofstream(Path(name), std::ios::binary) << bytes << std::flush) << name;
  return Path(name);
}

std::string TempFolder::Read(const std::string& name) const {
  return Must(ReadFile(Path(name), size_t{1} << 28));
}

}  // namespace vmafd::test

// Statuses share their text, and the prebuilt library counts its owners where TSan cannot see. So
// the last owner's free looks like a race. One on a Status itself still shows.
// NOLINTNEXTLINE(bugprone-reserved-identifier,readability-identifier-naming): TSan calls this name.
extern "C" const char* __tsan_default_suppressions() {
  return "race:StatusRep::Unref\nrace:Status::Unref\n";
}
