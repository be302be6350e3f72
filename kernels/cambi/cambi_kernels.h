// What CAMBI's kernels take and give. No step depends on order: all is integer up to one product,
// and that is a multiple of 2^-24, so its sums are integers too.
//
//   prepare   ten-bit levels, and the mask of flat places
//   filter    for each scale: the mode filter, which also halves its result for the next
//   contrast  for all scales: each flat pixel's contrast, from the counts of the levels around it
//   select    where more than the wanted share has a contrast, the sum of the greatest alone
#pragma once

#include <array>
#include <bit>
#include <cstdint>

#include "base/format.h"
#include "kernels/common/team.h"

namespace vmafd::cambi {

inline constexpr int kScales = 5;
inline constexpr std::array<const char*, 4> kKernels = {"cambi_prepare", "cambi_filter",
                                                        "cambi_contrast", "cambi_select"};

// Rounding to ten bits can give 1024, which libvmaf keeps.
inline constexpr int kTopLevel = 1024;
// A sample of a scale is its level, and this bit where the picture is flat.
inline constexpr uint16_t kFlat = 0x8000;
// The side of the square in which flatness is judged.
inline constexpr int kMaskSide = 7;
inline constexpr int kMaxRadius = 32;
inline constexpr int kMaxSteps = 32;
// Stands for a pixel that no contrast depends on. It is far from every level.
inline constexpr uint16_t kNoLevel = 0x4000;

struct Sums {
  // Of the contrasts, times 2^24.
  int64_t total;
  // Of those that are not 0.
  uint32_t count;
};

struct Scale {
  int width;
  int height;
  // A multiple of 32.
  int pitch;
  // How many of the greatest contrasts are pooled.
  uint32_t wanted;
  // In the scratch: the samples before and after the filter, and a list of the contrasts.
  size_t input_offset;
  size_t filtered_offset;
  size_t list_offset;
  // With maps, in floats among the sums: each pixel's contrast.
  size_t map_offset;
};

struct Tile {
  int scale;
  int left;
  int top;
};

// A task's y is its frame, and its z is its rendition.
struct Arguments {
  Batch batch;
  bool of_reference;
  int depth;
  int input_pitch;
  // At which the picture is analysed. If it is not the frame's, tables say which samples to pick.
  Size size;
  bool resampled;
  size_t columns_offset;
  size_t rows_offset;
  bool dithered;
  // Whether scale 0 is at half that size.
  bool halved;
  int mask_threshold;
  int radius;
  int steps;
  // Only pixels of these levels have a contrast.
  int lowest_level;
  int highest_level;
  // For steps 1, 2 and so on: the levels at which it is seen, and its weight.
  struct {
    int16_t lowest;
    int16_t highest;
    int16_t weight;
  } step[kMaxSteps];
  size_t reciprocals_offset;
  int first_sums;
  bool with_maps;
  Scale scales[kScales];

  Grid grid(int tasks) const { return {tasks, batch.frames, of_reference ? 1 : batch.renditions}; }
  VMAFD_HOST_DEVICE int side(Task task) const { return of_reference ? 0 : 1 + task.z; }
  VMAFD_HOST_DEVICE Sums& sums(Task task, int scale) const {
    return batch.sums.side<Sums>(task.y, side(task))[first_sums + scale];
  }

  VMAFD_HOST_DEVICE float& map(Task task, const Scale& scale, int x, int y) const {
    return batch.sums.pair<float>(task.y, task.z)[scale.map_offset + y * scale.width + x];
  }

  template <typename T>
  VMAFD_HOST_DEVICE T* scratch(Task task, size_t offset) const {
    return reinterpret_cast<T*>(batch.scratch.side<uint8_t>(task.y, side(task)) + offset);
  }
  template <typename T>
  VMAFD_HOST_DEVICE const T* input_row(Task task, int y) const {
    const T* plane = of_reference ? batch.reference<T>(task.y) : batch.distorted<T>(task.y, task.z);
    return plane +
           static_cast<size_t>(resampled ? constant<int32_t>(rows_offset, y) : y) * input_pitch;
  }
  VMAFD_HOST_DEVICE int input_column(int x) const {
    return resampled ? constant<int32_t>(columns_offset, x) : x;
  }
  template <typename T>
  VMAFD_HOST_DEVICE T constant(size_t offset, int index) const {
    return reinterpret_cast<const T*>(batch.constants + offset)[index];
  }

