#include "proto/shared_memory.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>

#include <cerrno>
#include <cstring>

#include "base/status.h"
#include "base/text.h"

namespace vmafd {
namespace {

// Makes a socket, and binds or connects it.
absl::StatusOr<UniqueFd> Attach(const std::string& address,
                                int (*attach)(int, const sockaddr*, socklen_t), int flags) {
  sockaddr_un name{.sun_family = AF_UNIX};
  if (address.size() < 2 || address.size() >= sizeof(name.sun_path)) {
    return Invalid(Quoted(address), " is no address of a Unix socket");
  }
  address.copy(name.sun_path, address.size());
  if (address[0] == '@') name.sun_path[0] = '\0';
  UniqueFd socket_fd(socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC | flags, 0));
  const timeval patience = {.tv_sec = 1};
  if (!socket_fd.valid() ||
      setsockopt(socket_fd.get(), SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof(patience)) != 0 ||
      setsockopt(socket_fd.get(), SOL_SOCKET, SO_SNDTIMEO, &patience, sizeof(patience)) != 0 ||
      attach(socket_fd.get(), reinterpret_cast<const sockaddr*>(&name),
             offsetof(sockaddr_un, sun_path) + address.size()) != 0) {
    return absl::ErrnoToStatus(errno, "the socket " + Quoted(address));
  }
  return socket_fd;
}

// A message with room for one file descriptor.
struct Envelope {
  explicit Envelope(LinkMessage& message) : body{&message, sizeof(message)} {}

  iovec body;
  alignas(cmsghdr) std::array<char, CMSG_SPACE(sizeof(int))> control{};
  msghdr header{.msg_iov = &body,
                .msg_iovlen = 1,
                .msg_control = control.data(),
                .msg_controllen = control.size()};
};

}  // namespace

absl::StatusOr<UniqueFd> ListenForLinks(const std::string& address) {
  // A socket that a daemon left behind refuses connections.
  if (struct stat file; !address.starts_with('@') && lstat(address.c_str(), &file) == 0 &&
                        S_ISSOCK(file.st_mode) && !ConnectLink(address).ok() &&
                        errno == ECONNREFUSED) {
    unlink(address.c_str());
  }
  VMAFD_ASSIGN_OR_RETURN(UniqueFd listener, Attach(address, bind, SOCK_NONBLOCK));
  // As with an abstract name, anyone who reaches it may connect. Its folder decides who does.
  if (!address.starts_with('@')) chmod(address.c_str(), 0666);
  if (listen(listener.get(), SOMAXCONN) != 0) return absl::ErrnoToStatus(errno, "listening");
  return listener;
}

absl::StatusOr<UniqueFd> ConnectLink(const std::string& address) {
  return Attach(address, connect, 0);
}

absl::Status SendLinkMessage(int link, const LinkMessage& message, int region) {
  LinkMessage copy = message;
  Envelope envelope(copy);
  if (region >= 0) {
    cmsghdr* rights = CMSG_FIRSTHDR(&envelope.header);
    *rights = {
        .cmsg_len = CMSG_LEN(sizeof(int)), .cmsg_level = SOL_SOCKET, .cmsg_type = SCM_RIGHTS};
    std::memcpy(CMSG_DATA(rights), &region, sizeof(int));
  } else {
    envelope.header.msg_controllen = 0;
  }
  if (sendmsg(link, &envelope.header, MSG_DONTWAIT | MSG_NOSIGNAL) < 0) {
    return absl::ErrnoToStatus(errno, "sending on the shared memory socket");
  }
  return absl::OkStatus();
}

absl::StatusOr<LinkMessage> ReceiveLinkMessage(int link, UniqueFd& region) {
  LinkMessage message;
  Envelope envelope(message);
  const ssize_t got = TEMP_FAILURE_RETRY(recvmsg(link, &envelope.header, MSG_CMSG_CLOEXEC));
  if (got < 0) return absl::ErrnoToStatus(errno, "receiving on the shared memory socket");
  if (const cmsghdr* rights = CMSG_FIRSTHDR(&envelope.header);
      rights != nullptr && rights->cmsg_type == SCM_RIGHTS) {
    int fd = -1;
    std::memcpy(&fd, CMSG_DATA(rights), sizeof(int));
    region = UniqueFd(fd);
  }
  if (got != sizeof(message) || message.magic != LinkMessage().magic) {
    return absl::UnavailableError("the shared memory socket is closed or not a daemon's");
  }
  return message;
}

absl::StatusOr<std::shared_ptr<uint8_t>> MapRegion(int region, size_t bytes) {
  struct stat file;
  const int seals = fcntl(region, F_GET_SEALS);
  if (seals < 0 || (seals & F_SEAL_SHRINK) == 0 || fstat(region, &file) != 0 ||
      static_cast<size_t>(file.st_size) < bytes) {
    return absl::FailedPreconditionError("the shared region is too small or not sealed");
  }
  void* data = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_POPULATE, region, 0);
  if (data == MAP_FAILED) return absl::ErrnoToStatus(errno, "mapping shared memory");
  return std::shared_ptr<uint8_t>(static_cast<uint8_t*>(data),
                                  [bytes](uint8_t* mapped) { munmap(mapped, bytes); });
}

}  // namespace vmafd
