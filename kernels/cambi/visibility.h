// Which steps between ten-bit levels a viewer sees, and CAMBI's other tables.
#pragma once

#include <cstdint>
#include <vector>

namespace vmafd::cambi {

// A display's curve. Limited range is assumed.
enum class Curve : uint8_t { kBt1886, kPq };

// The highest level at which a step changes the luminance by more than `threshold` of it.
int HighestVisibleLevel(Curve curve, int step, double threshold);

// The least level with that luminance, in cd/m^2, or 0 if black has it.
int LeastBrightLevel(Curve curve, double luminance);

int StepWeight(int step);

// libvmaf's 1 / i for every count that a window can hold, and 0 for 0.
const std::vector<float>& Reciprocals();

// Which of `from` samples each of `to` outputs picks.
std::vector<int32_t> PickedSamples(int from, int to);

}  // namespace vmafd::cambi
