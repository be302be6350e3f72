#include "client/job/options.h"

#include <algorithm>
#include <array>
#include <filesystem>
#include <system_error>

#include "absl/strings/str_join.h"
#include "base/cores.h"
#include "base/status.h"
#include "base/text.h"
#include "client/job/metric_specs.h"

namespace vmafd {
namespace {

absl::Status CheckInput(const InputOptions& input) {
  if (input.raw) VMAFD_RETURN_IF_ERROR(Validate(*input.raw));
  if (input.crop) {
    VMAFD_RETURN_IF_ERROR(Validate(Format{input.crop->size}));
    if (input.crop->left < 0 || input.crop->top < 0)
      return Invalid("the crop starts outside the picture");
  }
  for (const std::optional<double>& number : {input.frame_rate, input.thinned_rate, input.aspect}) {
    if (number && !(*number > 0))
      return Invalid("frame_rate, thinned_rate and aspect must be above 0");
  }
  if (input.stream && *input.stream < 0) return Invalid("stream must not be negative");
  if (input.rotation.value_or(0) % 90 != 0) return Invalid("rotation must be a multiple of 90");
  VMAFD_RETURN_IF_ERROR(Validate(Format{.size = {1, 1}, .colour = input.colour}));
  return absl::OkStatus();
}

absl::Status CheckInputs(const std::vector<InputOptions>& inputs, size_t fewest) {
  if (inputs.size() < fewest) return Invalid("a job needs a reference and a distorted input");
  if (std::ranges::count(inputs, "-", &InputOptions::path) > 1)
    return Invalid("only one input can be standard input");
  if (inputs.empty()) return absl::OkStatus();
  if (inputs[0].offset != 0) return Invalid("the reference cannot have an offset");
  if (inputs[0].every_stream) return Invalid("the reference must be one stream, not all");
  for (const InputOptions& input : inputs)
    VMAFD_RETURN_IF_ERROR(Within(input.path, CheckInput(input)));
  return absl::OkStatus();
}

absl::Status CheckMaps(const JobOptions& options) {
  if (options.keep.maps.empty())
    return options.keep.map_frames.empty() ? absl::OkStatus()
                                           : Invalid("--map_frames needs --maps");
  constexpr std::array kMapped = {"butteraugli", "cambi", "cvvdp", "psnr", "ssimulacra2"};
  for (const std::string& metric : options.keep.maps) {
    if (std::ranges::count(kMapped, metric) == 0)
      return Invalid("--maps: ", Quoted(metric),
                     " has no map; these have one: ", absl::StrJoin(kMapped, ", "));
  }
  if (options.pair_by_time) return Invalid("--maps does not go with --pair_by_time");
  if (std::ranges::any_of(options.inputs, IsPipe))
    return Invalid("--maps reads its frames a second time, which it cannot do with a pipe");
  return absl::OkStatus();
}

}  // namespace

bool IsPipe(const InputOptions& input) {
  std::error_code missing;
  return input.path == "-" || std::filesystem::is_other(input.path, missing);
}

int CoresToUse(const ScorerOptions& options) {
  return options.threads > 0 ? options.threads : UsableCores();
}

absl::Status CompleteOptions(JobOptions& options, size_t fewest_inputs) {
  VMAFD_RETURN_IF_ERROR(CheckInputs(options.inputs, fewest_inputs));
  if (std::min<int64_t>({options.frame_count, options.reference_skip, options.distorted_skip,
                         options.offset_reach, options.keep.worst}) < 0) {
    return Invalid("frame_count, the skips, offset_reach and keep.worst must not be negative");
  }
  if (options.scorer.jobs_side_by_side < 1) return Invalid("jobs_side_by_side must be above 0");
  if (!options.scorer.server.empty() && options.scorer.gpu)
    return Invalid("--device does not apply with --server: the daemon has chosen its GPU");
  if (options.pair_by_time && (options.offset_reach > 0 || options.range))
    return Invalid("--pair_by_time goes with neither --find_offset nor --frames");
  if (options.range && options.frame_count > 0 && options.range->begin >= options.frame_count)
    return Invalid("--frames starts after --frame_cnt has ended the clip");
  if (options.realign_reach > 0 &&
      (options.pair_by_time || options.range || !options.keep.maps.empty()))
    return Invalid("--realign goes with neither --pair_by_time, --frames nor --maps");
  if (options.scorer.keep_reference && options.scorer.server.empty())
    return Invalid("--keep_reference needs --server, since only a daemon outlives the job");
  if (!options.request.name.empty())
    VMAFD_RETURN_IF_ERROR(Within("--name", CheckName(options.request.name)));
  VMAFD_RETURN_IF_ERROR(CheckMaps(options));
  Request& request = options.request;
  if (options.model_paths.size() > request.models.size())
    return Invalid("there are more model_paths than models");
  if (request.models.empty() && !request.no_prediction) request.models.emplace_back();
  options.model_paths.resize(request.models.size());
  return NameModels(request.models, options.model_paths);
}

}  // namespace vmafd
