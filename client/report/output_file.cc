#include "client/report/output_file.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <filesystem>
#include <system_error>

#include "base/io/result_file.h"
#include "base/status.h"

namespace vmafd {
namespace {

// Opening these anew would write over what they hold.
std::optional<int> StandardDescriptor(const std::string& path) {
  if (path == "-") return STDOUT_FILENO;
  const std::optional<FileIdentity> identity = IdentityOf(path);
  for (const int descriptor : {STDOUT_FILENO, STDERR_FILENO}) {
    if (identity && identity == IdentityOf(descriptor)) return descriptor;
  }
  return std::nullopt;
}

absl::Status WriteStream(const std::string& path, absl::FunctionRef<void(TextSink)> write,
                         const Patience& patience) {
  constexpr size_t kMostWaitingBytes = size_t{1} << 20;
  const std::unique_ptr<BackgroundWriter> writer = StartWriting(path, kMostWaitingBytes);
  int error = 0;
  write([&](std::string_view piece) {
    if (error == 0) error = writer->Write(std::string(piece), patience);
  });
  return StatusOfWriting(path, error != 0 ? error : writer->Flush(patience));
}

int Fill(ResultFile& file, absl::FunctionRef<void(TextSink)> write) {
  write([&](std::string_view piece) { file.Append(piece); });
  return file.Commit();
}

absl::Status WriteFile(const std::string& path, absl::FunctionRef<void(TextSink)> write,
                       const OutputOptions& options) {
  ResultFile file(path, options.goes_beside ? ResultFile::kNew : ResultFile::kReplace);
  VMAFD_RETURN_IF_ERROR(StatusOfWriting(path, Fill(file, write)));
  if (options.goes_beside && options.on_written_beside) options.on_written_beside(file.path());
  return absl::OkStatus();
}

}  // namespace

absl::Status CheckWritable(const std::string& path) {
  if (path.empty()) return Invalid("the name of a log is empty");
  if (StandardDescriptor(path)) return absl::OkStatus();
  const int error = ResultFile::Try(path);
  return error == EISDIR ? Invalid("cannot write ", path, ": it is a folder")
                         : StatusOfWriting(path, error);
}

absl::Status WriteWhole(const std::string& path, absl::FunctionRef<void(TextSink)> write,
                        const OutputOptions& options) {
  if (IsStream(path)) return WriteStream(path, write, options.patience);
  const std::filesystem::path wanted = options.goes_beside ? path + ".partial" : path;
  absl::Status status = WriteFile(wanted, write, options);
  if (status.ok()) return status;
  std::error_code no_folder;
  const std::filesystem::path folder = std::filesystem::temp_directory_path(no_folder);
  if (no_folder) return status;
  ResultFile rescued(folder / ("vmafc-" + wanted.filename().string()), ResultFile::kNew);
  if (Fill(rescued, write) != 0) return status;
  return {status.code(),
          absl::StrCat(status.message(), "; it is in ", rescued.path().string(), " instead")};
}

bool IsStream(const std::string& path) {
  struct stat file{};
  return StandardDescriptor(path) || (stat(path.c_str(), &file) == 0 && !S_ISREG(file.st_mode));
}

bool IsStandardOutput(const std::string& path) { return StandardDescriptor(path) == STDOUT_FILENO; }

std::optional<FileIdentity> IdentityOfOutput(const std::string& path) {
  return path == "-" ? IdentityOf(STDOUT_FILENO) : IdentityOf(path);
}

std::unique_ptr<BackgroundWriter> StartWriting(const std::string& path, size_t most_bytes) {
  constexpr auto kDrop = BackgroundWriter::AfterFailure::kDrop;
  if (const std::optional<int> descriptor = StandardDescriptor(path))
    return std::make_unique<BackgroundWriter>(*descriptor, most_bytes, kDrop);
  const auto open_it = [path] {
    // In a sticky folder, Linux may refuse O_CREAT for another user's file.
    const int creation = access(path.c_str(), F_OK) == 0 ? 0 : O_CREAT;
    return UniqueFd(TEMP_FAILURE_RETRY(
        open(path.c_str(), O_WRONLY | O_TRUNC | O_CLOEXEC | creation, DEFFILEMODE)));
  };
  return std::make_unique<BackgroundWriter>(open_it, most_bytes, kDrop);
}

absl::Status StatusOfWriting(const std::string& path, int error) {
  const std::string lead = "cannot write " + (path == "-" ? "standard output" : path);
  if (error == ETIMEDOUT) return absl::DeadlineExceededError(lead + ": its reader has stalled");
  return absl::ErrnoToStatus(error, lead);
}

}  // namespace vmafd
