#include "media/ffmpeg_process.h"

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <csignal>
#include <cstdlib>

#include "base/status.h"

namespace vmafd {
namespace {

std::vector<std::string> Candidates(const std::string& program) {
  if (const char* folder = std::getenv("VMAFD_FFMPEG_DIR"))
    return {absl::StrCat(folder, "/", program)};
  std::vector<std::string> paths = {program};
  if (const char* data = std::getenv("XDG_DATA_HOME"))
    paths.push_back(absl::StrCat(data, "/vmafd/bin/", program));
  if (const char* home = std::getenv("HOME"))
    paths.push_back(absl::StrCat(home, "/.local/share/vmafd/bin/", program));
  return paths;
}

}  // namespace

absl::StatusOr<std::unique_ptr<FfmpegProcess>> FfmpegProcess::Start(
    const std::string& program, std::vector<std::string> arguments, int input) {
  auto process = std::make_unique<FfmpegProcess>();
  UniqueFd write_ends[2];
  for (int i = 0; i < 2; ++i) {
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0) return absl::ErrnoToStatus(errno, "making a pipe");
    (i == 0 ? process->out : process->err) = UniqueFd(ends[0]);
    write_ends[i] = UniqueFd(ends[1]);
  }
  fcntl(process->out.get(), F_SETPIPE_SZ, 1 << 20);
  fcntl(process->err.get(), F_SETFL, O_NONBLOCK);
  arguments.insert(arguments.begin(), program);
  std::vector<char*> argv(arguments.size() + 1);
  std::ranges::transform(arguments, argv.begin(),
                         [](std::string& argument) { return argument.data(); });

  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  if (input >= 0) posix_spawn_file_actions_adddup2(&actions, input, STDIN_FILENO);
  for (int i = 0; i < 2; ++i)
    posix_spawn_file_actions_adddup2(&actions, write_ends[i].get(), STDOUT_FILENO + i);
  // In a group of its own, Ctrl-C does not look like the end of the video.
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP);
  const bool started = std::ranges::any_of(Candidates(program), [&](const std::string& path) {
    return posix_spawnp(&process->id_, path.c_str(), &actions, &attributes, argv.data(), environ) ==
           0;
  });
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&actions);
  if (started) return process;
  process->id_ = 0;
  return absl::FailedPreconditionError(absl::StrCat(
      "there is no ", program, ": install FFmpeg 5.1 or later, or run `./dev ffmpeg`"));
}

FfmpegProcess::~FfmpegProcess() {
  if (id_ > 0) kill(id_, SIGKILL);
  Wait();
}

bool FfmpegProcess::Wait() {
  if (id_ > 0) TEMP_FAILURE_RETRY(waitpid(id_, &status_, 0));
  id_ = 0;
  return status_ == 0;
}

}  // namespace vmafd
