#include "engine/schedule/scorer.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>

#include "base/frame_ledger.h"
#include "base/status.h"
#include "kernels/ingest/ingest.h"

namespace vmafd {
namespace {

void Predict(const FeatureSet::Prediction& prediction, std::span<double> values) {
  const auto raw = [&](const Model& model, const std::vector<int>& inputs) {
    std::array<double, kMaxModelInputs> gathered;
    for (size_t i = 0; i < inputs.size(); ++i) gathered[i] = values[inputs[i]];
    return model.Raw(gathered);
  };
  const Model& model = *prediction.model;
  values[prediction.value] = model.Finish(raw(model, prediction.inputs[0]), prediction.flags);
  if (model.bootstrap.empty()) return;
  std::array<double, kMaxBootstrapModels> scores;
  auto out = values.begin() + prediction.first_bootstrap_value;
  for (size_t i = 0; i < model.bootstrap.size(); ++i) {
    scores[i] = raw(model.bootstrap[i], prediction.inputs[i + 1]);
    *out++ = model.bootstrap[i].Finish(scores[i], prediction.flags);
  }
  std::ranges::copy(
      model.Confidence(std::span(scores).first(model.bootstrap.size()), prediction.flags), out);
}

void AddTerms(const MetricPlan& metric, const SumsWindow& sums, bool reported,
              FrameScores& scores) {
  for (int i = 0; i < std::ssize(metric.needs().aggregates); ++i) {
    const ClipTotal& total = metric.needs().aggregates[i];
    const bool counts = reported || total.is_psnr();
    if (total.rule == AggregateRule::kSum) {
      scores.terms.push_back(counts ? metric.Term(i, sums) : 0);
    } else {
      scores.mean_terms.push_back(counts ? metric.MeanTerm(i, sums) : 0);
    }
  }
}

void AddMaps(const MetricPlan& metric, const SumsWindow& sums, FrameScores& scores) {
  for (int i = 0; i < std::ssize(metric.needs().maps); ++i) {
    auto pixels = std::make_shared<std::vector<float>>(metric.needs().maps[i].size.area());
    metric.Draw(i, sums, *pixels);
    scores.maps.push_back(std::move(pixels));
  }
}

}  // namespace

class Scorer::Window final : public SumsWindow {
 public:
  Window(const Scorer& scorer, const Step& step, int rendition)
      : scorer_(scorer), step_(step), rendition_(rendition) {}

  int64_t frame() const override { return scorer_.renditions_[rendition_].scored; }
  int64_t frame_count() const override { return scorer_.renditions_[rendition_].added; }

 private:
  const uint8_t* Bytes(int64_t frame, bool pair) const override {
    const Frame& kept = scorer_.frames_[frame % scorer_.frames_.size()];
    const uint8_t* reference = kept.sums.data() + step_.sums_offset;
    if (!pair) return reference;
    // A batch holds only the renditions that have not ended.
    const int place = std::popcount(kept.renditions & step_.renditions & ((1u << rendition_) - 1));
    return reference + step_.sums.reference + place * step_.sums.pair;
  }

  const Scorer& scorer_;
  const Step& step_;
  int rendition_;
};

Scorer::Scorer(const Plan& plan)
    : plan_(plan), frames_(plan.sums_before + plan.acceptance.lag + 1) {
  for (size_t r = 0; r < plan.acceptance.renditions.size(); ++r) {
    const auto group =
        std::ranges::find_if(plan.groups, [r](const Group& g) { return g.renditions >> r & 1; });
    renditions_.push_back({&*group, Pooler(plan.acceptance.renditions[r])});
  }
}

absl::Status Scorer::Add(const uint8_t* sums, uint32_t renditions, std::vector<FrameScores>& out) {
  for (size_t i = 0; i < plan_.checks.size(); ++i) {
    const Step& step = plan_.checks[i];
    const absl::Status verdict =
        static_cast<const ingest::RangeCheck&>(*step.stage).Verdict(sums + step.sums_offset);
    if (verdict.ok()) continue;
    return Within(absl::StrCat("frame ", plan_.request.first_frame + added_, " of ",
                               InputName(plan_.checked_inputs[i])),
                  verdict);
  }
  for (int r = 0; r < std::ssize(renditions_); ++r) {
    if ((renditions >> r & 1) == 0) End(r, out);
  }
  Frame& frame = frames_[added_++ % frames_.size()];
  frame.sums.assign(sums, sums + plan_.sums_bytes);
  frame.renditions = renditions;
  for (int r = 0; r < std::ssize(renditions_); ++r) {
    if ((renditions >> r & 1) == 0) continue;
    Rendition& state = renditions_[r];
    state.added = added_;
    while (added_ > std::max<int64_t>(state.scored + plan_.sums_after, plan_.warm_up))
      ScoreNext(r, out);
  }
  return absl::OkStatus();
}

void Scorer::End(int rendition, std::vector<FrameScores>& out) {
  while (renditions_[rendition].scored < renditions_[rendition].added) ScoreNext(rendition, out);
}

void Scorer::ScoreNext(int rendition, std::vector<FrameScores>& out) {
  Rendition& state = renditions_[rendition];
  const FeatureSet& features = state.group->features;
  const bool reported = plan_.Reports(state.scored);
  FrameScores scores{rendition, plan_.request.first_frame + state.scored};
  values_.resize(features.value_count);
  for (size_t i = 0; i < features.uses.size() && plan_.InRange(state.scored); ++i) {
    const Step& step = plan_.metrics[plan_.steps_of_rendition[rendition][i]];
    const auto& metric = static_cast<const MetricPlan&>(*step.stage);
    const FeatureSet::Use& use = features.uses[i];
    const Window window(*this, step, rendition);
    for (int instance = 0; reported && instance < std::ssize(use.instances); ++instance) {
      metric.Score(instance, window,
                   std::span(values_).subspan(use.first_values[instance],
                                              use.instances[instance].wanted.size()));
    }
    AddTerms(metric, window, reported, scores);
    if (reported) AddMaps(metric, window, scores);
  }
  ++state.scored;
  if (reported) {
    for (const FeatureSet::Prediction& prediction : features.predictions)
      Predict(prediction, values_);
    scores.values.reserve(features.column_values.size());
    for (const int place : features.column_values) {
      // The sign and payload of a NaN depend on the processor that made it.
      scores.values.push_back(std::isnan(values_[place]) ? std::numeric_limits<double>::quiet_NaN()
                                                         : values_[place]);
    }
  } else if (scores.terms.empty() && scores.mean_terms.empty()) {
    return;
  }
  state.pooler.Add(scores);
  out.push_back(std::move(scores));
}

Summary Scorer::Summarise() const {
  Summary summary;
  for (const Rendition& rendition : renditions_)
    summary.renditions.push_back(rendition.pooler.Summarise());
  return summary;
}

}  // namespace vmafd
