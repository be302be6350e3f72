#include "media/container/external_ffmpeg.h"

#include <fcntl.h>
#include <poll.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <csignal>
#include <string_view>
#include <utility>
#include <vector>

#include "base/status.h"
#include "base/text.h"
#include "media/decode/ffmpeg.h"

namespace vmafd {
namespace {

bool AwaitReady(int fd, int16_t events, const std::stop_token& stop) {
  for (pollfd ready = {fd, events}; !stop.stop_requested();) {
    if (poll(&ready, 1, 100) > 0) return true;
  }
  return false;
}

// The body of a thread. Writes `bytes` and then the rest of `from`, until either side ends.
void CopyToFfmpeg(const std::stop_token& stop, const std::shared_ptr<const UniqueFd>& from,
                  std::string bytes, UniqueFd to) {
  // FFmpeg may end before its input does. The write must then fail, and not kill the process.
  sigset_t broken_pipe;
  sigemptyset(&broken_pipe);
  sigaddset(&broken_pipe, SIGPIPE);
  pthread_sigmask(SIG_BLOCK, &broken_pipe, nullptr);
  fcntl(to.get(), F_SETFL, O_NONBLOCK);
  while (true) {
    const bool reading = bytes.empty();
    if (!AwaitReady(reading ? from->get() : to.get(), reading ? POLLIN : POLLOUT, stop)) return;
    if (reading) bytes.resize(65536);
    const ssize_t count = reading ? read(from->get(), bytes.data(), bytes.size())
                                  : write(to.get(), bytes.data(), bytes.size());
    if (count == 0 || (count < 0 && errno != EINTR && errno != EAGAIN)) return;
    const size_t done = std::max<ssize_t>(count, 0);
    bytes = reading ? bytes.substr(0, done) : bytes.substr(done);
  }
}

struct Pipe {
  UniqueFd read_end;
  UniqueFd write_end;
};

absl::StatusOr<Pipe> MakePipe() {
  int ends[2];
  if (pipe2(ends, O_CLOEXEC) != 0) return absl::ErrnoToStatus(errno, "making a pipe");
  fcntl(ends[0], F_SETPIPE_SZ, 1 << 20);
  return Pipe{UniqueFd(ends[0]), UniqueFd(ends[1])};
}

// Most raw formats are unofficial in Matroska.
// It keeps the frames' times, colour and field order. No frame is dropped, repeated or
// scaled.
std::vector<std::string> Arguments(const Origin& input, bool piped) {
  std::vector<std::string> arguments = {"ffmpeg", "-nostdin", "-loglevel", "error"};
  // A playlist may name other inputs.
  if (!input.allow_network) arguments.insert(arguments.end(), {"-protocol_whitelist", "file,pipe"});
  arguments.insert(
      arguments.end(),
      {"-i", piped ? "pipe:0" : input.url, "-map", "0:V:0", "-vf",
       "format=" + ScorablePixelFormatNames(), "-fps_mode", "passthrough", "-noautoscale", "-c:v",
       "rawvideo", "-strict", "unofficial", "-write_crc32", "0", "-f", "matroska", "pipe:1"});
  return arguments;
}

}  // namespace

absl::StatusOr<std::unique_ptr<ExternalFfmpeg>> ExternalFfmpeg::Start(const std::string& folder,
                                                                      const Origin& input) {
  auto ffmpeg = std::make_unique<ExternalFfmpeg>();
  const bool piped = input.file != nullptr && !input.is_regular;
  VMAFD_ASSIGN_OR_RETURN(Pipe in, MakePipe());
  VMAFD_ASSIGN_OR_RETURN(Pipe out, MakePipe());
  ffmpeg->log_ = UniqueFd(memfd_create("ffmpeg's log", MFD_CLOEXEC));
  if (!ffmpeg->log_.valid()) return absl::ErrnoToStatus(errno, "making a file for FFmpeg's log");
  std::vector<std::string> arguments = Arguments(input, piped);
  std::vector<char*> argv(arguments.size() + 1);
  std::ranges::transform(arguments, argv.begin(), [](std::string& word) { return word.data(); });

  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(
      &actions, input.is_regular ? input.file->get() : in.read_end.get(), STDIN_FILENO);
  posix_spawn_file_actions_adddup2(&actions, out.write_end.get(), STDOUT_FILENO);
  posix_spawn_file_actions_adddup2(&actions, ffmpeg->log_.get(), STDERR_FILENO);
  // In a group of its own, Ctrl-C does not look like the end of the video.
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP);
  const int error = posix_spawn(&ffmpeg->process_, (folder + "/ffmpeg").c_str(), &actions,
                                &attributes, argv.data(), environ);
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&actions);
  if (error != 0) {
    ffmpeg->process_ = 0;
    return absl::FailedPreconditionError("there is no ffmpeg in $VMAFD_FFMPEG_DIR, " +
                                         Quoted(folder));
  }
  if (piped)
    ffmpeg->input_copier_ =
        std::jthread(CopyToFfmpeg, input.file, input.head, std::move(in.write_end));
  ffmpeg->output_ = {.file = std::make_shared<UniqueFd>(std::move(out.read_end)),
                     .stop = input.stop};
  return ffmpeg;
}

ExternalFfmpeg::~ExternalFfmpeg() {
  if (process_ > 0) kill(process_, SIGKILL);
  Finish().IgnoreError();
}

absl::Status ExternalFfmpeg::Finish() {
  if (process_ > 0) TEMP_FAILURE_RETRY(waitpid(process_, &exit_status_, 0));
  process_ = 0;
  if (exit_status_ == 0) return absl::OkStatus();
  const std::string error = first_error();
  return absl::DataLossError("FFmpeg failed: " + (error.empty() ? "it was ended" : error));
}

std::string ExternalFfmpeg::first_error() const {
  std::array<char, 512> start{};
  const std::string_view log(
      start.data(), std::max<ssize_t>(pread(log_.get(), start.data(), start.size(), 0), 0));
  return log.empty() ? "" : Quoted(log.substr(0, log.find('\n')));
}

}  // namespace vmafd
