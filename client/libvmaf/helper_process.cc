#include "client/libvmaf/helper_process.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <poll.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include <array>
#include <climits>
#include <csignal>
#include <cstdlib>

namespace vmafd::libvmaf {
namespace {

// Found at load time, since the library's path may be relative to a folder that the host leaves.
const std::array<char, PATH_MAX> kLibraryPath = []() noexcept {
  std::array<char, PATH_MAX> path{};
  Dl_info library{};
  if (dladdr(reinterpret_cast<void*>(&SetLogLevel), &library) == 0 ||
      realpath(library.dli_fname, path.data()) == nullptr) {
    path[0] = '\0';
  }
  return path;
}();

std::string HelperPath() {
  if (const char* path = secure_getenv("VMAFD_HELPER"); path != nullptr && *path != '\0')
    return path;
  std::string folder = kLibraryPath.data();
  folder.erase(folder.rfind('/') + 1);
  for (const char* name : {"vmafd-helper", "../libexec/vmafd-helper"}) {
    if (!folder.empty() && access((folder + name).c_str(), X_OK) == 0) return folder + name;
  }
  throw Failure(ENOENT, "vmafd-helper is neither in " + folder +
                            " nor in ../libexec from there; set VMAFD_HELPER to its path");
}

// Copies a descriptor to a number above the standard streams, which the host may have closed, and
// above the numbers that the helper expects.
UniqueFd DuplicateHigh(const UniqueFd& fd) {
  UniqueFd raised(fd.valid() ? fcntl(fd.get(), F_DUPFD_CLOEXEC, kHelperMemory + 1) : -1);
  if (!raised.valid()) FailWithErrno("making the channel to vmafd-helper");
  return raised;
}

pid_t Spawn(std::string path, int socket, int memory) {
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, socket, kHelperSocket);
  posix_spawn_file_actions_adddup2(&actions, memory, kHelperMemory);
  // In a group of its own it outlives Ctrl-C, after which FFmpeg still asks for its scores.
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP | POSIX_SPAWN_SETSIGMASK);
  sigset_t none;
  sigemptyset(&none);
  posix_spawnattr_setsigmask(&attributes, &none);
  const std::array<char*, 2> arguments = {path.data(), nullptr};
  pid_t id = 0;
  const int error =
      posix_spawn(&id, path.c_str(), &actions, &attributes, arguments.data(), environ);
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&actions);
  errno = error;
  if (error != 0) FailWithErrno("starting " + path);
  return id;
}

}  // namespace

HelperProcess::HelperProcess() {
  std::array<int, 2> ends = {-1, -1};
  socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data());
  const UniqueFd ours(ends[0]);
  const UniqueFd theirs(ends[1]);
  socket_ = DuplicateHigh(ours);
  const timeval patience = {kLongestSilence.count()};
  for (const int direction : {SO_RCVTIMEO, SO_SNDTIMEO})
    setsockopt(socket_.get(), SOL_SOCKET, direction, &patience, sizeof(patience));
  memory_ = DuplicateHigh(UniqueFd(memfd_create("vmafd-pictures", MFD_CLOEXEC)));
  id_ = Spawn(HelperPath(), DuplicateHigh(theirs).get(), memory_.get());
}

// The helper ends as soon as its socket does. One that keeps its end open is frozen. It is alive
// then, so its id cannot be another process's, even if the host reaps all its children.
HelperProcess::~HelperProcess() {
  shutdown(socket_.get(), SHUT_WR);
  if (pollfd closed = {socket_.get(), POLLRDHUP}; TEMP_FAILURE_RETRY(poll(&closed, 1, 1000)) == 0)
    kill(id_, SIGKILL);
  TEMP_FAILURE_RETRY(waitpid(id_, nullptr, 0));
}

Message HelperProcess::Call(const Message& request, const LogSink& sink) {
  AwaitAnswers(0);
  return CallDespiteFailure(request, sink);
}

Message HelperProcess::CallDespiteFailure(const Message& request, const LogSink& sink) {
  while (unanswered_ > 0) AwaitOneAnswer();
  SendRequest(request);
  return ReceiveAnswer(sink);
}

void HelperProcess::Post(const Message& request) {
  SendRequest(request);
  ++unanswered_;
}

void HelperProcess::AwaitAnswers(int most) {
  while (!failure_ && unanswered_ > most) AwaitOneAnswer();
  if (failure_) throw Failure(*failure_);
}

void HelperProcess::AwaitOneAnswer() {
  --unanswered_;
  try {
    ReceiveAnswer();
  } catch (const Failure& failure) {
    if (!failure_) failure_ = failure;
  }
}

// If sending fails, so does the answer.
void HelperProcess::SendRequest(const Message& request) {
  is_lost_ = is_lost_ || !Send(socket_.get(), request);
}

Message HelperProcess::ReceiveAnswer(const LogSink& sink) {
  while (std::optional<Message> answer = is_lost_ ? std::nullopt : Receive(socket_.get())) {
    if (answer->at(0) == kStillWorking) continue;
    if (answer->at(0) == kLogPiece) {
      sink(answer->at(1));
      continue;
    }
    if (const int code = std::stoi(answer->at(0)); code != 0) throw Failure(code, answer->at(1));
    answer->erase(answer->begin());
    return *std::move(answer);
  }
  is_lost_ = true;
  throw Failure(EIO, "vmafd-helper has ended, or does not answer, so the session is lost");
}

}  // namespace vmafd::libvmaf
