#include "client/decide/bd_rate.h"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <iterator>
#include <utility>

#include "base/status.h"
#include "client/decide/pchip.h"

namespace vmafd {
namespace {

constexpr size_t kFewestPoints = 4;

enum class Abscissa : uint8_t { kQuality, kLogBitrate };

double LogBitrate(const RatePoint& point) { return std::log10(point.bitrate); }

// Of two points with one bitrate, the better comes first.
void SortByBitrate(std::vector<RatePoint>& points) {
  std::ranges::sort(
      points, {}, [](const RatePoint& point) { return std::pair{point.bitrate, -point.quality}; });
}

// The points are sorted, and their abscissa rises strictly.
Pchip Interpolate(const std::vector<RatePoint>& points, Abscissa abscissa) {
  std::vector<double> log_bitrates;
  std::vector<double> qualities;
  for (const RatePoint& point : points) {
    log_bitrates.push_back(LogBitrate(point));
    qualities.push_back(point.quality);
  }
  return abscissa == Abscissa::kQuality ? Pchip(qualities, log_bitrates)
                                        : Pchip(log_bitrates, qualities);
}

absl::StatusOr<Pchip> InterpolateChecked(RateCurve curve, Abscissa abscissa) {
  std::vector<RatePoint>& points = curve.points;
  if (points.size() < kFewestPoints)
    return Invalid(curve.name, " has fewer than four points: ", points.size());
  SortByBitrate(points);
  const auto fall =
      std::ranges::adjacent_find(points, [](const RatePoint& one, const RatePoint& next) {
        return next.quality <= one.quality || LogBitrate(next) <= LogBitrate(one);
      });
  if (fall == points.end()) return Interpolate(points, abscissa);
  return Invalid(curve.name, " is not monotonic: it is no better at ", fall[1].bitrate,
                 " kb/s than at ", fall->bitrate);
}

absl::StatusOr<double> MeanDistance(const RateCurve& anchor, const RateCurve& other,
                                    Abscissa abscissa) {
  VMAFD_ASSIGN_OR_RETURN(const Pchip first, InterpolateChecked(anchor, abscissa));
  VMAFD_ASSIGN_OR_RETURN(const Pchip second, InterpolateChecked(other, abscissa));
  const double from = std::max(first.first_x(), second.first_x());
  const double to = std::min(first.last_x(), second.last_x());
  if (from >= to)
    return Invalid("the curves do not overlap in ",
                   abscissa == Abscissa::kQuality ? "quality" : "bitrate");
  return (second.Integral(from, to) - first.Integral(from, to)) / (to - from);
}

struct NamedPchip {
  std::string name;
  Pchip curve;
};

// Of the curves that reach from `from` to `to`. Null if none does.
const NamedPchip* BestAt(const std::vector<NamedPchip>& curves, double x, double from, double to) {
  const NamedPchip* best = nullptr;
  for (const NamedPchip& one : curves) {
    if (one.curve.first_x() <= from && one.curve.last_x() >= to &&
        (best == nullptr || one.curve.At(x) > best->curve.At(x)))
      best = &one;
  }
  return best;
}

// The second curve is behind at `low`, and ahead at `high`.
double Crossing(const Pchip& first, const Pchip& second, double low, double high) {
  for (int halving = 0; halving < 48; ++halving) {
    const double middle = (low + high) / 2;
    (second.At(middle) >= first.At(middle) ? high : low) = middle;
  }
  return high;
}

}  // namespace

absl::StatusOr<double> BdRate(const RateCurve& anchor, const RateCurve& other) {
  VMAFD_ASSIGN_OR_RETURN(const double log_ratio, MeanDistance(anchor, other, Abscissa::kQuality));
  return 100 * (std::pow(10, log_ratio) - 1);
}

absl::StatusOr<double> BdQuality(const RateCurve& anchor, const RateCurve& other) {
  return MeanDistance(anchor, other, Abscissa::kLogBitrate);
}

std::vector<RatePoint> ConvexHull(std::vector<RatePoint> points) {
  SortByBitrate(points);
  const auto slope = [](const RatePoint& from, const RatePoint& to) {
    return (to.quality - from.quality) / (to.bitrate - from.bitrate);
  };
  std::vector<RatePoint> hull;
  for (const RatePoint& point : points) {
    if (!hull.empty() && point.quality <= hull.back().quality) continue;
    while (hull.size() > 1 && slope(hull.end()[-2], hull.back()) < slope(hull.back(), point))
      hull.pop_back();
    hull.push_back(point);
  }
  return hull;
}

std::vector<Takeover> Takeovers(std::vector<RateCurve> curves) {
  std::vector<NamedPchip> interpolated;
  std::vector<double> knots;
  for (auto& [name, points] : curves) {
    SortByBitrate(points);
    points.erase(std::ranges::unique(points, {}, LogBitrate).begin(), points.end());
    if (points.size() < 2) continue;
    interpolated.push_back({name, Interpolate(points, Abscissa::kLogBitrate)});
    std::ranges::transform(points, std::back_inserter(knots), LogBitrate);
  }
  std::ranges::sort(knots);
  knots.erase(std::ranges::unique(knots).begin(), knots.end());
  std::vector<Takeover> takeovers;
  const NamedPchip* leader = nullptr;
  // Between two knots, every curve is one cubic or absent.
  for (size_t i = 0; i + 1 < knots.size(); ++i) {
    constexpr int kSteps = 32;
    const auto place = [&](int step) {
      return std::lerp(knots[i], knots[i + 1], static_cast<double>(step) / kSteps);
    };
    for (int step = 0; step <= kSteps; ++step) {
      const NamedPchip* best = BestAt(interpolated, place(step), knots[i], knots[i + 1]);
      if (best == nullptr) break;
      if (leader != nullptr && best != leader) {
        const double x = step > 0
                             ? Crossing(leader->curve, best->curve, place(step - 1), place(step))
                             : knots[i];
        takeovers.push_back({leader->name, best->name, std::pow(10, x), step > 0});
      }
      leader = best;
    }
  }
  return takeovers;
}

}  // namespace vmafd
