// Carries out the requests of client/libvmaf/channel.h for one context.
#pragma once

#include <chrono>
#include <future>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <thread>
#include <vector>

#include "client/client.h"
#include "client/job/heat_maps.h"
#include "client/libvmaf/channel.h"
#include "client/libvmaf/helper/imported_scores.h"
#include "client/libvmaf/helper/score_store.h"

namespace vmafd::libvmaf {

// Waits for the messages to standard error, unless their reader has stalled.
void FlushMessages();

// Never destroyed: the process ends with its socket.
class Service {
 public:
  // Carries out one request, and returns its results.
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
  Results Import(Arguments arguments);
  Results Pool(Arguments arguments);
  Results Log(Arguments arguments);
  Results PartialLog(Arguments arguments);

  absl::Status SendLog(const std::string& format_number, bool after_failure);
  absl::Status MapSlots();
  void PrintMessage(int level, std::string_view text) const;

  int log_level_ = 0;
  int subsample_ = 1;
  // The models and features so far, and the file of each model or "".
  Request request_;
  std::vector<std::string> model_paths_;
  // Opened in the background, so that a GPU starts while the host program does.
  std::shared_future<absl::StatusOr<std::unique_ptr<Client>>> client_;
  std::unique_ptr<ScoreStream> stream_;
  std::optional<ScoreStore> scores_;
  HeatMapFiles heat_maps_;
  ImportedScores imported_;
  // Waits for the stream's outcome, and closes `scores_` with it.
  std::jthread closer_;
  const uint8_t* slots_ = nullptr;
  size_t slot_bytes_ = 0;
  int64_t frames_ = 0;
  std::chrono::steady_clock::time_point started_;
  std::optional<std::chrono::steady_clock::time_point> flushed_;
};

}  // namespace vmafd::libvmaf
