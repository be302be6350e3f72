// The part of comparison.h that brings the inputs to one meaning of their samples.
#pragma once

#include <span>
#include <string>

#include "absl/status/status.h"
#include "client/job/pairing.h"

namespace vmafd {

// RGB and grey take the other input's meaning, and two full ranges take one depth. YUV is converted
// only if the job asks for it. A ladder's reference is prepared for its first rendition.
absl::Status ChooseColours(const JobOptions& job, std::span<Input> inputs);

// Warns of what still differs between the first pictures.
void CompareColours(const Input& reference, const Input& distorted, Remarks& remarks);

}  // namespace vmafd
