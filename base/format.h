// The size, sampling, byte layout, colour and rate of pictures.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>

#include "absl/status/status.h"

namespace vmafd {

enum class Chroma : uint8_t { k420, k422, k444, kMono };

enum class Layout : uint8_t {
  // Y, Cb and Cr planes. Deep samples are little-endian and low-aligned.
  kPlanar,
  // A Y plane, then one of Cb, Cr pairs. Deep samples are high-aligned: NV12, P010 and their kin.
  kSemiPlanar,
};

// The planes of a picture that are read, and so travel.
enum class Planes : uint8_t { kNone, kLuma, kAll };

// How a picture is brought to another size. docs/conversion.md defines the bits.
enum class Scaler : uint8_t { kBicubic, kLanczos };

struct Size {
  int width = 0;
  int height = 0;

  constexpr int64_t area() const { return int64_t{width} * height; }
  bool operator==(const Size&) const = default;
};

// Whether samples span all codes of their depth, or the studio range (16 to 235 for 8-bit luma).
enum class ColourRange : uint8_t { kUnspecified, kLimited, kFull };

// What a picture's samples mean. The three numbers are code points of ITU-T H.273, as bitstreams
// and FFmpeg have them. Tags never cause a conversion, and libvmaf's metrics do not read them.
// Where a depth is raised, full range is multiplied and any other is shifted.
struct Colour {
  static constexpr int kUnspecified = 2;

  // For example 1 for BT.709, and 9 for BT.2020.
  int matrix = kUnspecified;
  ColourRange range = ColourRange::kUnspecified;
  // For example 1 for BT.709, 16 for PQ, and 18 for HLG.
  int transfer = kUnspecified;
  // For example 1 for BT.709, and 9 for BT.2020.
  int primaries = kUnspecified;

  bool operator==(const Colour&) const = default;
};

// Frames a second, as a fraction such as 30000/1001. It is 0/0 if unspecified.
struct FrameRate {
  int numerator = 0;
  int denominator = 0;

  bool operator==(const FrameRate&) const = default;
};

// A frame's bytes are its planes back to back, and a plane's are its rows, without padding.
// Subsampled sides round up.
struct Format {
  Size size;
  int depth = 8;
  Chroma chroma = Chroma::k420;
  Layout layout = Layout::kPlanar;
  Colour colour = {};
  FrameRate frame_rate = {};

  bool operator==(const Format&) const = default;

  // Components: 1 or 3, whatever the layout.
  constexpr int plane_count() const { return chroma == Chroma::kMono ? 1 : 3; }
  constexpr int plane_count(Planes planes) const {
    return planes == Planes::kAll ? plane_count() : static_cast<int>(planes == Planes::kLuma);
  }
  constexpr int sample_bytes() const { return depth > 8 ? 2 : 1; }
  constexpr int shift_x(int plane) const { return plane > 0 && chroma != Chroma::k444; }
  constexpr int shift_y(int plane) const { return plane > 0 && chroma == Chroma::k420; }

  constexpr Size plane_size(int plane) const {
    return {(size.width + shift_x(plane)) >> shift_x(plane),
            (size.height + shift_y(plane)) >> shift_y(plane)};
  }
  // The bytes ahead of a plane, in the planar layout.
  constexpr size_t plane_offset(int plane) const {
    const int64_t samples = plane == 0 ? 0 : size.area() + (plane - 1) * plane_size(1).area();
    return samples * sample_bytes();
  }
  constexpr size_t frame_bytes(Planes planes = Planes::kAll) const {
    return plane_offset(plane_count(planes));
  }
};

// Refuses sizes, depths, tags and rates outside the limits. The methods of Format assume that this
// passed.
absl::Status Validate(const Format& format);

// "1920x1080".
std::string ToString(Size size);
// "1920x1080 4:2:0 8-bit".
std::string ToString(const Format& format);
// "Y", "Cb" or "Cr".
const char* PlaneName(int plane);

}  // namespace vmafd
