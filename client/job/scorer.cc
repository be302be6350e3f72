#include "client/job/scorer.h"

#include <string>
#include <utility>

#include "base/limits.h"
#include "base/status.h"
#include "base/text.h"
#include "client/in_process/in_process.h"
#include "client/remote_module.h"

namespace vmafd {

absl::Status ReadModels(JobOptions& options) {
  const ScorerOptions& scorer = options.scorer;
  for (size_t i = 0; i < options.request.models.size(); ++i) {
    ModelRequest& model = options.request.models[i];
    const std::string& path = options.model_paths[i];
    if (!model.json.empty()) continue;
    if (!path.empty()) {
      VMAFD_ASSIGN_OR_RETURN(model.json, ReadFile(path, kMaxModelBytes));
      if (model.json.empty()) return Invalid("the model file ", path, " is empty");
    } else if (!scorer.server.empty() && !scorer.model_dir.empty()) {
      absl::StatusOr<std::string> text =
          ReadFile(scorer.model_dir + "/" + model.version + ".json", kMaxModelBytes);
      if (!absl::IsNotFound(text.status())) {
        VMAFD_ASSIGN_OR_RETURN(model.json, std::move(text));
      }
    }
  }
  return absl::OkStatus();
}

absl::StatusOr<std::unique_ptr<Client>> OpenScorer(
    const ScorerOptions& options, Backend backend,
    std::function<void(std::string_view)> on_notice) {
  if (options.server.empty()) {
    return OpenInProcess(
        {backend, options.gpu, options.threads, options.model_dir, std::move(on_notice)});
  }
  RemoteOptions remote = options.remote;
  remote.on_notice = std::move(on_notice);
  VMAFD_ASSIGN_OR_RETURN(const RemoteModule* module, LoadRemoteModule());
  return module->connect(options.server, remote);
}

}  // namespace vmafd
