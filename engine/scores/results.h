// What a session answers: its acceptance, each frame's scores, and a summary.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "base/format.h"
#include "engine/scores/request.h"

namespace vmafd {

// What to send of one input.
struct InputTerms {
  Planes planes;
  // That many bytes from the start of each frame hold those planes.
  size_t frame_bytes;
  // Their place in a slot of the ring.
  size_t slot_offset;
};

// A figure for a whole clip, from one term a frame. With a peak it is a PSNR, and the terms are
// sums of squared errors. With a peak of 0 it is a count: the sum of the terms.
struct Aggregate {
  std::string name;
  double peak;
  int64_t samples_per_frame;
};

// What comes back for one rendition.
struct RenditionTerms {
  // The format in which it meets the reference.
  Format scored_format;
  // What is done to either picture to get there, in words. Empty if nothing is.
  std::vector<std::string> conversions;
  std::vector<std::string> columns;
  std::vector<Aggregate> aggregates;
};

struct Acceptance {
  int64_t session_id = 0;
  Backend backend = Backend::kCpu;
  std::string device;
  // Scores may be joined only with others that have the same fingerprint.
  std::string fingerprint;
  // The reference, then each rendition.
  std::vector<InputTerms> inputs;
  std::vector<RenditionTerms> renditions;
  // The ring's slots. Frame f of the session takes slot f % window.
  int window = 0;
  size_t slot_bytes = 0;
  // A frame's scores wait for at most this many later frames.
  int lag = 0;
  // A range scored with this many frames around it has the bits that it has in the whole clip.
  int context_before = 0;
  int context_after = 0;
  std::vector<std::string> warnings;
  // For each of the request's codings.
  std::vector<DecoderTerms> decoders;

  // Of a frame, in a ring of `window` slots.
  size_t slot_start(int64_t frame) const { return frame % window * slot_bytes; }
};

struct FrameScores {
  int rendition = 0;
  // The index in the clip.
  int64_t frame = 0;
  // One for each column, or none if subsampling skips the frame.
  std::vector<double> values;
  // One for each aggregate, for skipped frames too.
  std::vector<int64_t> terms;
};

struct Pooled {
  double min;
  double max;
  double mean;
  double harmonic_mean;
};

struct RenditionSummary {
  // The frames that were pooled. If there are none, `pooled` is empty.
  int64_t frames = 0;
  std::vector<Pooled> pooled;
  std::vector<double> aggregates;
};

struct Summary {
  std::vector<RenditionSummary> renditions;
};

}  // namespace vmafd
