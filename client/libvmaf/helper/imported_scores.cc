#include "client/libvmaf/helper/imported_scores.h"

#include <cmath>
#include <utility>
#include <vector>

#include "base/status.h"
#include "base/text.h"
#include "client/in_process/catalogue.h"
#include "engine/scores/pooling.h"

namespace vmafd::libvmaf {

absl::Status ImportedScores::Add(const std::string& name, int64_t index, double value) {
  if (name.empty()) return Invalid("the score has no name");
  if (!scores_[LoggedName(name)].emplace(index, value).second)
    return Invalid("index ", index, " has a score ", Quoted(name), " already");
  return absl::OkStatus();
}

bool ImportedScores::Has(const std::string& name) const {
  return scores_.contains(LoggedName(name));
}

absl::StatusOr<Pooled> ImportedScores::Pool(const std::string& name, int64_t first, int64_t last,
                                            int subsample) const {
  const std::map<int64_t, double>& scores = scores_.at(LoggedName(name));
  // A single score may be asked for at any index.
  const int step = first == last ? 1 : subsample;
  const int64_t lowest = (first + step - 1) / step * step;
  if (lowest > last) return Invalid("no index from ", first, " to ", last, " is scored");
  Pooler pooler(RenditionTerms{.columns = {name}});
  for (int64_t index = lowest; index <= last; index += step) {
    const auto score = scores.find(index);
    if (score == scores.end()) return Invalid("index ", index, " has no score ", Quoted(name));
    pooler.Add({.values = {score->second}});
  }
  return pooler.Summarise().pooled.at(0);
}

void ImportedScores::AddTo(LogParts& log, int subsample) const {
  if (empty()) return;
  std::map<int64_t, std::vector<double>> rows;
  for (FrameScores& frame : log.frames) rows[frame.frame] = std::move(frame.values);
  for (const auto& [name, scores] : scores_) {
    Pooler pooler(RenditionTerms{.columns = {name}});
    bool is_logged = false;
    for (const auto& [index, value] : scores) {
      if (index % subsample != 0) continue;
      rows[index].resize(log.terms.columns.size(), NAN);
      rows[index].push_back(value);
      pooler.Add({.values = {value}});
      is_logged = true;
    }
    if (!is_logged) continue;
    log.summary.pooled.resize(log.terms.columns.size(), {NAN, NAN, NAN, NAN});
    log.summary.pooled.push_back(pooler.Summarise().pooled.at(0));
    log.terms.columns.push_back(name);
  }
  log.frames.clear();
  for (auto& [index, values] : rows) {
    values.resize(log.terms.columns.size(), NAN);
    log.frames.push_back({.frame = index, .values = std::move(values)});
  }
}

}  // namespace vmafd::libvmaf
