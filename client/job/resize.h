// The engine's scaler on the host, for an input whose pictures do not all have one format.
#pragma once

#include <cstdint>
#include <vector>

#include "base/format.h"

namespace vmafd {

// Gives the bits that the engine would, by docs/conversion.md. Both formats are planar. Unlike the
// engine, it can lower the depth, and give grey a neutral chroma.
std::vector<uint8_t> Resized(const std::vector<uint8_t>& frame, const Format& from,
                             const Format& to, Scaler scaler);

}  // namespace vmafd
