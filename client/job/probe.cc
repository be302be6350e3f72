#include "client/job/probe.h"

#include <algorithm>
#include <cstdint>
#include <optional>
#include <utility>

#include "base/status.h"
#include "client/job/change_monitor.h"
#include "client/job/comparison.h"
#include "client/job/every_stream.h"
#include "client/job/pairing.h"
#include "client/job/warnings.h"

namespace vmafd {
namespace {

// Counts the frames of a compressed file as far as the job would read it, and notes its changes.
absl::StatusOr<InputOutcome> WalkPackets(Input& input, int number, int64_t frame_limit,
                                         ChangeMonitor& changes) {
  CompressedReader& reader = *input.reader.compressed();
  const int pictures_a_frame = input.description.coded_as_fields ? 2 : 1;
  const int64_t end = frame_limit > 0 ? input.FileFrame(frame_limit) : INT64_MAX;
  InputOutcome outcome;
  for (int64_t pictures = 0; outcome.frames < end; outcome.frames = pictures / pictures_a_frame) {
    VMAFD_ASSIGN_OR_RETURN(const std::optional<Packet> packet, reader.NextPacket());
    if (!packet) {
      outcome.cut_short = Within(input.name(), reader.end());
      break;
    }
    pictures += packet->uses;
    changes.Add(number, input.SentBefore(outcome.frames),
                {.index = outcome.frames, .changed = reader.ChangeAt(outcome.frames)});
  }
  outcome.faults = reader.faults();
  return outcome;
}

void Append(std::vector<Remark>& all, const std::vector<Remark>& more) {
  all.insert(all.end(), more.begin(), more.end());
}

// The engine does this, and tells of it only when it accepts a session.
void RemarkOnScaling(const Pairing& pairing, size_t rendition, Remarks& remarks) {
  if (rendition >= pairing.request.renditions.size()) return;
  const Format& reference = pairing.request.reference;
  const Format& distorted = pairing.request.renditions[rendition];
  const Format scored = {pairing.request.scale_to.value_or(reference.size),
                         std::max(reference.depth, distorted.depth),
                         distorted.chroma == Chroma::kMono ? Chroma::kMono : reference.chroma};
  for (const size_t i : {size_t{0}, rendition + 1}) {
    const Input& input = pairing.inputs[i];
    if (input.format == scored) continue;
    remarks.conversions.push_back(
        {conversion::kFormatMatched,
         absl::StrCat(input.name(), ": from ", ToString(input.format), " to ", ToString(scored))});
  }
}

}  // namespace

absl::StatusOr<ProbeResult> ProbeInputs(JobOptions options, const std::stop_token& stop) {
  VMAFD_RETURN_IF_ERROR(CompleteOptions(options, /*fewest_inputs=*/1));
  VMAFD_RETURN_IF_ERROR(NameEveryStream(options, stop).status());
  VMAFD_ASSIGN_OR_RETURN(Pairing pairing, PairInputs(options, stop));
  ChangeMonitor changes(pairing);
  std::vector<InputOutcome> outcomes(pairing.inputs.size());
  ProbeResult result = {.remarks = pairing.remarks};
  for (int i = 0; i < std::ssize(outcomes); ++i) {
    Input& input = pairing.inputs[i];
    if (input.reader.compressed() != nullptr && input.reader.can_reopen()) {
      VMAFD_ASSIGN_OR_RETURN(outcomes[i],
                             WalkPackets(input, i, FrameLimit(options, pairing.request), changes));
    }
    InputResult& described = result.inputs.emplace_back(input.Describe());
    described.frames_read = outcomes[i].frames;
    described.changes = changes.changes_of(i);
    described.faults = outcomes[i].faults;
  }
  const std::vector<Remarks> midway = changes.CheckBelow(INT64_MAX);
  for (size_t r = 0; r < result.remarks.size(); ++r) {
    Remarks& remarks = result.remarks[r];
    RemarkOnScaling(pairing, r, remarks);
    Append(remarks.conversions, midway[r].conversions);
    Append(remarks.warnings, midway[r].warnings);
    for (size_t i = 0; i < outcomes.size(); ++i) {
      if (i != 0 && i != r + 1) continue;
      WarnOfReading(pairing.inputs[i], outcomes[i], remarks.warnings);
      if (!outcomes[i].cut_short.ok())
        remarks.warnings.push_back(Incomplete(outcomes[i].cut_short));
    }
  }
  return result;
}

}  // namespace vmafd
