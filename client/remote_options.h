#pragma once

#include <chrono>
#include <string>

namespace vmafd {

struct RemoteOptions {
  // Write frames into the daemon's own ring where it is on this host. Else they go over gRPC.
  bool shared_memory = true;
  // How long Open keeps trying while the daemon is full.
  std::chrono::milliseconds retry_time = std::chrono::seconds(60);

  // Any of the four below implies this. The files are PEM, and are read for each new connection.
  bool tls = false;
  // Empty for the system's authorities.
  std::string ca_file;
  // For mutual TLS.
  std::string cert_file;
  std::string key_file;
  // The name in the daemon's certificate, if it is not the host of its address.
  std::string server_name;

  // Its first line is the bearer token. It is read for each session.
  std::string token_file;
};

}  // namespace vmafd
