#pragma once

#include <span>
#include <string>

#include "engine/scores/model.h"

namespace vmafd {

// A digest of the maths library's answers to fixed questions. Tables, finalisers and models call
// that library, so two hosts with different fingerprints may differ in a score's last bits.
const std::string& ArithmeticFingerprint();

// That, followed by a digest of the models and of cvvdp's table, if there are any: two hosts may
// have different files under one name.
std::string SessionFingerprint(std::span<const Model> models,
                               std::span<const double> sensitivities);

}  // namespace vmafd
