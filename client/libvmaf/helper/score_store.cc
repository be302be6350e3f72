#include "client/libvmaf/helper/score_store.h"

#include <algorithm>
#include <utility>

#include "absl/strings/str_join.h"
#include "base/status.h"
#include "base/text.h"
#include "client/in_process/catalogue.h"
#include "nlohmann/json.hpp"

namespace vmafd::libvmaf {

ScoreStore::ScoreStore(Acceptance acceptance, int64_t first_index, int subsample)
    : acceptance_(std::move(acceptance)),
      first_index_(first_index),
      subsample_(subsample),
      pooler_(acceptance_.renditions[0]) {}

void ScoreStore::Add(FrameScores scores) {
  const MutexLock lock(mutex_);
  scores.frame += first_index_;
  if (scores.frame % subsample_ != 0) scores.values.clear();
  scores.maps.clear();
  pooler_.Add(scores);
  if (!scores.values.empty()) frames_.push_back(std::move(scores));
  changed_.NotifyAll();
}

void ScoreStore::Close(const absl::Status& outcome) {
  const MutexLock lock(mutex_);
  outcome_ = outcome;
  changed_.NotifyAll();
}

int64_t ScoreStore::ScorableEnd(int64_t frames_read) const {
  return first_index_ + frames_read - (outcome_ ? 0 : acceptance_.lag);
}

absl::Status ScoreStore::Await(int64_t end) {
  const int64_t last = (end - 1) / subsample_ * subsample_;
  if (end >= 1 && last >= first_index_) {
    while (!outcome_ && (frames_.empty() || frames_.back().frame < last)) changed_.Wait(mutex_);
  }
  return outcome_.value_or(absl::OkStatus());
}

absl::StatusOr<Pooled> ScoreStore::Pool(const std::string& name, int64_t first, int64_t last,
                                        int64_t frames_read) {
  const std::vector<std::string>& columns = acceptance_.renditions[0].columns;
  auto column = std::ranges::find(columns, name);
  if (column == columns.end()) column = std::ranges::find(columns, LoggedName(name));
  if (column == columns.end())
    return Invalid("there is no score ", Quoted(name),
                   "; there are: ", absl::StrJoin(columns, ", "));
  const MutexLock lock(mutex_);
  const int64_t lowest = (first + subsample_ - 1) / subsample_ * subsample_;
  const int64_t highest = last / subsample_ * subsample_;
  if (lowest > highest) return Invalid("no index from ", first, " to ", last, " is scored");
  if (lowest < first_index_ || highest >= first_index_ + frames_read)
    return Invalid("no picture had the index ", lowest < first_index_ ? lowest : highest);
  if (highest >= ScorableEnd(frames_read))
    return Invalid("the scores of index ", highest, " wait for later pictures, or for the flush");
  VMAFD_RETURN_IF_ERROR(Await(highest + 1));
  Pooler pooler(RenditionTerms{.columns = {name}});
  for (auto frame = std::ranges::lower_bound(frames_, lowest, {}, &FrameScores::frame);
       frame != frames_.end() && frame->frame <= highest; ++frame) {
    pooler.Add({.values = {frame->values[column - columns.begin()]}});
  }
  return pooler.Summarise().pooled.at(0);
}

absl::StatusOr<LogParts> ScoreStore::CopyLog(int64_t frames_read, bool after_failure) {
  const MutexLock lock(mutex_);
  const absl::Status outcome = Await(ScorableEnd(frames_read));
  if (!after_failure) VMAFD_RETURN_IF_ERROR(outcome);
  if (after_failure && (outcome.ok() || frames_.empty())) return Invalid("there is no partial log");
  return LogParts{acceptance_.renditions[0],
                  frames_,
                  pooler_.Summarise(),
                  {{"complete", outcome_.has_value() && outcome.ok()},
                   {"backend", BackendName(acceptance_.backend)},
                   {"device", acceptance_.device},
                   {"fingerprint", acceptance_.fingerprint}}};
}

}  // namespace vmafd::libvmaf
