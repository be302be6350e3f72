#include "engine/plan/plan.h"

#include <algorithm>
#include <bit>
#include <optional>
#include <span>
#include <utility>

#include "base/frame_ledger.h"
#include "base/status.h"
#include "base/text.h"
#include "kernels/ingest/ingest.h"

namespace vmafd {
namespace {

// A window of frames takes this much where the bounds on its slots allow. Four slots keep a frame
// with each of the client, the link, the kernels and the models.
constexpr size_t kRingBytes = size_t{60} << 20;
// A ladder's frames are larger, and it needs as many. So it gets this much for its inputs, and this
// much with its converted pictures, which lie on the device alone.
constexpr size_t kLadderInputBytes = size_t{72} << 20;
constexpr size_t kLadderRingBytes = size_t{180} << 20;
constexpr size_t kFewestSlots = 4;
// A metric with a long history is so slow that four frames end on their streams together, and leave
// the device waiting for the link. Beside that history, two more slots cost little.
constexpr size_t kFewestSlotsWithLongHistory = 6;
constexpr size_t kMostSlots = 64;
// Every stream has the scratch of a whole batch, so a metric that needs much gets smaller ones.
constexpr size_t kBatchScratchBytes = size_t{448} << 20;
// About this many pixels in a batch fill the GPU. A larger batch only delays other sessions.
constexpr int64_t kGpuBatchPixels = 21'000'000;
// On the CPU, a batch's pictures should stay in the cache from one kernel to the next.
constexpr int64_t kCpuBatchPixels = 4'000'000;

// The rendition takes the reference's size and chroma, and the shallower takes the other's depth.
Format ScoredFormat(const Request& request, const Format& rendition) {
  return {.size = request.scale_to.value_or(request.reference.size),
          .depth = std::max(request.reference.depth, rendition.depth),
          .chroma = rendition.chroma == Chroma::kMono ? Chroma::kMono : request.reference.chroma,
          .colour = request.reference.colour,
          .frame_rate = request.reference.frame_rate};
}

std::string DescribeConversion(int input, const Format& from, const Format& to, Planes planes,
                               Scaler scaler) {
  const int last = to.plane_count(planes) - 1;
  const bool scaled = from.size != to.size || from.plane_size(last) != to.plane_size(last);
  const char* method = scaler == Scaler::kBicubic ? ", bicubic" : ", Lanczos";
  return absl::StrCat(input == 0 ? "reference: " : "distorted: ", ToString(from), " to ",
                      ToString(to), IsScaledTo(to.depth, from) ? ", as full range" : "",
                      scaled ? method : "");
}

// What the metrics take an input to have been before its conversion. One whose depth is scaled
// counts as that deep, as it would had the client scaled it.
Format EncodedFormat(const Format& input, int depth) {
  return IsScaledTo(depth, input) ? ingest::DepthScaling::FormatAfter(input, depth) : input;
}

Extent Rounded(Extent extent, size_t alignment) {
  return {Aligned(extent.reference, alignment), Aligned(extent.pair, alignment)};
}

class Planner {
 public:
  Planner(Plan& plan, const ModelStore& store, bool on_gpu, MetricList metrics)
      : plan_(plan), request_(plan.request), store_(store), on_gpu_(on_gpu), metrics_(metrics) {}

  absl::Status Run(const std::stop_token& abandoned) {
    plan_.acceptance.inputs.resize(1 + request_.renditions.size());
    plan_.acceptance.renditions.resize(request_.renditions.size());
    plan_.steps_of_rendition.resize(request_.renditions.size());
    for (size_t r = 0; r < request_.renditions.size(); ++r) {
      const Format format = ScoredFormat(request_, request_.renditions[r]);
      auto group = std::ranges::find(plan_.groups, format, &Group::format);
      if (group == plan_.groups.end()) group = plan_.groups.insert(group, {format});
      group->renditions |= 1u << r;
    }
    std::vector<GroupPlans> plans;
    for (Group& group : plan_.groups) {
      if (abandoned.stop_requested()) return Abandoned();
      VMAFD_ASSIGN_OR_RETURN(plans.emplace_back(), PlanMetrics(group));
    }
    AddInputs();
    for (size_t i = 0; i < plans.size(); ++i) AddSteps(plan_.groups[i], std::move(plans[i]));
    SizeWindowAndBatches();
    const int64_t context = request_.report_begin - request_.first_frame;
    if (request_.first_frame > 0 && context < plan_.acceptance.context_before) {
      return Invalid("frames from ", request_.first_frame,
                     " on are sent, so the first that can be reported is ",
                     request_.first_frame + plan_.acceptance.context_before, ", not ",
                     request_.report_begin);
    }
    return absl::OkStatus();
  }

