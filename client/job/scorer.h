// Prepares what a job scores with: its model files, and the daemons or the engine in this process.
#pragma once

#include <functional>
#include <memory>
#include <string_view>

#include "absl/status/statusor.h"
#include "client/client.h"
#include "client/job/options.h"

namespace vmafd {

// Puts the text of the model files into the request, because a daemon never opens a client's path.
absl::Status ReadModels(JobOptions& options);

// `on_notice` is called from any thread, for as long as the client lives.
absl::StatusOr<std::unique_ptr<Client>> OpenScorer(const ScorerOptions& options, Backend backend,
                                                   std::function<void(std::string_view)> on_notice);

}  // namespace vmafd
