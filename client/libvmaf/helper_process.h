// The library's end of a helper process. The helper holds gRPC, CUDA and the engine, which need a
// newer C++ runtime than the host program may have loaded.
#pragma once

#include <sys/types.h>

#include <optional>

#include "base/unique_fd.h"
#include "client/libvmaf/channel.h"
#include "client/libvmaf/failure.h"

namespace vmafd::libvmaf {

// Every method may throw a Failure. Not thread-safe.
class HelperProcess {
 public:
  HelperProcess();
  HelperProcess(const HelperProcess&) = delete;
  ~HelperProcess();

  // Returns the results.
  Message Call(const Message& request);
  // Does not wait for the answer. If that is a failure, it is thrown by every later call.
  void Post(const Message& request);
  // Waits until at most `most` posted requests are unanswered.
  void Settle(int most);

  int memory() const { return memory_.get(); }

 private:
  Message Answer();

  UniqueFd socket_;
  UniqueFd memory_;
  pid_t id_ = 0;
  int unanswered_ = 0;
  std::optional<Failure> failure_;
};

}  // namespace vmafd::libvmaf
