#include "engine/fingerprint.h"

#include <bit>
#include <cmath>
#include <cstdint>

#include "absl/strings/str_format.h"

namespace vmafd {
namespace {

// Raised whenever a release corrects a score.
constexpr int kArithmeticRevision = 1;

class Digest {
 public:
  void Add(double value) {
    state_ = std::rotl((state_ ^ std::bit_cast<uint64_t>(value)) * 1099511628211u, 29);
  }
  void Add(const Setting& setting) { Add(setting.name, setting.value); }
  void Add(const FeatureRequest& input) { Add(input.name, input.options); }
  void Add(const ChromaCorrection& given) { Add(given.weight, given.chroma, given.detail); }
  void Add(const ScoreTransform& given) {
    Add(given.enabled, given.coefficients, given.knots, given.at_most_input, given.at_least_input);
  }
  void Add(const Model& model) {
    Add(model.inputs, model.slopes, model.intercepts, model.gamma, model.rho, model.coefficients,
        model.support_vectors, model.clip, model.transform, model.correction, model.bootstrap);
  }
  void Add(const std::ranges::sized_range auto& items) {
    Add(items.size());
    for (const auto& item : items) Add(item);
  }
  template <typename T>
  void Add(const std::optional<T>& item) {
    Add(item.has_value());
    if (item) Add(*item);
  }
  void Add(const auto& first, const auto& second, const auto&... rest) {
    Add(first);
    Add(second, rest...);
  }

  std::string Text() const { return absl::StrFormat("%016x", state_); }

 private:
  uint64_t state_ = 14695981039346656037u + kArithmeticRevision;
};

std::string Compute() {
  Digest digest;
  // Volatile, so that the library answers and not the compiler.
  volatile double step = 0.0123456789;
  for (int i = 1; i <= 4096; ++i) {
    const double x = i * step;
    for (const double answer : {std::exp(-x), std::log2(32768 + 600 * x), std::log10(x * x * x),
                                std::pow(x, 3.0), std::pow(10.0, x / 20),
                                double{std::pow(static_cast<float>(x * x * x * x), 1.0f / 3.0f)}}) {
      digest.Add(answer);
    }
  }
  return digest.Text();
}

}  // namespace

const std::string& ArithmeticFingerprint() {
  static const std::string fingerprint = Compute();
  return fingerprint;
}

std::string SessionFingerprint(std::span<const Model> models,
                               std::span<const double> sensitivities) {
  Digest digest;
  digest.Add(models);
  if (!sensitivities.empty()) digest.Add(sensitivities);
  return ArithmeticFingerprint() +
         (models.empty() && sensitivities.empty() ? "" : "-" + digest.Text());
}

}  // namespace vmafd
