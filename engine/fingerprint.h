#pragma once

#include <string>

namespace vmafd {

// A digest of the maths library's answers to fixed questions. Tables, finalisers and models call
// that library, so two hosts with different fingerprints may differ in a score's last bits.
const std::string& ArithmeticFingerprint();

}  // namespace vmafd
