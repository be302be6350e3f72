#include "client/job/sharing.h"

#include <algorithm>
#include <cstdint>
#include <map>
#include <string>
#include <utility>

#include "base/limits.h"
#include "base/status.h"
#include "client/job/colour_comparison.h"
#include "client/job/metric_tags.h"
#include "client/job/pairing.h"

namespace vmafd {
namespace {

// All that a distorted input decides for its whole job.
struct Needs {
  Colour reference_colour;
  int reference_depth;
  std::vector<FeatureRequest> features;
  // An early input makes every one start later.
  int64_t earliness;

  bool operator==(const Needs&) const = default;
};

absl::StatusOr<Input> OpenWithHeader(const JobOptions& job, const InputOptions& options,
                                     const std::stop_token& stop) {
  VMAFD_ASSIGN_OR_RETURN(Input input, Input::Open(options, stop, job.allow_network, nullptr));
  VMAFD_RETURN_IF_ERROR(input.ReadHeader());
  return input;
}

absl::StatusOr<Needs> NeedsOf(const JobOptions& job, const Input& reference,
                              const InputOptions& distorted, const std::stop_token& stop) {
  if (job.offset_reach > 0 && distorted.offset == 0)
    return absl::UnknownError("its offset has yet to be found");
  Pairing pairing = {.request = job.request};
  VMAFD_ASSIGN_OR_RETURN(pairing.inputs.emplace_back(), reference.Reopen(0, stop));
  VMAFD_ASSIGN_OR_RETURN(pairing.inputs.emplace_back(), OpenWithHeader(job, distorted, stop));
  VMAFD_RETURN_IF_ERROR(ChooseColours(job, pairing.inputs));
  ChooseMetricOptions(pairing);
  return Needs{pairing.inputs[0].preparation.colour, pairing.inputs[0].format.depth,
               pairing.request.features, std::min<int64_t>(distorted.offset, 0)};
}

}  // namespace

std::vector<PairGroup> GroupByReference(std::span<const InputPair> pairs) {
  std::vector<PairGroup> groups;
  std::map<std::string, std::vector<size_t>> groups_of_path;
  for (size_t pair = 0; pair < pairs.size(); ++pair) {
    const InputOptions& reference = pairs[pair].reference;
    std::vector<size_t>& candidates = groups_of_path[reference.path];
    auto alike = std::ranges::find(candidates, reference,
                                   [&](size_t group) { return pairs[groups[group][0]].reference; });
    if (alike == candidates.end()) {
      alike = candidates.insert(alike, groups.size());
      groups.emplace_back();
    }
    groups[*alike].push_back(pair);
  }
  return groups;
}

std::vector<PairGroup> SplitByNeeds(const JobOptions& options, std::span<const InputPair> pairs,
                                    const PairGroup& group, const std::stop_token& stop) {
  const absl::StatusOr<Input> reference = OpenWithHeader(options, pairs[group[0]].reference, stop);
  const bool can_share = reference.ok() && reference->reader.can_reopen();
  std::vector<PairGroup> groups;
  // Those that still have room.
  std::vector<std::pair<Needs, size_t>> open_groups;
  for (const size_t pair : group) {
    const absl::StatusOr<Needs> needs =
        can_share && !stop.stop_requested()
            ? NeedsOf(options, *reference, pairs[pair].distorted, stop)
            : absl::UnknownError("");
    const auto alike =
        needs.ok() ? std::ranges::find(open_groups, *needs, &std::pair<Needs, size_t>::first)
                   : open_groups.end();
    if (alike == open_groups.end()) {
      if (needs.ok()) open_groups.emplace_back(*needs, groups.size());
      groups.push_back({pair});
      continue;
    }
    groups[alike->second].push_back(pair);
    if (groups[alike->second].size() == kMaxRenditions) open_groups.erase(alike);
  }
  return groups;
}

}  // namespace vmafd
