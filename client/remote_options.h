// How Connect() reaches daemons: memory sharing, time limits, TLS, a token, and use of a fleet.
#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>

namespace vmafd {

struct RemoteOptions {
  // Write frames into the daemon's own ring where it is on this host. Else they go over gRPC.
  bool shared_memory = true;
  // How long to keep trying while every daemon is full. For a list or a DNS name, also while none
  // can be reached or all are stopping.
  std::chrono::milliseconds retry_time = std::chrono::seconds(60);

  // How long a new connection may take.
  std::chrono::milliseconds connect_time = std::chrono::seconds(20);

  // Use TLS. Setting any of the next four fields implies it. The files are PEM, and are read for
  // each new connection.
  bool tls = false;
  // The certificate authorities to trust. Empty for the system's.
  std::string ca_file;
  // The client's certificate and key, for mutual TLS.
  std::string cert_file;
  std::string key_file;
  // The name in the daemon's certificate, if it is not the host of its address.
  std::string server_name;

  // A file whose first line is the bearer token. It is read for each session.
  std::string token_file;

  // The next three fields apply to a fleet: a list of daemons, or a DNS name.

  // A stream keeps frames until they are scored, to send them again if a daemon is lost. This
  // bounds that buffer, unless the stream needs more to work at all.
  size_t buffer_bytes = size_t{1} << 30;
  // The length of the segments that run on several daemons at once. Without it the buffer decides,
  // and with 0 the clip stays on one daemon at a time, as a live stream does.
  std::optional<int64_t> segment_frames;
  // Called with a message when a daemon is lost or awaited, from any thread. May be null.
  std::function<void(std::string_view)> on_notice;

  // Wait for the daemon at a single address too, as for a fleet.
  bool waits_for_daemon = false;

  bool uses_tls() const {
    return tls || !ca_file.empty() || !cert_file.empty() || !server_name.empty();
  }
};

}  // namespace vmafd