 private:
  struct PlannedMetric {
    std::unique_ptr<MetricPlan> plan;
    // The renditions that it serves.
    uint32_t served;
    // The place in its group of the metric that has taken over its kernels.
    std::optional<size_t> taken_over_by;
  };

  struct GroupPlans {
    std::vector<PlannedMetric> metrics;
    Planes reference = Planes::kNone;
    Planes distorted = Planes::kNone;
  };

  absl::StatusOr<GroupPlans> PlanMetrics(Group& group) {
    VMAFD_ASSIGN_OR_RETURN(group.features,
                           ResolveFeatures(request_, plan_.models, group.format, metrics_));
    for (const std::string& warning : group.features.warnings)
      Intern(plan_.acceptance.warnings, warning);
    GroupPlans plans;
    for (const auto& [metric, instances, first_values] : group.features.uses) {
      const Size size = group.format.size;
      if (std::min(size.width, size.height) < metric->min_side) {
        return Invalid(metric->name, " needs frames of at least ",
                       ToString(Size{metric->min_side, metric->min_side}), ", not ", ToString(size),
                       "; scale the inputs up");
      }
      if (metric->reads_sensitivities && plan_.sensitivities.empty()) {
        VMAFD_ASSIGN_OR_RETURN(plan_.sensitivities, store_.SensitivityTable());
      }
      for (uint32_t left = group.renditions; left != 0;) {
        const Format encoded =
            EncodedFormat(request_.renditions[std::countr_zero(left)], group.format.depth);
        const uint32_t served = metric->reads_encoded_format ? left & EncodedLike(encoded) : left;
        left &= ~served;
        auto planned = metric->plan(
            {group.format, std::popcount(served), on_gpu_, encoded, plan_.sensitivities},
            instances);
        VMAFD_RETURN_IF_ERROR(Within(metric->name, planned.status()));
        AddMetric({*std::move(planned), served}, plans);
      }
    }
    for (int input = 0; input < plan_.input_count(); ++input) {
      if (input > 0 && (group.renditions >> (input - 1) & 1) == 0) continue;
      Planes& planes = plan_.acceptance.inputs[input].planes;
      planes = std::max(planes, input == 0 ? plans.reference : plans.distorted);
    }
    return plans;
  }

  uint32_t EncodedLike(const Format& format) const {
    uint32_t renditions = 0;
    for (size_t r = 0; r < request_.renditions.size(); ++r) {
      const Format other = EncodedFormat(request_.renditions[r], request_.reference.depth);
      if (other.size == format.size && other.depth == format.depth && other.colour == format.colour)
        renditions |= 1u << r;
    }
    return renditions;
  }

  // Metrics that sum the same pixels alike share one pass over them.
  void AddMetric(PlannedMetric metric, GroupPlans& plans) {
    for (size_t i = 0; i < plans.metrics.size() && !metric.taken_over_by; ++i) {
      PlannedMetric& earlier = plans.metrics[i];
      if (!earlier.taken_over_by && earlier.served == metric.served &&
          earlier.plan->TakeOver(*metric.plan))
        metric.taken_over_by = i;
    }
    AddNeeds(metric.plan->needs(), plans);
    plans.metrics.push_back(std::move(metric));
  }

  void AddNeeds(const Needs& needs, GroupPlans& plans) {
    plans.reference = std::max(plans.reference, needs.reference_planes);
    plans.distorted = std::max(plans.distorted, needs.distorted_planes);
    plan_.history = std::max(plan_.history, needs.history);
    plan_.sums_before = std::max(plan_.sums_before, needs.sums_before);
    plan_.sums_after = std::max(plan_.sums_after, needs.sums_after);
    plan_.warm_up = std::max(plan_.warm_up, needs.warm_up);
    for (const std::string& warning : needs.warnings) Intern(plan_.acceptance.warnings, warning);
  }

