#include "client/decide/gate.h"

#include <algorithm>
#include <cstddef>
#include <optional>
#include <utility>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "base/status.h"
#include "base/text.h"
#include "client/decide/statistics.h"
#include "engine/scores/columns.h"

namespace vmafd {
namespace {

using Measure = Requirement::Measure;

// Logs have six decimals unless --precision asks for more, so a smaller drop is none.
constexpr double kRoundingOfLogs = 1e-6;
constexpr char kNoBaseline[] = "but there is no baseline with that score";

// Of the frames that have scores, by their places.
struct Stretch {
  size_t begin = 0;
  size_t end = 0;
  double mean = NAN;
};

// The mean of a sliding window, in which a value may be infinite.
class WindowMean {
 public:
  // `count` is 1 for a value that enters, and -1 for one that leaves.
  void Add(double value, int count) {
    size_ += count;
    if (std::isfinite(value)) sum_ += static_cast<long double>(count) * value;
    if (!(value < INFINITY)) above_all_ += count;
    if (!(value > -INFINITY)) below_all_ += count;
  }

  double mean() const {
    if (above_all_ > 0) return below_all_ > 0 ? NAN : INFINITY;
    return below_all_ > 0 ? -INFINITY : static_cast<double>(sum_ / size_);
  }

 private:
  long double sum_ = 0;
  int size_ = 0;
  // An undefined value counts as both.
  int above_all_ = 0;
  int below_all_ = 0;
};

// The stretch of that length with the lowest mean, or with `sign` -1 the highest. A shorter clip is
// one stretch, and one of 0 seconds is a frame.
Stretch WorstStretch(std::span<const double> values, std::span<const double> times, double seconds,
                     double sign) {
  // Containers round times, so a frame that lies half a step from the end is beyond it.
  const double step =
      times.size() > 1 ? (times.back() - times[0]) / static_cast<double>(times.size() - 1) : 0;
  Stretch worst;
  WindowMean window;
  for (size_t begin = 0, end = 0; end < values.size(); window.Add(values[begin++], -1)) {
    while (end < values.size() && (end == begin || times[end] - times[begin] < seconds - step / 2))
      window.Add(values[end++], 1);
    if (begin == 0 || !(sign * window.mean() >= sign * worst.mean))
      worst = {begin, end, window.mean()};
    if (std::isnan(worst.mean)) break;
  }
  return worst;
}

class Judgement {
 public:
  Judgement(const Requirement& requirement, const RenditionResult& result)
      : requirement_(requirement), result_(result) {}

  Verdict OfAggregate(double value, const Baseline& baseline) const {
    if (requirement_.is_of_drop && !baseline.aggregates.contains(requirement_.name))
      return Missed(kNoBaseline);
    if (requirement_.is_of_drop) value = Drop(baseline.aggregates.at(requirement_.name), value);
    return Found(value, "over " + Place({0, result_.frames.size()}));
  }

  Verdict OfColumn(size_t column, const Baseline& baseline) const {
    std::vector<double> values(result_.frames.size());
    for (size_t i = 0; i < values.size(); ++i) values[i] = result_.frames[i].values[column];
    if (const auto undefined =
            std::ranges::find_if(values, [](double value) { return std::isnan(value); });
        undefined != values.end()) {
      const auto place = static_cast<size_t>(undefined - values.begin());
      return Missed("but the score is undefined at " + Place({place, place + 1}));
    }
    if (requirement_.measure == Measure::kWorstWindow && std::isnan(result_.times[0]))
      return Missed("but the reference has no frame rate; give --fps RATE after it");
    if (!requirement_.is_of_drop) {
      const double sign = requirement_.is_lower_limit ? 1 : -1;
      return Found(Measured(values, sign), Where(values, sign));
    }
    if (!baseline.columns.contains(requirement_.name)) return Missed(kNoBaseline);
    const std::vector<double>& earlier = baseline.columns.at(requirement_.name);
    if (earlier.size() != values.size())
      return Missed(absl::StrCat("but the baseline has ", earlier.size(), " frames, and this run ",
                                 values.size()));
    const double sign = Merit(requirement_.name, 1);
    const double drop = Drop(Measured(earlier, sign), Measured(values, sign));
    for (size_t i = 0; i < values.size(); ++i) values[i] = Drop(earlier[i], values[i]);
    return Found(drop, Where(values, -1));
  }

  Verdict Missed(const std::string& why) const {
    return {requirement_.text, false, NAN, absl::StrCat("needs ", requirement_.text, ", ", why)};
  }

 private:
  // `sign` is 1 if low values are the bad ones, and else -1.
  double Measured(const std::vector<double>& values, double sign) const {
    if (requirement_.measure == Measure::kWorstWindow)
      return WorstStretch(values, result_.times, requirement_.parameter, sign).mean;
    const Statistics all = ComputeStatistics(values, {&requirement_.parameter, 1});
    if (requirement_.measure == Measure::kPercentile) return all.back().second;
    return StatisticNamed(all, requirement_.measure == Measure::kMean ? "mean" : "harmonic_mean");
  }

