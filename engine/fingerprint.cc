#include "engine/fingerprint.h"

#include <bit>
#include <cmath>
#include <cstdint>

#include "absl/strings/str_format.h"

namespace vmafd {
namespace {

// Raised whenever a release corrects a score.
constexpr int kArithmeticRevision = 1;

std::string Compute() {
  uint64_t digest = 14695981039346656037u + kArithmeticRevision;
  // Volatile, so that the library answers and not the compiler.
  volatile double step = 0.0123456789;
  for (int i = 1; i <= 4096; ++i) {
    const double x = i * step;
    for (const double answer : {std::exp(-x), std::log2(32768 + 600 * x), std::log10(x * x * x),
                                std::pow(x, 3.0), std::pow(10.0, x / 20),
                                double{std::pow(static_cast<float>(x * x * x * x), 1.0f / 3.0f)}}) {
      digest = std::rotl((digest ^ std::bit_cast<uint64_t>(answer)) * 1099511628211u, 29);
    }
  }
  return absl::StrFormat("%016x", digest);
}

}  // namespace

const std::string& ArithmeticFingerprint() {
  static const std::string fingerprint = Compute();
  return fingerprint;
}

}  // namespace vmafd
