#include "client/job/pairing.h"

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <thread>

#include "absl/strings/numbers.h"
#include "base/status.h"
#include "client/job/comparison.h"
#include "client/job/metric_specs.h"
#include "client/job/offset_search.h"

namespace vmafd {
namespace {

absl::Status PairByTime(const Input& reference, Input& input) {
  for (const Input* timed : std::initializer_list<const Input*>{&reference, &input}) {
    if (timed->frame_rate()) continue;
    // One still picture meets the other input's first.
    if (timed->description.is_stills && timed->description.frames.value_or(1) == 1)
      return absl::OkStatus();
    return Invalid("--pair_by_time needs the frame rate of ", timed->name(),
                   "; give --fps RATE after it");
  }
  input.paired_by_time = true;
  input.time_slack = 0.49 / std::max(*reference.frame_rate(), *input.frame_rate());
  return absl::OkStatus();
}

// cvvdp reads the frames of a quarter of a second, and takes up to 240 a second.
int64_t ContextBefore(const Request& request) {
  int64_t frames = kContextFrames;
  for (const FeatureRequest& feature : request.features) {
    double rate = 0;
    if (feature.name == "cvvdp" && absl::SimpleAtod(ValueOf(feature, "frame_rate"), &rate) &&
        rate > 0)
      frames = kContextFrames + std::lround(std::min(rate, 240.0) / 4);
  }
  return frames;
}

// Sets how each input's frames meet the reference's. An early rendition lacks the reference's first
// frames, so all inputs start at the first frame that every one has.
absl::Status LineUp(const JobOptions& job, Pairing& pairing) {
  Input& reference = pairing.inputs[0];
  reference.thinning_start = job.reference_skip;
  int64_t earliest = 0;
  for (size_t r = 0; r + 1 < pairing.inputs.size(); ++r) {
    Input& input = pairing.inputs[r + 1];
    input.thinning_start = job.distorted_skip;
    if (job.pair_by_time) VMAFD_RETURN_IF_ERROR(PairByTime(reference, input));
    int64_t& offset = input.options.offset;
    if (job.offset_reach > 0 && offset == 0) {
      VMAFD_ASSIGN_OR_RETURN(offset, FindOffset(reference, input, job.offset_reach));
      pairing.remarks[r].notes.push_back(
          {note::kOffsetFound, absl::StrCat("the best offset of ", input.name(), " is ", offset)});
    }
    if (offset != 0)
      pairing.remarks[r].conversions.push_back(
          {conversion::kOffset, absl::StrCat(input.name(), ": taken as ", DescribeOffset(offset))});
    earliest = std::min(earliest, offset);
  }
  if (job.range) {
    pairing.request.first_frame =
        std::max<int64_t>(job.range->begin - ContextBefore(pairing.request), 0);
    pairing.request.report_begin = job.range->begin;
    pairing.request.report_end = job.range->end;
  }
  for (Input& input : pairing.inputs) {
    input.skip = input.options.offset - earliest + pairing.request.first_frame;
    input.realign_reach = job.realign_reach;
  }
  return absl::OkStatus();
}

// Gives each compressed file an index, if its labels can be trusted. That goes through its packets.
void IndexInputs(const JobOptions& job, Pairing& pairing) {
  // If an index proves untrue, all inputs must be read anew.
  if (!CanReopenAll(pairing)) return;
  const int64_t limit = job.pair_by_time ? 0 : FrameLimit(job, pairing.request);
  std::vector<std::jthread> threads;
  for (Input& input : pairing.inputs) {
    if (input.reader.compressed() == nullptr || input.options.deinterlace != Deinterlace::kNo)
      continue;
    threads.emplace_back([&input, limit] {
      input.index = input.reader.compressed()->MakeIndex(limit > 0 ? input.FileFrame(limit) : 0);
    });
  }
}

}  // namespace

bool CanReopenAll(const Pairing& pairing) {
  return std::ranges::all_of(pairing.inputs,
                             [](const Input& input) { return input.reader.can_reopen(); });
}

absl::StatusOr<Pairing> PairInputs(const JobOptions& job, const std::stop_token& stop) {
  Pairing pairing = {
      {}, job.request, std::vector<Remarks>(std::max<size_t>(job.inputs.size() - 1, 1))};
  const auto pipes = std::make_shared<PipeGroup>(job.pipes);
  for (const InputOptions& options : job.inputs) {
    VMAFD_ASSIGN_OR_RETURN(pairing.inputs.emplace_back(),
                           Input::Open(options, stop, job.allow_network, pipes));
  }
  for (Input& input : pairing.inputs) VMAFD_RETURN_IF_ERROR(input.ReadHeader());
  VMAFD_RETURN_IF_ERROR(CompareInputs(job, stop, pairing));
  VMAFD_RETURN_IF_ERROR(LineUp(job, pairing));
  IndexInputs(job, pairing);
  RemarkBeforeScoring(pairing);
  return pairing;
}

int64_t FrameLimit(const JobOptions& job, const Request& request, int64_t context_after) {
  int64_t end = job.frame_count;
  if (request.report_end)
    end = std::min(end > 0 ? end : INT64_MAX, *request.report_end + context_after);
  return end > 0 ? end - request.first_frame : 0;
}

std::string DescribeOffset(int64_t offset) {
  return absl::StrCat(std::abs(offset), std::abs(offset) == 1 ? " frame " : " frames ",
                      offset > 0 ? "late" : "early");
}

}  // namespace vmafd
