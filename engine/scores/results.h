// What a session answers: its acceptance, each frame's scores, and a summary.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "base/aggregates.h"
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

// A figure for a whole clip, from one term a frame. With a peak of 0 it is a count: the sum of the
// terms. All others are scores.
struct Aggregate {
  std::string name;
  double peak;
  int64_t samples_per_frame;
  AggregateRule rule = AggregateRule::kSum;
};

// A picture of where a metric finds its error. The metric's option `map` asks for it.
struct MapTerms {
  std::string name;
  Size size;
  // The greatest value that there can be, or 0 if that is not stated.
  double ceiling = 0;
};

// A value for each pixel, row by row.
using MapPixels = std::shared_ptr<const std::vector<float>>;

// What comes back for one rendition.
struct RenditionTerms {
  // The format in which it meets the reference.
  Format scored_format;
  // What is done to either picture to get there, in words. Empty if nothing is.
  std::vector<std::string> conversions;
  std::vector<std::string> columns;
  // Those of sums come first.
  std::vector<Aggregate> aggregates;
  std::vector<MapTerms> maps;

  size_t sum_count() const {
    return std::ranges::count(aggregates, AggregateRule::kSum, &Aggregate::rule);
  }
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
  // The daemon has every frame of Request::reference_hashes. Whatever the stream is given of the
  // reference is dropped, so it need be given nothing.
  bool reference_is_kept = false;
  // The daemon exports the scores under the request's name.
  bool is_monitored = false;

  // Of a frame, in a ring of `window` slots.
  size_t slot_start(int64_t frame) const { return frame % window * slot_bytes; }
};

// What a client has found out about how a rendition lines up with the reference.
struct AlignmentNews {
  int rendition = 0;
  // From now on, its frames are not paired with the reference's own.
  bool lost = false;
  // It has dropped or gained frames.
  bool slipped = false;
};

struct FrameScores {
  int rendition = 0;
  // The index in the clip.
  int64_t frame = 0;
  // One for each column, or none if subsampling skips the frame.
  std::vector<double> values;
  // One for each aggregate of a sum, and for each other aggregate. Skipped frames have them too.
  std::vector<int64_t> terms;
  std::vector<double> mean_terms;
  // One for each of RenditionTerms::maps, if there are values.
  std::vector<MapPixels> maps;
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
