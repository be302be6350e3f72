// Generated video. Integer arithmetic alone makes it, so recorded scores hold on every machine.
#pragma once

#include <cstdint>
#include <ostream>
#include <span>
#include <string>
#include <vector>

#include "base/format.h"

namespace vmafd::test {

enum class Content : uint8_t {
  // A moving gradient with patches, from flat to rough, that distortion blurs or sharpens.
  kScene,
  // Every sample is random over its whole range.
  kNoise,
  // Blocks of the least and the greatest sample, which give the largest sums.
  kExtremes,
  // The greatest sample everywhere in the reference, and 0 in a distorted clip.
  kFlat,
  // Slow ramps in steps, dark to bright, with a few rough patches. Distortion makes the steps
  // higher.
  kBanded,
};

// Repeats its pictures for as many frames as it has.
struct Clip {
  Format format;
  std::vector<std::vector<uint8_t>> pictures;
  int64_t frames;

  std::span<const uint8_t> frame(int64_t index) const { return pictures[index % pictures.size()]; }
};

// Distortion 0 is the reference. The pictures repeat every 7 frames, which no ring's length
// divides, so a stale slot shows.
Clip MakeClip(const Format& format, int64_t frames, int distortion,
              Content content = Content::kScene);

// A reference and one distorted clip.
std::vector<Clip> MakePair(const Format& format, int64_t frames, Content content = Content::kScene);

// Of a clip of 8 or 16 bits.
Clip Negative(Clip clip);

// The same samples in the other layout.
Clip ToSemiPlanar(const Clip& clip);

void WriteY4m(const Clip& clip, std::ostream& out);
std::string ToY4m(const Clip& clip);
std::string ToRaw(const Clip& clip);

int SampleAt(const Format& format, std::span<const uint8_t> frame, size_t index);
void SetSample(const Format& format, std::span<uint8_t> frame, size_t index, int value);

}  // namespace vmafd::test
