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
#include <initializer_list>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/strings/match.h"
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
std::vector<std::string> Arguments(const Origin& input, const ReadOptions& options,
                                   bool converts_changes) {
  // How damage is hidden depends on the count of threads, which so must not follow the cores.
  std::vector<std::string> arguments = {"ffmpeg", "-nostdin", "-loglevel",
                                        "error",  "-threads", "8"};
  const auto add = [&](std::initializer_list<std::string> more) {
    arguments.insert(arguments.end(), more);
  };
  // A playlist may name other inputs.
  if (!input.allow_network) add({"-protocol_whitelist", "file,pipe"});
  if (input.sequence) add({"-f", "image2", "-start_number", absl::StrCat(input.sequence->first)});
  if (options.orientation) add({"-display_rotation", "0", "-noautorotate"});
  if (options.leave_grain_out) add({"-export_side_data", "film_grain"});
  if (!converts_changes) add({"-reinit_filter", "0"});
  add({"-i", input.pipe != nullptr ? "pipe:0" : input.url, "-map",
       absl::StrCat("0:V:", options.stream.value_or(0))});
  if (input.sequence) add({"-frames:v", absl::StrCat(input.sequence->count)});
  add({"-vf", "format=" + PlanarPixelFormatNames(), "-sws_flags", "bicubic+bitexact+accurate_rnd",
       "-fps_mode", "passthrough", "-noautoscale", "-c:v", "rawvideo", "-strict", "unofficial",
       "-write_crc32", "0", "-f", "matroska", "pipe:1"});
  return arguments;
}

// This process's variables, without those that colour FFmpeg's log or have it write a report.
std::vector<char*> Environment() {
  std::vector<char*> variables;
  for (char** variable = environ; *variable != nullptr; ++variable) {
    const std::string_view text = *variable;
    if (!text.starts_with("AV_LOG_FORCE_") && !text.starts_with("FFREPORT="))
      variables.push_back(*variable);
  }
  variables.push_back(nullptr);
  return variables;
}

}  // namespace

absl::StatusOr<std::unique_ptr<ExternalFfmpeg>> ExternalFfmpeg::Start(const std::string& folder,
                                                                      const Origin& input,
                                                                      const ReadOptions& options,
                                                                      bool converts_changes) {
  auto ffmpeg = std::make_unique<ExternalFfmpeg>();
  const bool piped = input.pipe != nullptr;
  VMAFD_ASSIGN_OR_RETURN(PipeEnds in, MakePipe());
  VMAFD_ASSIGN_OR_RETURN(PipeEnds out, MakePipe());
  ffmpeg->log_ = UniqueFd(memfd_create("ffmpeg's log", MFD_CLOEXEC));
  if (!ffmpeg->log_.valid()) return absl::ErrnoToStatus(errno, "making a file for FFmpeg's log");
  std::vector<std::string> arguments = Arguments(input, options, converts_changes);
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
                                &attributes, argv.data(), Environment().data());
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
  std::string_view log(start.data(),
                       std::max<ssize_t>(pread(log_.get(), start.data(), start.size(), 0), 0));
  log = log.substr(0, log.find('\n'));
  // A line may start with its sources, as "[h264 @ 0x55d0] ", whose addresses differ in each run.
  while (log.starts_with('[') && absl::StrContains(log, "] "))
    log.remove_prefix(log.find("] ") + 2);
  return log.empty() ? "" : Quoted(log);
}

}  // namespace vmafd