  void AddInputs() {
    for (int input = 0; input < plan_.input_count(); ++input) {
      const Format& format = plan_.input_format(input);
      InputTerms& terms = plan_.acceptance.inputs[input];
      terms.frame_bytes = format.frame_bytes(terms.planes);
      plan_.picture_bytes.push_back(terms.frame_bytes);
      if (terms.frame_bytes == 0 || !ingest::RangeCheck::AppliesTo(format)) continue;
      plan_.checks.push_back(MakeStep(std::make_unique<ingest::RangeCheck>(format, terms.planes),
                                      input == 0 ? ~0u : 1u << (input - 1), input, {}, true));
      plan_.checked_inputs.push_back(input);
    }
  }

  // Returns the picture that has the input in the group's format, adding a conversion if need be.
  int PictureInFormat(int input, Planes planes, const Group& group) {
    const Format& from = plan_.input_format(input);
    if (!ingest::Conversion::Needed(from, group.format, planes)) return input;
    const uint32_t served = input == 0 ? group.renditions : 1u << (input - 1);
    int picture = input;
    const auto convert = [&](std::unique_ptr<Stage> stage, const Format& to) {
      const int source = std::exchange(picture, static_cast<int>(plan_.picture_bytes.size()));
      plan_.picture_bytes.push_back(to.frame_bytes(planes));
      plan_.conversions.push_back(MakeStep(std::move(stage), served, source, {picture}, true));
    };
    const Format levelled = EncodedFormat(from, group.format.depth);
    if (levelled != from)
      convert(std::make_unique<ingest::DepthScaling>(from, levelled.depth, planes), levelled);
    if (ingest::Conversion::Needed(levelled, group.format, planes)) {
      convert(std::make_unique<ingest::Conversion>(levelled, group.format, planes, request_.scaler),
              group.format);
    }
    for (size_t r = 0; r < request_.renditions.size(); ++r) {
      if ((served >> r & 1) == 0) continue;
      plan_.acceptance.renditions[r].conversions.push_back(
          DescribeConversion(input, from, group.format, planes, request_.scaler));
    }
    return picture;
  }

  void AddSteps(const Group& group, GroupPlans plans) {
    const int reference = PictureInFormat(0, plans.reference, group);
    std::array<int, kMaxRenditions> pictures{};
    for (int r = 0; r < std::ssize(request_.renditions); ++r) {
      if ((group.renditions >> r & 1) == 0) continue;
      pictures[r] = PictureInFormat(r + 1, plans.distorted, group);
      RenditionTerms& terms = plan_.acceptance.renditions[r];
      terms.scored_format = group.format;
      terms.columns = group.features.columns;
    }
    const size_t first_step = plan_.metrics.size();
    for (auto& [metric, served, taken_over_by] : plans.metrics) {
      const Needs& needs = metric->needs();
      std::vector<int> own_pictures;
      for (int r = 0; r < std::ssize(request_.renditions); ++r) {
        if ((served >> r & 1) == 0) continue;
        own_pictures.push_back(pictures[r]);
        plan_.steps_of_rendition[r].push_back(plan_.metrics.size());
        AddAggregatesAndMaps(needs, plan_.acceptance.renditions[r]);
      }
      const bool every_frame = (needs.history > 0 && !needs.history_needs_no_sums) ||
                               std::ranges::any_of(needs.aggregates, &ClipTotal::is_psnr);
      plan_.metrics.push_back(taken_over_by
                                  ? StepServedBy(plan_.metrics[first_step + *taken_over_by],
                                                 std::move(metric), every_frame)
                                  : MakeStep(std::move(metric), served, reference,
                                             std::move(own_pictures), every_frame));
    }
  }

  static Step StepServedBy(Step& earlier, std::unique_ptr<Stage> stage, bool every_frame) {
    earlier.every_frame |= every_frame;
    return {.stage = std::move(stage),
            .renditions = earlier.renditions,
            .sums = earlier.sums,
            .sums_offset = earlier.sums_offset,
            .is_taken_over = true};
  }

  void AddAggregatesAndMaps(const Needs& needs, RenditionTerms& terms) {
    for (const auto& [name, peak, samples, rule] : needs.aggregates) {
      const size_t place =
          rule == AggregateRule::kSum ? terms.sum_count() : terms.aggregates.size();
      terms.aggregates.insert(terms.aggregates.begin() + place, {name, peak, samples, rule});
    }
    for (const auto& [name, size, ceiling] : needs.maps) {
      terms.maps.push_back({name, size, ceiling});
      plan_.map_bytes += sizeof(float) * size.area();
    }
  }

