// What PSNR-HVS's kernels take. A rendition's sums are three floats: for each plane, the terms of
// all its blocks added one after another. libvmaf does so, and a better sum is up to 0.006 dB away.
#pragma once

#include <array>

#include "kernels/planes/planes.h"

namespace vmafd::psnr_hvs {

// The CPU needs only the first.
inline constexpr std::array<const char*, 3> kKernels = {"psnr_hvs", "psnr_hvs_advance",
                                                        "psnr_hvs_sum"};

// Neighbouring blocks share a row or column.
inline constexpr int kSide = 8;
inline constexpr int kStep = kSide - 1;
inline constexpr int kTerms = kSide * kSide;

// Of one coefficient. The constants have kTerms of them for each plane.
struct Weight {
  float error;
  float mask;
};

// The GPU takes blocks in groups, which are numbered through all planes.
inline constexpr int kGroupBlocks = 32;
struct alignas(128) Group {
  float terms[kTerms][kGroupBlocks];
  // Roughly their sum.
  float total;
  // What they add to the bits of a sum with that exponent or the one below, by its last bit.
  uint32_t exponent;
  uint32_t advances[2][2];
};
// The cells hold a rough total for each run of this many groups of a plane.
inline constexpr int kRunGroups = 32;

struct Arguments {
  Batch batch;
  planes::Plane planes[2][3];

  VMAFD_HOST_DEVICE int across(int plane) const { return (planes[0][plane].width - 1) / kStep; }
  VMAFD_HOST_DEVICE int blocks(int plane) const {
    return across(plane) * ((planes[0][plane].height - 1) / kStep);
  }
  VMAFD_HOST_DEVICE int groups(int plane) const { return DivideUp(blocks(plane), kGroupBlocks); }
  // Plane 3 gives the count of all.
  VMAFD_HOST_DEVICE int first_group(int plane) const {
    return plane == 0 ? 0 : groups(0) + (plane - 1) * groups(1);
  }
  VMAFD_HOST_DEVICE int runs_for_each_plane() const { return DivideUp(groups(0), kRunGroups); }
  VMAFD_HOST_DEVICE const Weight* weights(int plane) const {
    return reinterpret_cast<const Weight*>(batch.constants) + plane * kTerms;
  }
};

void AddErrorsOnCpu(Launcher& launcher, const Arguments& arguments);
void AddErrorsOnCuda(Launcher& launcher, const Arguments& arguments);

}  // namespace vmafd::psnr_hvs
