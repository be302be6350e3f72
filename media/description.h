// What an input turns out to be: all that is known when it opens, and what reading it shows later.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "base/format.h"
#include "media/orientation.h"

namespace vmafd {

// The part of a picture that is kept.
struct Crop {
  Size size;
  int left = 0;
  int top = 0;

  bool operator==(const Crop&) const = default;
};

// "1920x800+0+140", as --crop takes it.
std::string ToString(const Crop& crop);

enum class ColourModel : uint8_t { kYuv, kRgb, kGrey };

// What may change from one picture of an input to the next.
struct PictureTraits {
  // As the reader gives it, without tags. RGB comes as 4:4:4, in the planes G, B and R.
  Format format;
  ColourModel model = ColourModel::kYuv;
  // As it is tagged. Only YUV has a matrix, and RGB always has full range.
  Colour colour;

  bool operator==(const PictureTraits&) const = default;
};

// The traits of a picture that differ from those of its input's first. Null if none does.
using ChangedTraits = std::shared_ptr<const PictureTraits>;

enum class FieldOrder : uint8_t { kProgressive, kTopFirst, kBottomFirst, kMixed };

// "progressive", "top", "bottom" or "mixed".
const char* FieldOrderName(FieldOrder order);

// One video stream of a container, or one rung of a manifest. What is not known is 0.
struct StreamSummary {
  std::string codec;
  Size size;
  int64_t bits_per_second = 0;
  bool is_default = false;
};

// "0: h264 192x108 200 kb/s; 1: h264 384x216 (default)".
std::string ToString(std::span<const StreamSummary> streams);

// The video streams of a container, without cover art, and the one that is read.
struct StreamChoice {
  std::vector<StreamSummary> streams;
  int chosen = 0;
  // Whether the user has named none, and may well mean another.
  bool is_doubtful = false;
};

struct VideoDescription {
  enum Kind : uint8_t { kRaw, kY4m, kDecoded };

  Kind kind = kRaw;
  // By FFmpeg's names. They are empty unless the input is decoded.
  std::string container;
  std::string codec;
  std::string pixel_format;
  // Whether it is an HLS or DASH manifest, whose video lies in other files.
  bool is_manifest = false;
  StreamChoice choice;

  PictureTraits first;
  // How the reader changes samples to get a planar format, as "yuv411p to yuv422p". Else empty.
  std::string pixel_conversion;
  // What the reader keeps of each decoded picture, because the container says so.
  std::optional<Crop> container_crop;
  // The angle that the input states, in degrees counter-clockwise.
  int tagged_rotation = 0;
  // How the reader turns each picture. It obeys right angles only.
  Orientation orientation;
  // The width of a sample over its height, after the turn. 0 if it is not stated.
  double sample_aspect = 0;

  FieldOrder fields = FieldOrder::kProgressive;
  // Whether each field is a coded picture of its own. The reader weaves them into frames.
  bool coded_as_fields = false;
  // Whether flags ask a player to repeat fields. The reader gives each coded frame once.
  bool has_pulldown = false;
  // Of the frames that the reader gives. Stills have none.
  std::optional<double> frame_rate;
  // Whether the input states no rate, so that `frame_rate` is a guess.
  bool rate_is_assumed = false;
  // Whether it is one picture, or a sequence of them without times.
  bool is_stills = false;
  // An estimate of the input's length, for showing progress.
  std::optional<int64_t> frames;

  // Whether the stream has its decoder add film grain.
  bool film_grain = false;
};

// Damage to a container that reading has gone on after.
struct ContainerFaults {
  // Quoted. Empty if there has been none.
  std::string first_error;
  // The first few files that a manifest names, and that could not be opened. Quoted.
  std::vector<std::string> missing_parts;

  bool empty() const { return first_error.empty() && missing_parts.empty(); }
};

// How to read a compressed input, where the user's choice replaces the input's own.
struct ReadOptions {
  // Counts the video streams from 0. Without it, the main one is chosen.
  std::optional<int> stream;
  std::optional<Orientation> orientation;
  bool leave_grain_out = false;
};

}  // namespace vmafd