  // The tiles of all scales are numbered in turn.
  VMAFD_HOST_DEVICE Tile TileAt(int index, Size tile) const {
    for (int scale = 0; scale < kScales; ++scale) {
      const int across = DivideUp(scales[scale].width, tile.width);
      const int count = across * DivideUp(scales[scale].height, tile.height);
      if (index < count) return {scale, index % across * tile.width, index / across * tile.height};
      index -= count;
    }
    return {};
  }
  int tiles(Size tile) const {
    int count = 0;
    for (const Scale& scale : scales)
      count += DivideUp(scale.width, tile.width) * DivideUp(scale.height, tile.height);
    return count;
  }
};

// A sample beyond the depth gives some valid level.
VMAFD_HOST_DEVICE int ToLevel(int sample, int depth) {
  return Min(depth <= 10 ? sample << (10 - depth) : RoundShift(sample, depth - 10), kTopLevel);
}

// `count(d)` is the number of flat pixels around this one whose level is d above its own.
template <typename Count>
VMAFD_HOST_DEVICE float Contrast(const Arguments& arguments, int level, Count count) {
  const int same = count(0);
  float greatest = 0;
  for (int d = 1; d <= arguments.steps; ++d) {
    const auto& step = arguments.step[d - 1];
    const int other =
        level >= step.lowest && level <= step.highest ? Max<int>(count(d), count(-d)) : 0;
    greatest =
        Max(greatest, static_cast<float>(step.weight * same * other) *
                          arguments.constant<float>(arguments.reciprocals_offset, same + other));
  }
  return greatest;
}

VMAFD_HOST_DEVICE int64_t ToFixed(float contrast) {
  return static_cast<int64_t>(contrast * 0x1p24f);
}

// A radix select, with a task for each scale. Contrasts lie in [0.5, 2^14), so 27 bits order them.
struct Select {
  using Arguments = cambi::Arguments;
  static constexpr int kDigitBits = 9;
  static constexpr int kDigits = 1 << kDigitBits;
  static constexpr uint32_t kBitsOfHalf = 0x3f000000;
  struct Memory {
    uint32_t counts[kDigits];
    int64_t parts[kDigits];
    // The leading digits of the least contrast that is pooled, and how many with them are wanted.
    uint32_t prefix;
    uint32_t wanted;
  };

  static VMAFD_HOST_DEVICE void Run(const Arguments& arguments, Task task, Memory& memory) {
    Sums& sums = arguments.sums(task, task.x);
    const Scale& scale = arguments.scales[task.x];
    const int count = static_cast<int>(sums.count);
    if (sums.count <= scale.wanted) return;
    const float* list = arguments.scratch<float>(task, scale.list_offset);
    team::Once([&] { memory.prefix = 0, memory.wanted = scale.wanted; });
    for (int shift = 2 * kDigitBits; shift >= 0; shift -= kDigitBits) {
      team::For(kDigits, [&](int digit) { memory.counts[digit] = 0; });
      const uint32_t prefix = memory.prefix;
      team::For(count, [&](int i) {
        const uint32_t key = (std::bit_cast<uint32_t>(list[i]) - kBitsOfHalf) >> shift;
        if (key / kDigits == prefix) team::Add(memory.counts[key % kDigits], 1);
      });
      team::Once([&] {
        int digit = kDigits - 1;
        for (; digit > 0 && memory.counts[digit] < memory.wanted; --digit)
          memory.wanted -= memory.counts[digit];
        memory.prefix = prefix * kDigits + digit;
      });
    }
    const auto least = std::bit_cast<float>(memory.prefix + kBitsOfHalf);
    const int piece = DivideUp(count, kDigits);
    team::For(kDigits, [&](int part) {
      int64_t sum = 0;
      for (int k = 0; k < piece; ++k) {
        const int i = team::Interleaved(part, k, kDigits, piece);
        sum += i < count && list[i] > least ? ToFixed(list[i]) : 0;
      }
      memory.parts[part] = sum;
    });
    team::Once([&] {
      uint64_t total = static_cast<uint64_t>(ToFixed(least)) * memory.wanted;
      for (const int64_t part : memory.parts) total += part;
      sums.total = static_cast<int64_t>(total);
    });
  }
};

void AnalyseOnCpu(Launcher& launcher, const Arguments& arguments);
void AnalyseOnCuda(Launcher& launcher, const Arguments& arguments);

}  // namespace vmafd::cambi
