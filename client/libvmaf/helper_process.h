// The library's end of a helper process. The helper holds gRPC, CUDA and the engine, which need a
// newer C++ runtime than the host program may have loaded.
#pragma once

#include <sys/types.h>

#include <functional>
#include <optional>
#include <string_view>

#include "base/unique_fd.h"
#include "client/libvmaf/channel.h"
#include "client/libvmaf/failure.h"

namespace vmafd::libvmaf {

// Every method may throw a Failure. Not thread-safe.
class HelperProcess {
 public:
  // Takes the pieces of a log. It must not throw, or the rest of the log would stay in the socket.
  using LogSink = std::function<void(std::string_view)>;

  // Starts a helper. The destructor ends it.
  HelperProcess();
  HelperProcess(const HelperProcess&) = delete;
  ~HelperProcess();

  // Sends a request, and waits for its results. Only the verb "log" needs a sink.
  Message Call(const Message& request, const LogSink& sink = nullptr);
  // As Call(), but also after a posted request has failed.
  Message CallDespiteFailure(const Message& request, const LogSink& sink);
  // Sends a request without waiting. If its answer is a failure, every later call throws that.
  void Post(const Message& request);
  // Waits until at most `most` posted requests are unanswered.
  void AwaitAnswers(int most);

  // The memory file that holds the slots.
  int memory() const { return memory_.get(); }

 private:
  void AwaitOneAnswer();
  void SendRequest(const Message& request);
  Message ReceiveAnswer(const LogSink& sink = nullptr);

  UniqueFd socket_;
  UniqueFd memory_;
  pid_t id_ = 0;
  int unanswered_ = 0;
  bool is_lost_ = false;
  std::optional<Failure> failure_;
};

}  // namespace vmafd::libvmaf
