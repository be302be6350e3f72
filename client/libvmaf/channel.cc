#include "client/libvmaf/channel.h"

#include <sys/socket.h>
#include <unistd.h>

#include <cerrno>
#include <string_view>

#include "base/mutex.h"

namespace vmafd::libvmaf {
namespace {

void AppendSize(std::string& out, size_t size) {
  out.append(reinterpret_cast<const char*>(&size), sizeof(size));
}

bool ReceiveBytes(int socket, void* data, size_t size) {
  for (size_t got = 0; got < size;) {
    const ssize_t count =
        TEMP_FAILURE_RETRY(recv(socket, static_cast<char*>(data) + got, size - got, 0));
    if (count <= 0) return false;
    got += count;
  }
  return true;
}

}  // namespace

std::string ToBytes(double score) { return {reinterpret_cast<const char*>(&score), sizeof(score)}; }

double FromBytes(const std::string& bytes) {
  double score = 0;
  bytes.copy(reinterpret_cast<char*>(&score), sizeof(score));
  return score;
}

bool Send(int socket, const Message& message) {
  std::string bytes;
  AppendSize(bytes, message.size());
  for (const std::string& part : message) {
    AppendSize(bytes, part.size());
    bytes += part;
  }
  for (std::string_view left = bytes; !left.empty();) {
    const ssize_t count = TEMP_FAILURE_RETRY(send(socket, left.data(), left.size(), MSG_NOSIGNAL));
    if (count < 0) return false;
    left.remove_prefix(count);
  }
  return true;
}

void SendToLibrary(const Message& message) {
  static Mutex mutex;
  const MutexLock lock(mutex);
  Send(kHelperSocket, message);
}

std::optional<Message> Receive(int socket) {
  size_t size = 0;
  if (!ReceiveBytes(socket, &size, sizeof(size))) return std::nullopt;
  Message message(size);
  for (std::string& part : message) {
    if (!ReceiveBytes(socket, &size, sizeof(size))) return std::nullopt;
    part.resize(size);
    if (!ReceiveBytes(socket, part.data(), size)) return std::nullopt;
  }
  return message;
}

}  // namespace vmafd::libvmaf
