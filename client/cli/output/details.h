#pragma once

#include "client/cli/output/result.h"
#include "nlohmann/json_fwd.hpp"

namespace vmafd {

// How one rendition's scores came about, and what libvmaf's logs lack. docs/vmafc.md lists the
// keys.
nlohmann::ordered_json Details(const Result& result, int rendition);

}  // namespace vmafd
