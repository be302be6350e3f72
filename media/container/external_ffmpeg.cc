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

// The body of a thread. Copies until either side ends.
void CopyToFfmpeg(const std::stop_token& stop, const std::shared_ptr<Pipe>& from, UniqueFd to) {
  // FFmpeg may end before its input does. The write must then fail, and not kill the process.
  sigset_t broken_pipe;
  sigemptyset(&broken_pipe);
  sigaddset(&broken_pipe, SIGPIPE);
  pthread_sigmask(SIG_BLOCK, &broken_pipe, nullptr);
  fcntl(to.get(), F_SETFL, O_NONBLOCK);
  std::array<uint8_t, 65536> block;
  while (const size_t count = from->ReadSome(block, stop).value_or(0)) {
    for (size_t done = 0; done < count && !stop.stop_requested();) {
      pollfd ready = {to.get(), POLLOUT};
      if (poll(&ready, 1, 100) <= 0) continue;
      const ssize_t written = write(to.get(), block.data() + done, count - done);
      if (written < 0 && errno != EINTR && errno != EAGAIN) return;
      done += std::max<ssize_t>(written, 0);
    }
  }
}

struct PipeEnds {
  UniqueFd read_end;
  UniqueFd write_end;
};

absl::StatusOr<PipeEnds> MakePipe() {
  int ends[2];
  if (pipe2(ends, O_CLOEXEC) != 0) return absl::ErrnoToStatus(errno, "making a pipe");
  fcntl(ends[0], F_SETPIPE_SZ, 1 << 20);
  return PipeEnds{UniqueFd(ends[0]), UniqueFd(ends[1])};
}

// Matroska keeps the frames' times, colour and field order, though most raw formats are unofficial
// in it. No frame is dropped, repeated or scaled.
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
  const bool piped = input.pipe != nullptr;
  VMAFD_ASSIGN_OR_RETURN(PipeEnds in, MakePipe());
  VMAFD_ASSIGN_OR_RETURN(PipeEnds out, MakePipe());
  ffmpeg->log_ = UniqueFd(memfd_create("ffmpeg's log", MFD_CLOEXEC));
  if (!ffmpeg->log_.valid()) return absl::ErrnoToStatus(errno, "making a file for FFmpeg's log");
  std::vector<std::string> arguments = Arguments(input, piped);
  std::vector<char*> argv(arguments.size() + 1);
  std::ranges::transform(arguments, argv.begin(), [](std::string& word) { return word.data(); });

  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(
      &actions, input.file != nullptr ? input.file->get() : in.read_end.get(), STDIN_FILENO);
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
    ffmpeg->input_copier_ = std::jthread(CopyToFfmpeg, input.pipe, std::move(in.write_end));
  ffmpeg->output_ = {.pipe = std::make_shared<PipeGroup>()->Add(std::move(out.read_end), ""),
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
