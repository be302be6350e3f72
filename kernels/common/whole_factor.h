// Multiplies by a whole number in 32 bits, where a product beyond 2^31 need not be exact.
#pragma once

#include <cstdint>

#include "kernels/common/arithmetic.h"

namespace vmafd {

struct WholeFactor {
  // Both are 0 if there is no such factor.
  uint32_t value = 0;
  // The least number whose product reaches 2^31.
  uint32_t cap = 0;

  static WholeFactor Of(uint32_t value) { return {value, ((1u << 31) + value - 1) / value}; }

  bool operator==(const WholeFactor&) const = default;

  VMAFD_HOST_DEVICE bool exists() const { return value != 0; }
  // The product if that is below 2^31, and else a number that is not.
  VMAFD_HOST_DEVICE uint32_t Times(uint32_t x) const { return Min(x, cap) * value; }
};

}  // namespace vmafd
