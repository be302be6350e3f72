// Carries out the requests of client/libvmaf/channel.h for one context.
#pragma once

#include <chrono>
#include <future>
#include <memory>
#include <optional>
#include <span>
#include <thread>

#include "client/cli/command_line.h"
#include "client/client.h"
#include "client/libvmaf/channel.h"
#include "client/libvmaf/helper/score_book.h"

namespace vmafd::libvmaf {

// Never destroyed: the process ends with its socket.
class Service {
 public:
  // Returns the results.
  absl::StatusOr<Message> Serve(const Message& request);

 private:
  using Arguments = std::span<const std::string>;
  using Results = absl::StatusOr<Message>;

  Results Load(Arguments arguments);
  Results Start(Arguments arguments);
  Results UseModel(Arguments arguments);
  Results UseFeature(Arguments arguments);
  Results Open(Arguments arguments);
  Results Frame(Arguments arguments);
  Results Flush(Arguments arguments);
  Results Pool(Arguments arguments);
  Results Log(Arguments arguments);

  absl::Status MapSlots();
  void Tell(int level, std::string_view text) const;

  int log_level_ = 0;
  int subsample_ = 1;
  // Its models and features, which are named as vmafc names them.
  CommandLine command_;
  // A GPU starts while the host program does.
  std::shared_future<absl::StatusOr<std::unique_ptr<Client>>> client_;
  std::unique_ptr<ScoreStream> stream_;
  std::optional<ScoreBook> book_;
  std::jthread closer_;
  const uint8_t* slots_ = nullptr;
  size_t slot_bytes_ = 0;
  int64_t frames_ = 0;
  std::chrono::steady_clock::time_point started_;
  std::optional<std::chrono::steady_clock::time_point> flushed_;
};

}  // namespace vmafd::libvmaf
