// The options that a metric takes from a clip's tags and rate, where a request leaves them unset.
#pragma once

#include <vector>

#include "engine/scores/request.h"

namespace vmafd {

// Whether the metric turns samples into the light of a display, and so understands HDR.
bool ModelsADisplay(const FeatureRequest& feature);

// `frame_rate` is 0 if it is unknown. The transfer only chooses a display, and the primaries
// nothing, as in ColorVideoVDP's own program. A matrix that the metric lacks is left out.
std::vector<Setting> SettingsFromTags(const FeatureRequest& feature, const Colour& colour,
                                      double frame_rate);

}  // namespace vmafd
