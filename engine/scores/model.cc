// Prediction. Every sum runs in the file's order, as libvmaf's does.

#include "engine/scores/model.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace vmafd {
namespace {

double Apply(const ScoreTransform& transform, double x) {
  const auto& [p0, p1, p2] = transform.coefficients;
  double u = p0 || p1 || p2 ? 0 : x;
  if (p0) u += *p0;
  if (p1) u += *p1 * x;
  if (p2) u += *p2 * x * x;
  if (!transform.knots.empty()) {
    size_t segment = 0;
    while (segment + 2 < transform.knots.size() && transform.knots[segment + 1][0] <= u) ++segment;
    const auto [x0, y0] = transform.knots[segment];
    const auto [x1, y1] = transform.knots[segment + 1];
    const double slope = (y1 - y0) / (x1 - x0);
    u = y0 == y1 ? y0 : slope * u + (y0 - x0 * slope);
  }
  if (transform.at_most_input) u = std::min(u, x);
  if (transform.at_least_input) u = std::max(u, x);
  return u;
}

}  // namespace

double Model::Raw(std::span<const double> features) const {
  const size_t count = inputs.size();
  std::array<double, kMaxModelInputs> z;
  for (size_t i = 0; i < count; ++i) {
    z[i] = slopes.empty() ? features[i] : slopes[i + 1] * features[i] + intercepts[i + 1];
  }
  if (correction) {
    const auto [weight, chroma, detail] = *correction;
    const auto feature = [&](size_t i) {
      return slopes.empty() ? z[i] : (z[i] - intercepts[i + 1]) / slopes[i + 1];
    };
    if (feature(chroma) == 0) {
      const double estimate = -weight * feature(detail) + weight;
      z[chroma] =
          slopes.empty() ? estimate : slopes[chroma + 1] * estimate + intercepts[chroma + 1];
    }
  }
  double sum = 0;
  for (size_t j = 0; j < coefficients.size(); ++j) {
    double distance = 0;
    for (size_t i = 0; i < count; ++i) {
      const double difference = z[i] - support_vectors[j * count + i];
      distance += difference * difference;
    }
    sum += coefficients[j] * std::exp(-gamma * distance);
  }
  sum -= rho;
  return slopes.empty() ? sum : (sum - intercepts[0]) / slopes[0];
}

double Model::Finish(double raw, PredictionFlags flags) const {
  double score = raw;
  if (transform && (transform->enabled || flags.enable_transform)) score = Apply(*transform, raw);
  if (clip && !flags.disable_clip) score = std::clamp(score, (*clip)[0], (*clip)[1]);
  return score;
}

std::array<double, 4> Model::Confidence(std::span<double> raw, PredictionFlags flags) const {
  const auto finish = [&](double x) { return bootstrap[0].Finish(x, flags); };
  const auto count = static_cast<double>(raw.size());
  const double mean = std::accumulate(raw.begin(), raw.end(), 0.0) / count;
  // NaN has no place in an order.
  if (std::isnan(mean)) return {mean, mean, mean, mean};
  double squares = 0;
  for (const double score : raw) squares += (score - mean) * (score - mean);
  std::ranges::sort(raw);
  const auto percentile = [&](double percent) {
    const double place = percent * (count - 1) / 100;
    const auto below = static_cast<size_t>(place);
    return place == below ? raw[below]
                          : raw[below] * (below + 1 - place) + raw[below + 1] * (place - below);
  };
  const double slope = (finish(mean + 0.01) - finish(mean - 0.01)) / 0.02;
  return {finish(mean), std::sqrt(squares / count) * slope, finish(percentile(2.5)),
          finish(percentile(97.5))};
}

}  // namespace vmafd
