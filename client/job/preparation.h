// What is done to each picture of an input before it is scored, and the doing of it on the host.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "absl/status/status.h"
#include "base/format.h"
#include "media/colour_converter.h"
#include "media/description.h"

namespace vmafd {

inline bool IsFullRange(const Colour& colour) { return colour.range == ColourRange::kFull; }

// The steps, in their order. CompareInputs() decides them.
struct Preparation {
  // The format of the pictures that come out, for an input whose first has `stored`.
  Format FormatAfter(const Format& stored) const;
  // Whether such a picture goes through FFmpeg's scaler. It has the user's tags.
  bool ConvertsColourOf(const PictureTraits& traits) const;
  // What its samples then mean.
  Colour ColourAfter(const PictureTraits& traits) const;

  // Of an uncompressed input. A compressed one is turned by its reader.
  Orientation turn;

  // What the first picture's samples mean afterwards. RGB is always brought to this.
  Colour colour;
  // Whether every picture is brought to that range, and whether to the other tags as well.
  bool matches_range = false;
  bool matches_colour = false;
  // The depth that a picture is raised to on the way. 0 leaves that to the engine, which shifts.
  int depth = 0;

  // Every picture is scaled to this. Without it, those of a changed format are scaled to the
  // first's.
  std::optional<Format> resized;
  Scaler scaler = Scaler::kBicubic;

  std::optional<Crop> crop;
};

// Brings a picture with those traits to FormatAfter(first). `converter` is used only if
// ConvertsColourOf() says so.
absl::Status PreparePicture(const Preparation& steps, const Format& first, PictureTraits traits,
                            ColourConverter& converter, std::vector<uint8_t>& picture);

}  // namespace vmafd