  Step MakeStep(std::unique_ptr<Stage> stage, uint32_t renditions, int reference_picture,
                std::vector<int> distorted_pictures, bool every_frame) {
    const Needs& needs = stage->needs();
    Step step{std::move(stage),
              renditions,
              reference_picture,
              std::move(distorted_pictures),
              every_frame,
              Rounded(needs.sums, 16),
              Rounded(needs.cells, 16),
              Rounded(needs.scratch, kAlignment),
              plan_.sums_bytes,
              plan_.cells_bytes,
              plan_.constants_bytes};
    const auto bytes = [&](Extent extent) {
      return extent.reference + step.distorted_pictures.size() * extent.pair;
    };
    plan_.sums_bytes += bytes(step.sums);
    plan_.cells_bytes += bytes(step.cells);
    // Steps run one after another, so they share the scratch.
    plan_.scratch_bytes = std::max(plan_.scratch_bytes, bytes(step.scratch));
    plan_.constants_bytes += Aligned(needs.constants.size());
    return step;
  }

  void SizeWindowAndBatches() {
    Acceptance& acceptance = plan_.acceptance;
    acceptance.lag = acceptance.context_after = std::max(plan_.sums_after, plan_.warm_up);
    acceptance.context_before = plan_.history + plan_.sums_before;
    const int renditions = plan_.input_count() - 1;
    const auto slot_bytes = [&](size_t pictures) {
      size_t sum = plan_.map_bytes;
      for (const size_t bytes : std::span(plan_.picture_bytes).first(pictures))
        sum += Aligned(bytes);
      return sum;
    };
    const size_t frame_bytes = slot_bytes(plan_.picture_bytes.size());
    const size_t slots_that_fit =
        renditions == 1 ? kRingBytes / frame_bytes
                        : std::min(kLadderInputBytes / slot_bytes(plan_.input_count()),
                                   kLadderRingBytes / frame_bytes);
    const bool long_history = std::cmp_greater(plan_.history, kFewestSlots);
    const size_t slots = std::clamp(
        slots_that_fit, long_history ? kFewestSlotsWithLongHistory : kFewestSlots, kMostSlots);
    // The wire promises a window that exceeds the lag.
    acceptance.window = std::max(static_cast<int>(slots), acceptance.lag + 1);
    const int64_t pixels = plan_.groups[0].format.size.area() * renditions;
    const auto frames_that_fit =
        static_cast<int64_t>(kBatchScratchBytes / std::max<size_t>(plan_.scratch_bytes, 1));
    const int64_t frames_wanted = (on_gpu_ ? kGpuBatchPixels : kCpuBatchPixels) / pixels;
    plan_.batch_frames =
        static_cast<int>(std::clamp<int64_t>(std::min(frames_wanted, frames_that_fit), 1,
                                             std::min(acceptance.window / 4, kMaxBatchFrames)));
  }

  Plan& plan_;
  const Request& request_;
  const ModelStore& store_;
  const bool on_gpu_;
  const MetricList metrics_;
};

}  // namespace

bool Plan::InRange(int64_t frame) const {
  const int64_t index = request.first_frame + frame;
  return index >= request.report_begin && index < request.report_end.value_or(index + 1);
}

bool Plan::Reports(int64_t frame) const {
  return InRange(frame) && (request.first_frame + frame) % request.subsample == 0;
}

absl::StatusOr<std::unique_ptr<const Plan>> MakePlan(const Request& request,
                                                     const ModelStore& models, bool on_gpu,
                                                     MetricList metrics,
                                                     const std::stop_token& abandoned) {
  VMAFD_RETURN_IF_ERROR(Validate(request));
  auto plan = std::make_unique<Plan>();
  plan->request = request;
  for (const ModelRequest& wanted : request.models) {
    if (abandoned.stop_requested()) return Abandoned();
    absl::StatusOr<Model> model = models.Load(wanted);
    if (absl::IsNotFound(model.status())) return model.status();
    VMAFD_RETURN_IF_ERROR(Within(
        "model " + Quoted(wanted.json.empty() ? wanted.version : wanted.name), model.status()));
    plan->models.push_back(*std::move(model));
  }
  VMAFD_RETURN_IF_ERROR(Planner(*plan, models, on_gpu, metrics).Run(abandoned));
  if (abandoned.stop_requested()) return Abandoned();
  return plan;
}

}  // namespace vmafd
