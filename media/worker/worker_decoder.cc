// The daemon's side. A stream may have taken the worker over, so nothing that it says is trusted.

#include <fcntl.h>
#include <spawn.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <csignal>
#include <functional>
#include <optional>
#include <string_view>
#include <utility>

#include "absl/strings/str_split.h"
#include "base/status.h"
#include "base/unique_fd.h"
#include "media/decode/pack.h"
#include "media/worker/messages.h"
#include "media/worker/worker.h"

namespace vmafd {
namespace {

constexpr uint32_t kLongestText = 16384;
// No stream holds back more pictures than this.
constexpr int kMostPicturesOfAPacket = 256;

class WorkerDecoder final : public Decoder {
 public:
  WorkerDecoder(SoftwareDecoderOrder order, std::stop_token stop,
                std::chrono::milliseconds patience)
      : order_(std::move(order)), stop_(std::move(stop)), patience_(patience) {}

  ~WorkerDecoder() override {
    if (process_ == 0) return;
    kill(process_, SIGKILL);
    TEMP_FAILURE_RETRY(waitpid(process_, nullptr, 0));
  }

  // Returns the text of the worker's answer.
  absl::StatusOr<std::string> Start() {
    VMAFD_RETURN_IF_ERROR(Spawn());
    on_stop_.emplace(stop_, [this] { shutdown(socket_.get(), SHUT_RDWR); });
    const Codec& codec = order_.codec;
    const worker::Order header = {codec.name.size(), codec.configuration.size(),
                                  codec.tag,         codec.bits_per_sample,
                                  order_.format,     order_.planes,
                                  order_.manner,     order_.threads};
    VMAFD_RETURN_IF_ERROR(Send(header, codec.name, codec.configuration));
    return AwaitOutcome([](const DecodedPicture&) { return Nonsense(); });
  }

  absl::Status Decode(const NumberedPacket* packet, PictureSink sink) override {
    if (packet == nullptr) {
      VMAFD_RETURN_IF_ERROR(Send(worker::Request{.is_end = true}, "", ""));
    } else {
      VMAFD_RETURN_IF_ERROR(Send(
          worker::Request{false, packet->key, packet->time.has_value(), packet->time.value_or(0),
                          packet->number, packet->data.size(), packet->configuration.size()},
          packet->data, packet->configuration));
    }
    return AwaitOutcome(sink).status();
  }

 private:
  static absl::Status Nonsense() {
    return absl::InternalError("the decoding worker talks nonsense");
  }

