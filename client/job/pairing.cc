#include "client/job/pairing.h"

#include <algorithm>
#include <cstdlib>

#include "base/status.h"
#include "client/job/colour.h"
#include "client/job/offset_search.h"

namespace vmafd {
namespace {

// Sets how each input's frames meet the reference's. An early rendition lacks the reference's first
// frames, so all inputs start at the first frame that every one has.
absl::Status LineUp(const JobOptions& job, Pairing& pairing) {
  Input& reference = pairing.inputs[0];
  reference.skip = job.reference_skip;
  int64_t earliest = 0;
  for (size_t r = 0; r < pairing.remarks.size(); ++r) {
    Input& input = pairing.inputs[r + 1];
    input.skip = job.distorted_skip;
    input.converts_range = job.match_range && input.full_range() != reference.full_range();
    input.paired_by_time = job.pair_by_time;
    for (const Input* timed : {&reference, &input}) {
      if (job.pair_by_time && !timed->frame_rate())
        return Invalid("--pair_by_time needs the frame rate of ", timed->name(),
                       "; give --fps RATE after it");
    }
    if (job.pair_by_time)
      input.time_slack = 0.49 / std::max(*reference.frame_rate(), *input.frame_rate());
    int64_t& offset = input.options.offset;
    if (job.offset_reach > 0 && offset == 0) {
      VMAFD_ASSIGN_OR_RETURN(offset, FindOffset(reference, input, job.offset_reach));
      pairing.remarks[r].notes.push_back(
          absl::StrCat("the best offset of ", input.name(), " is ", offset));
    }
    if (offset != 0)
      pairing.remarks[r].conversions.push_back(
          absl::StrCat(input.name(), ": taken as ", DescribeOffset(offset)));
    earliest = std::min(earliest, offset);
  }
  if (job.range) {
    pairing.request.first_frame = std::max<int64_t>(job.range->begin - kContextFrames, 0);
    pairing.request.report_begin = job.range->begin;
    pairing.request.report_end = job.range->end;
  }
  for (Input& input : pairing.inputs)
    input.skip += input.options.offset - earliest + pairing.request.first_frame;
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<Pairing> PairInputs(const JobOptions& job, const std::stop_token& stop) {
  Pairing pairing = {{}, job.request, std::vector<Remarks>(job.inputs.size() - 1)};
  Request& request = pairing.request;
  const auto pipes = std::make_shared<PipeGroup>(job.pipes);
  for (const InputOptions& options : job.inputs) {
    VMAFD_ASSIGN_OR_RETURN(pairing.inputs.emplace_back(),
                           Input::Open(options, stop, job.allow_network, pipes));
  }
  for (Input& input : pairing.inputs) {
    VMAFD_RETURN_IF_ERROR(input.ReadHeader());
    (&input == pairing.inputs.data() ? request.reference : request.renditions.emplace_back()) =
        input.format;
  }
  VMAFD_RETURN_IF_ERROR(Validate(request));
  VMAFD_RETURN_IF_ERROR(LineUp(job, pairing));
  ChooseMatrix(pairing);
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
