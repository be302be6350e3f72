// The worker's side.

#include <malloc.h>
#include <unistd.h>

#include <cstdlib>
#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "absl/strings/str_join.h"
#include "base/status.h"
#include "media/decode/ffmpeg.h"
#include "media/decode/pack.h"
#include "media/decode/software_decoder.h"
#include "media/worker/confinement.h"
#include "media/worker/messages.h"
#include "media/worker/worker.h"

namespace vmafd {
namespace {

// AddressSanitizer's own memory is far beyond any limit. Only its run-time library has this.
extern "C" [[gnu::weak]] void __asan_init();  // NOLINT(bugprone-reserved-identifier)

// The worker ends when the daemon has gone.
template <typename Call, typename Byte>
void Transfer(Call call, Byte* bytes, size_t count) {
  for (size_t done = 0; done < count;) {
    const ssize_t moved = TEMP_FAILURE_RETRY(call(worker::kSocket, bytes + done, count - done));
    if (moved <= 0) _exit(EXIT_SUCCESS);
    done += moved;
  }
}

void Send(const void* bytes, size_t count) {
  Transfer(write, static_cast<const char*>(bytes), count);
}

template <typename Header>
Header Receive() {
  Header header;
  Transfer(read, reinterpret_cast<char*>(&header), sizeof(header));
  return header;
}

std::string ReceiveText(size_t count) {
  std::string text(count, '\0');
  Transfer(read, text.data(), count);
  return text;
}

void SendOutcome(absl::StatusCode code, std::string_view text) {
  const worker::Answer answer = {.status_code = static_cast<int>(code),
                                 .text_bytes = static_cast<uint32_t>(text.size())};
  Send(&answer, sizeof(answer));
  Send(text.data(), text.size());
}

// Libraries in the daemon may hold descriptors that stay open across exec.
void CloseInheritedDescriptors() {
  std::vector<int> descriptors;
  for (const auto& entry : std::filesystem::directory_iterator("/proc/self/fd"))
    descriptors.push_back(std::stoi(entry.path().filename()));
  for (const int descriptor : descriptors) {
    if (descriptor > worker::kSocket) close(descriptor);
  }
}

absl::Status Serve() {
  CloseInheritedDescriptors();
  const auto header = Receive<worker::Order>();
  const SoftwareDecoderOrder order = {
      {ReceiveText(header.name_bytes), ReceiveText(header.configuration_bytes), header.tag,
       header.bits_per_sample},
      header.format,
      header.planes,
      header.manner,
      header.threads};
  VMAFD_RETURN_IF_ERROR(LoadFfmpeg());
  // Each further arena would count against the limit, and would have the C library read a file.
  mallopt(M_ARENA_MAX, 1);
  VMAFD_RETURN_IF_ERROR(worker::Confine(__asan_init == nullptr ? order.memory_bytes() : SIZE_MAX));
  if (order.codec.name.empty()) {
    VMAFD_ASSIGN_OR_RETURN(const std::vector<std::string> codecs, SoftwareCodecs());
    SendOutcome(absl::StatusCode::kOk, absl::StrJoin(codecs, " "));
    return absl::OkStatus();
  }
  VMAFD_ASSIGN_OR_RETURN(const std::unique_ptr<Decoder> decoder, OpenSoftwareDecoder(order));
  std::vector<uint8_t> packed(order.format.frame_bytes(order.planes));
  const auto send_picture = [&](const DecodedPicture& picture) {
    const Format& format = picture.format;
    const worker::Answer answer = {.is_picture = 1,
                                   .width = format.size.width,
                                   .height = format.size.height,
                                   .depth = format.depth,
                                   .chroma = static_cast<int>(format.chroma),
                                   .damaged = picture.damaged,
                                   .packet = picture.packet};
    Send(&answer, sizeof(answer));
    if (format == order.format) {
      PackPlanes(picture, order.planes, packed.data());
      Send(packed.data(), packed.size());
    }
    return absl::OkStatus();
  };
  while (true) {
    SendOutcome(absl::StatusCode::kOk, "");
    const auto request = Receive<worker::Request>();
    NumberedPacket packet;
    packet.data = ReceiveText(request.data_bytes);
    packet.configuration = ReceiveText(request.configuration_bytes);
    packet.key = request.key;
    packet.number = request.number;
    if (request.has_time) packet.time = request.time;
    VMAFD_RETURN_IF_ERROR(decoder->Decode(request.is_end ? nullptr : &packet, send_picture));
  }
}

}  // namespace

int RunDecodingWorker() {
  const absl::Status status = Serve();
  if (!status.ok()) SendOutcome(status.code(), status.message());
  _exit(status.ok() ? EXIT_SUCCESS : EXIT_FAILURE);
}

}  // namespace vmafd