  double Drop(double earlier, double now) const {
    const double drop = Merit(requirement_.name, 1) * (earlier - now);
    return earlier == now || std::abs(drop) < kRoundingOfLogs ? 0 : drop;
  }

  std::string Where(const std::vector<double>& values, double sign) const {
    const bool is_window = requirement_.measure == Measure::kWorstWindow;
    const bool is_extreme = requirement_.measure == Measure::kPercentile &&
                            (requirement_.parameter == 0 || requirement_.parameter == 100);
    if (is_extreme && !requirement_.is_of_drop)
      return "at " +
             Place(WorstStretch(values, result_.times, 0, requirement_.parameter == 0 ? 1 : -1));
    const Stretch worst =
        WorstStretch(values, result_.times, is_window ? requirement_.parameter : 1, sign);
    return (is_window && !requirement_.is_of_drop ? "in " : "and it is worst in ") + Place(worst);
  }

  // "frames 12-36 (0:00:00.480 to 0:00:01.440)".
  std::string Place(const Stretch& stretch) const {
    const size_t last = stretch.end - 1;
    const bool is_one = stretch.begin == last;
    std::string text =
        absl::StrCat(is_one ? "frame " : "frames ", result_.frames[stretch.begin].frame,
                     is_one ? "" : absl::StrCat("-", result_.frames[last].frame));
    if (std::isnan(result_.times[last])) return text;
    return absl::StrCat(text, " (", FormatTime(result_.times[stretch.begin]),
                        is_one ? "" : " to " + FormatTime(result_.times[last]), ")");
  }

  Verdict Found(double value, const std::string& where) const {
    // Six decimals must not make a miss look like the limit.
    const bool is_close =
        value != requirement_.limit && std::abs(value - requirement_.limit) < 1e-6;
    return {requirement_.text, requirement_.IsMetBy(value), value,
            absl::StrFormat("needs %s, found %.*f, %s", requirement_.text, is_close ? 15 : 6, value,
                            where)};
  }

  const Requirement& requirement_;
  const RenditionResult& result_;
};

std::optional<size_t> PlaceOf(const Requirement& requirement, const RenditionTerms& terms) {
  const bool is_aggregate = requirement.measure == Measure::kAggregate;
  const size_t place =
      is_aggregate ? std::ranges::find(terms.aggregates, requirement.name, &Aggregate::name) -
                         terms.aggregates.begin()
                   : std::ranges::find(terms.columns, requirement.name) - terms.columns.begin();
  return place < (is_aggregate ? terms.aggregates.size() : terms.columns.size())
             ? std::optional(place)
             : std::nullopt;
}

}  // namespace

absl::Status CheckNames(std::span<const Requirement> requirements, const RenditionTerms& terms) {
  for (const Requirement& requirement : requirements) {
    if (PlaceOf(requirement, terms)) continue;
    std::vector<std::string> aggregates(terms.aggregates.size());
    std::ranges::transform(terms.aggregates, aggregates.begin(), &Aggregate::name);
    return Invalid(
        Quoted(requirement.text),
        " names no score of this job. These take .mean, .harmonic_mean, "
        ".min, .max, .median, .pN or .worst_Ns: ",
        absl::StrJoin(terms.columns, ", "),
        aggregates.empty() ? "" : ". These stand alone: ", absl::StrJoin(aggregates, ", "));
  }
  return absl::OkStatus();
}

Verdict Judge(const Requirement& requirement, const RenditionTerms& terms,
              const RenditionResult& result, const Baseline& baseline) {
  const Judgement judgement(requirement, result);
  if (!result.complete || result.frames.empty())
    return judgement.Missed(
        absl::StrCat("but the run is incomplete, with ", result.frames.size(), " frames"));
  const std::optional<size_t> place = PlaceOf(requirement, terms);
  if (!place) return judgement.Missed("but this encode has no such score");
  return requirement.measure == Measure::kAggregate
             ? judgement.OfAggregate(result.summary.aggregates[*place], baseline)
             : judgement.OfColumn(*place, baseline);
}

absl::Status Strictness::Add(std::string_view codes) {
  is_on_ = true;
  names_all_ |= codes.empty();
  for (std::string_view code : absl::StrSplit(codes, ',', absl::SkipWhitespace())) {
    code = absl::StripAsciiWhitespace(code);
    const bool passes = absl::ConsumePrefix(&code, "-");
    if (std::ranges::count(warning::kAll, code) == 0)
      return Invalid("no warning has the code ", Quoted(code),
                     "; there are: ", absl::StrJoin(warning::kAll, ", "));
    (passes ? passing_ : failing_).emplace(code);
  }
  return absl::OkStatus();
}

bool Strictness::FailsOn(std::string_view code) const {
  return is_on_ && !passing_.contains(code) &&
         (names_all_ || failing_.empty() || failing_.contains(code));
}

}  // namespace vmafd
