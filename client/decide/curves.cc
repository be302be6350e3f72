#include "client/decide/curves.h"

#include <algorithm>
#include <map>
#include <set>
#include <utility>

#include "absl/strings/str_join.h"
#include "base/status.h"
#include "engine/scores/columns.h"

namespace vmafd {
namespace {

using Places = std::vector<size_t>;

// Keeps the order in which names first come.
class NameList {
 public:
  void Add(const std::string& name) {
    if (known_.insert(name).second) names_.push_back(name);
  }
  const std::vector<std::string>& names() const { return names_; }

 private:
  std::set<std::string> known_;
  std::vector<std::string> names_;
};

class Comparison {
 public:
  explicit Comparison(std::span<const Row> rows) : rows_(rows) {
    for (size_t i = 0; i < rows.size(); ++i) {
      const Labels& labels = rows[i].labels;
      titles_.Add(labels.title);
      if (!labels.series.empty()) series_.Add(labels.series);
      Places& places = groups_[{labels.title, labels.series}];
      if (places.empty()) first_of_groups_.push_back(i);
      places.push_back(i);
    }
  }

  std::vector<BdResult> BdRates() const {
    std::vector<BdResult> results;
    const std::vector<std::string> metrics = MetricsOf(rows_);
    for (size_t i = 1; i < series_.names().size(); ++i) {
      for (const std::string& metric : metrics) {
        const BdResult blank = {series_.names()[i], series_.names()[0], metric};
        const size_t first = results.size();
        for (const std::string& title : titles_.names()) results.push_back(OfTitle(blank, title));
        if (titles_.names().size() > 1)
          results.push_back(MeanOf(blank, std::span(results).subspan(first)));
      }
    }
    return results;
  }

  std::vector<Ladder> Ladders(const std::string& metric) const {
    std::vector<Ladder> ladders;
    for (const size_t first : first_of_groups_) {
      const Labels& labels = rows_[first].labels;
      Ladder ladder = {labels.title, labels.series, metric};
      const std::vector<RatePoint> points =
          PointsOf(groups_.at({labels.title, labels.series}), metric);
      if (points.empty()) continue;
      AddHull(points, ladder);
      for (const RatePoint& point : points) {
        if (rows_[point.label].reaches_target &&
            (!ladder.cheapest || point.bitrate < rows_[*ladder.cheapest].kilobits_per_second))
          ladder.cheapest = point.label;
      }
      ladders.push_back(std::move(ladder));
    }
    return ladders;
  }

 private:
  // Why a row is no point of a curve, or null.
  static const char* Lack(const Row& row, const std::string& metric) {
    if (row.state != Row::State::kComplete) return "is not scored whole";
    if (!(row.kilobits_per_second > 0)) return "has no known bitrate; give --bitrate after it";
    return std::isfinite(row.ValueOf(metric)) ? nullptr : "has no finite score";
  }

  std::vector<RatePoint> PointsOf(const Places& places, const std::string& metric) const {
    std::vector<RatePoint> points;
    for (const size_t i : places) {
      if (Lack(rows_[i], metric) == nullptr)
        points.push_back(
            {rows_[i].kilobits_per_second, Merit(metric, rows_[i].ValueOf(metric)), i});
    }
    return points;
  }

  std::map<std::string, std::vector<RatePoint>> BySize(const std::vector<RatePoint>& points) const {
    std::map<std::string, std::vector<RatePoint>> sizes;
    for (const RatePoint& point : points) sizes[rows_[point.label].size].push_back(point);
    return sizes;
  }

  absl::StatusOr<RateCurve> CurveOf(const std::string& title, const std::string& series,
                                    const std::string& metric) const {
    const auto group = groups_.find({title, series});
    if (group == groups_.end()) return RateCurve{series};
    for (const size_t i : group->second) {
      if (const char* lack = Lack(rows_[i], metric)) return Invalid(rows_[i].distorted, " ", lack);
    }
    const std::vector<RatePoint> points = PointsOf(group->second, metric);
    const size_t sizes = BySize(points).size();
    const bool has_a_choice_of_sizes = sizes > 1 && points.size() >= 2 * sizes;
    return has_a_choice_of_sizes ? RateCurve{"the hull of " + series, ConvexHull(points)}
                                 : RateCurve{series, points};
  }

  BdResult OfTitle(BdResult result, const std::string& title) const {
    result.title = title;
    const absl::StatusOr<RateCurve> anchor = CurveOf(title, result.anchor, result.metric);
    const absl::StatusOr<RateCurve> other = CurveOf(title, result.series, result.metric);
    absl::Status status = anchor.status();
    status.Update(other.status());
    if (status.ok()) {
      const absl::StatusOr<double> percent = BdRate(*anchor, *other);
      const absl::StatusOr<double> quality = BdQuality(*anchor, *other);
      result.percent = percent.value_or(NAN);
      result.quality = Merit(result.metric, 1) * quality.value_or(NAN);
      status = percent.ok() ? quality.status() : percent.status();
    }
    result.remark = status.message();
    return result;
  }

  // Each mean is over the titles that have that figure.
  static BdResult MeanOf(BdResult mean, std::span<const BdResult> titles) {
    std::vector<std::string> remarks;
    for (const auto& [name, figure] :
         {std::pair{"BD-rate", &BdResult::percent}, {"BD-quality", &BdResult::quality}}) {
      std::vector<double> known;
      for (const BdResult& title : titles) {
        if (!std::isnan(title.*figure)) known.push_back(title.*figure);
      }
      mean.*figure = StatisticNamed(ComputeStatistics(known, {}), "mean");
      if (known.size() < titles.size())
        remarks.push_back(
            absl::StrCat(name, " of ", known.size(), " of ", titles.size(), " titles"));
    }
    mean.remark = absl::StrJoin(remarks, "; ");
    return mean;
  }

  void AddHull(const std::vector<RatePoint>& points, Ladder& ladder) const {
    std::vector<RateCurve> sizes;
    for (auto& [size, own] : BySize(points)) sizes.push_back({size, std::move(own)});
    ladder.has_several_sizes = sizes.size() > 1;
    ladder.switches = Takeovers(std::move(sizes));
    for (const RatePoint& point : ConvexHull(points)) ladder.hull.push_back(point.label);
  }

  const std::span<const Row> rows_;
  NameList titles_;
  NameList series_;
  // By title and series.
  std::map<std::pair<std::string, std::string>, Places> groups_;
  Places first_of_groups_;
};

}  // namespace

std::vector<std::string> MetricsOf(std::span<const Row> rows) {
  NameList metrics;
  for (const Row& row : rows) {
    for (const auto& [name, statistics] : row.metrics) metrics.Add(name);
  }
  for (const Row& row : rows) {
    for (const auto& [name, value] : row.aggregates) metrics.Add(name);
  }
  return metrics.names();
}

Curves CompareCurves(std::span<const Row> rows, const Demands& demands) {
  const std::vector<std::string> metrics = MetricsOf(rows);
  if (metrics.empty()) return {};
  const bool follows_target =
      demands.target && std::ranges::count(metrics, demands.target->name) > 0;
  const Comparison comparison(rows);
  return {comparison.BdRates(),
          comparison.Ladders(follows_target ? demands.target->name : metrics[0])};
}

}  // namespace vmafd
