// vmafd-helper: scores for one context of libvmaf.so, which starts it.

#include <fcntl.h>
#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

#include <atomic>
#include <csignal>
#include <cstdio>
#include <filesystem>
#include <string>
#include <thread>
#include <vector>

#include "absl/log/initialize.h"
#include "client/libvmaf/helper/service.h"

namespace vmafd::libvmaf {
namespace {

int ErrorNumber(const absl::Status& status) {
  switch (status.code()) {
    case absl::StatusCode::kInvalidArgument:
    case absl::StatusCode::kNotFound:
      return EINVAL;
    case absl::StatusCode::kFailedPrecondition:
      return ENODEV;
    case absl::StatusCode::kResourceExhausted:
      return ENOMEM;
    case absl::StatusCode::kUnauthenticated:
    case absl::StatusCode::kPermissionDenied:
      return EACCES;
    case absl::StatusCode::kDeadlineExceeded:
      return ETIMEDOUT;
    default:
      return EIO;
  }
}

// Whoever reads the host's pipes must see them end when the host closes them.
void CloseInheritedFiles() {
  std::vector<int> inherited;
  std::error_code error;
  for (const auto& entry : std::filesystem::directory_iterator("/proc/self/fd", error))
    inherited.push_back(std::stoi(entry.path().filename()));
  for (const int fd : inherited) {
    if (fd > kHelperMemory) close(fd);
  }
  close(STDIN_FILENO);
  close(STDOUT_FILENO);
  for (int fd = 0; fd <= STDERR_FILENO; ++fd) {
    if (fcntl(fd, F_GETFD) < 0) open("/dev/null", O_RDWR);
  }
}

std::atomic<bool> is_working = false;

[[noreturn]] void Exit() {
  FlushMessages();
  _exit(0);
}

// Ends the process once the library closes its socket, even in the middle of a request.
void WatchTheSocket() {
  for (pollfd socket = {kHelperSocket, POLLRDHUP}; poll(&socket, 1, 1000) <= 0;) {
    if (is_working) SendToLibrary({kStillWorking});
  }
  Exit();
}

int Main() {
  if (struct stat file; fstat(kHelperSocket, &file) != 0 || !S_ISSOCK(file.st_mode)) {
    std::fputs("vmafd-helper is started by libvmaf.so, and is of no use alone\n", stderr);
    return 1;
  }
  CloseInheritedFiles();
  std::signal(SIGPIPE, SIG_IGN);
  // The helper is in the background of the host's terminal.
  std::signal(SIGTTOU, SIG_IGN);
  absl::InitializeLog();
  std::thread(WatchTheSocket).detach();
  Service service;
  while (const std::optional<Message> request = Receive(kHelperSocket)) {
    is_working = true;
    const absl::StatusOr<Message> results = service.Serve(*request);
    is_working = false;
    Message answer = results.value_or(Message{std::string(results.status().message())});
    answer.insert(answer.begin(), std::to_string(results.ok() ? 0 : ErrorNumber(results.status())));
    SendToLibrary(answer);
  }
  Exit();
}

}  // namespace
}  // namespace vmafd::libvmaf

int main() { return vmafd::libvmaf::Main(); }
