#pragma once

#include "kernels/common/metric.h"

namespace vmafd::test::echo {

// A made-up metric with as long a history as its option `history` says, for 8-bit luma. Its output
// `echo` is the sum, modulo 2^32, of (back + 1) * (reference + 3 * distorted) over the pixels of
// the frame and of each frame `back` places earlier. Its outputs `transfer` and `rate` repeat the
// rendition's transfer and the reference's frames a second, as its plan has them.
extern const Metric kMetric;

}  // namespace vmafd::test::echo