  absl::Status Spawn() {
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
      return absl::ResourceExhaustedError("there is no socket for a decoding worker");
    socket_ = UniqueFd(ends[0]);
    const UniqueFd theirs(ends[1]);
    const timeval patience = {patience_.count() / 1000, patience_.count() % 1000 * 1000};
    for (const int direction : {SO_RCVTIMEO, SO_SNDTIMEO})
      setsockopt(socket_.get(), SOL_SOCKET, direction, &patience, sizeof(patience));
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, theirs.get(), worker::kSocket);
    // It must not write to the daemon's log, and Ctrl-C must not end it before the drain does.
    for (const int standard : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO})
      posix_spawn_file_actions_addopen(&actions, standard, "/dev/null", O_RDWR, 0);
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP);
    std::string name = "vmafd";
    std::string argument = kWorkerArgument;
    char* const arguments[] = {name.data(), argument.data(), nullptr};
    char* const no_variables[] = {nullptr};
    const int error =
        posix_spawn(&process_, "/proc/self/exe", &actions, &attributes, arguments, no_variables);
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&actions);
    if (error == 0) return absl::OkStatus();
    process_ = 0;
    return absl::ResourceExhaustedError(
        absl::ErrnoToStatus(error, "cannot start a decoding worker").message());
  }

  // `result` is that of the call on the socket.
  absl::Status Lost(ssize_t result) const {
    if (stop_.stop_requested()) return absl::CancelledError("cancelled");
    if (result == 0 || errno != EAGAIN) return absl::InternalError("the decoding worker has died");
    return absl::InternalError(
        absl::StrCat("the decoding worker has stalled for ", patience_.count() / 1e3, " s"));
  }

  template <typename Header>
  absl::Status Send(const Header& header, std::string_view first, std::string_view second) {
    for (std::string_view bytes :
         {std::string_view(reinterpret_cast<const char*>(&header), sizeof(header)), first,
          second}) {
      while (!bytes.empty()) {
        const ssize_t sent =
            TEMP_FAILURE_RETRY(send(socket_.get(), bytes.data(), bytes.size(), MSG_NOSIGNAL));
        if (sent <= 0) return Lost(sent);
        bytes.remove_prefix(sent);
      }
    }
    return absl::OkStatus();
  }

  absl::Status Receive(void* out, size_t count) {
    for (size_t done = 0; done < count;) {
      const ssize_t got = TEMP_FAILURE_RETRY(
          recv(socket_.get(), static_cast<char*>(out) + done, count - done, MSG_WAITALL));
      if (got <= 0) return Lost(got);
      done += got;
    }
    return absl::OkStatus();
  }

  absl::StatusOr<std::string> AwaitOutcome(PictureSink sink) {
    worker::Answer answer{};
    for (int pictures = 0;; ++pictures) {
      VMAFD_RETURN_IF_ERROR(Receive(&answer, sizeof(answer)));
      if (answer.is_picture == 0) break;
      if (pictures == kMostPicturesOfAPacket) return Nonsense();
      VMAFD_RETURN_IF_ERROR(ReceivePicture(answer, sink));
    }
    if (answer.text_bytes > kLongestText) return Nonsense();
    std::string text(answer.text_bytes, '\0');
    VMAFD_RETURN_IF_ERROR(Receive(text.data(), text.size()));
    std::ranges::replace_if(text, [](char letter) { return letter < ' ' || letter > '~'; }, '?');
    using enum absl::StatusCode;
    const auto code = static_cast<absl::StatusCode>(answer.status_code);
    if (code == kOk) return text;
    const bool plausible =
        code == kDataLoss || code == kInvalidArgument || code == kResourceExhausted;
    return absl::Status(plausible ? code : kInternal, text);
  }

  absl::Status ReceivePicture(const worker::Answer& answer, PictureSink sink) {
    if (answer.chroma < 0 || answer.chroma > static_cast<int>(Chroma::kMono)) return Nonsense();
    DecodedPicture picture = {
        .packet = answer.packet,
        .format = {{answer.width, answer.height}, answer.depth, static_cast<Chroma>(answer.chroma)},
        .damaged = answer.damaged != 0};
    if (picture.format == order_.format) {
      packed_.resize(order_.format.frame_bytes(order_.planes));
      VMAFD_RETURN_IF_ERROR(Receive(packed_.data(), packed_.size()));
      PointAtPackedPlanes(picture, order_.planes, packed_.data());
    }
    return sink(picture);
  }

  const SoftwareDecoderOrder order_;
  const std::stop_token stop_;
  const std::chrono::milliseconds patience_;
  pid_t process_ = 0;
  UniqueFd socket_;
  std::optional<std::stop_callback<std::function<void()>>> on_stop_;
  std::vector<uint8_t> packed_;
};

}  // namespace

absl::StatusOr<std::unique_ptr<Decoder>> OpenWorkerDecoder(std::chrono::milliseconds patience,
                                                           const SoftwareDecoderOrder& order,
                                                           std::stop_token stop) {
  auto decoder = std::make_unique<WorkerDecoder>(order, std::move(stop), patience);
  VMAFD_RETURN_IF_ERROR(decoder->Start().status());
  return decoder;
}

absl::StatusOr<std::vector<std::string>> WorkerCodecs() {
  constexpr auto kPatience = std::chrono::seconds(30);
  VMAFD_ASSIGN_OR_RETURN(const std::string names, WorkerDecoder({}, {}, kPatience).Start());
  return std::vector<std::string>(absl::StrSplit(names, ' '));
}

}  // namespace vmafd
