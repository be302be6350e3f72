// Compares a table's rows as curves: one series with another, and one size with another.
#pragma once

#include <cmath>
#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "client/decide/bd_rate.h"
#include "client/decide/row.h"

namespace vmafd {

// One series against the anchor, by one metric.
struct BdResult {
  std::string series;
  std::string anchor;
  std::string metric;
  // Nothing for the mean over the titles.
  std::optional<std::string> title;
  // See bd_rate.h. The quality is in the metric's own units and sign. Either may be NaN.
  double percent = NAN;
  double quality = NAN;
  // Why one of them is, or which titles a mean leaves out. Else empty.
  std::string remark;
};

// The encodes of one title and series. Rows are given by their places.
struct Ladder {
  std::string title;
  std::string series;
  std::string metric;
  std::vector<size_t> hull;
  // Between the curves of the sizes.
  std::vector<Takeover> switches;
  bool has_several_sizes = false;
  // That reaches the target.
  std::optional<size_t> cheapest;
};

struct Curves {
  // For each series but the first, which is the anchor, and each metric: every title, and their
  // mean if there are several. A series whose sizes have several encodes each stands as its hull.
  std::vector<BdResult> bd_rates;
  // They have only the complete rows whose bitrate is known.
  std::vector<Ladder> ladders;
};

// The names of the rows' metrics, and then of their aggregates, in the order of their first use.
std::vector<std::string> MetricsOf(std::span<const Row> rows);

Curves CompareCurves(std::span<const Row> rows, const Demands& demands);

}  // namespace vmafd
