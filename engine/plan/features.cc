#include "engine/plan/features.h"

#include <algorithm>
#include <map>
#include <set>

#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "base/status.h"
#include "base/text.h"
#include "engine/scores/tag_settings.h"

namespace vmafd {
namespace {

constexpr size_t kLongestModelName = 256;

absl::Status Apply(std::span<const Setting> settings, const Metric& metric, Options& options) {
  for (const auto& [name, value] : settings) {
    VMAFD_RETURN_IF_ERROR(Within(metric.name, options.Set(name, value)));
  }
  return absl::OkStatus();
}

// The place among `outputs` of the one that model files call `name`, or their count.
size_t FindOutput(const std::vector<Output>& outputs, std::string_view name) {
  return std::ranges::find_if(
             outputs,
             [&](const Output& output) {
               return (output.model_name.empty() ? output.name : output.model_name) == name;
             }) -
         outputs.begin();
}

// A model's overrides are applied for each input of each of its members, so they are first cut down
// to the last valid value of each option.
class Overrides {
 public:
  explicit Overrides(std::span<const FeatureRequest> given) : given_(given) {}

  absl::Status ApplyTo(const Metric& metric, Options& options) {
    const auto [known, is_new] = settings_.try_emplace(&metric);
    std::vector<Setting>& settings = known->second;
    for (size_t i = 0; is_new && i < given_.size(); ++i) {
      if (given_[i].name != metric.name) continue;
      VMAFD_RETURN_IF_ERROR(Apply(given_[i].options, metric, options));
      for (const Setting& setting : given_[i].options) {
        std::erase_if(settings, [&](const Setting& old) { return old.name == setting.name; });
        settings.push_back(setting);
      }
    }
    return Apply(settings, metric, options);
  }

 private:
  const std::span<const FeatureRequest> given_;
  std::map<const Metric*, std::vector<Setting>> settings_;
};

class Resolver {
 public:
  Resolver(const Request& request, const Format& format, MetricList metrics)
      : request_(request), format_(format), metrics_(metrics) {}

  absl::Status AddModel(const ModelRequest& request, const Model& model) {
    FeatureSet::Prediction prediction{&model, {request.disable_clip, request.enable_transform}};
    Overrides overrides(request.overrides);
    for (size_t member = 0; member <= model.bootstrap.size(); ++member) {
      const auto& inputs = member == 0 ? model.inputs : model.bootstrap[member - 1].inputs;
      std::vector<int>& places = prediction.inputs.emplace_back();
      if (member > 0 && inputs == model.inputs) places = prediction.inputs[0];
      while (places.size() < inputs.size()) {
        VMAFD_ASSIGN_OR_RETURN(places.emplace_back(),
                               AddInput(request, overrides, inputs[places.size()]));
      }
    }
    if (!request_.no_prediction) set_.predictions.push_back(std::move(prediction));
    return absl::OkStatus();
  }

  absl::Status AddFeature(const FeatureRequest& feature) {
    const auto found = std::ranges::find_if(
        metrics_, [&](const Metric* known) { return feature.name == known->name; });
    if (found == metrics_.end()) {
      return Invalid("unknown feature ", Quoted(feature.name), "; the features are: ",
                     absl::StrJoin(metrics_, ", ", [](std::string* out, const Metric* known) {
                       out->append(known->name);
                     }));
    }
    const Metric* metric = *found;
    Options options(metric->options);
    const auto [frames, seconds] = format_.frame_rate;
    VMAFD_RETURN_IF_ERROR(
        Apply(SettingsFromTags(feature, format_.colour, seconds > 0 ? 1.0 * frames / seconds : 0),
              *metric, options));
    VMAFD_RETURN_IF_ERROR(Apply(feature.options, *metric, options));
    VMAFD_ASSIGN_OR_RETURN(Entry* const entry, Intern(*metric, options, /*for_model=*/false));
    entry->logged = true;
    return absl::OkStatus();
  }

  absl::StatusOr<FeatureSet> Finish() && {
    for (const Output::Arrival arrival :
         {Output::kFirstFrame, Output::kSecondFrame, Output::kEnd}) {
      for (const Entry& entry : entries_) {
        for (size_t i = 0; entry.logged && i < entry.outputs.size(); ++i) {
          const Output& output = entry.outputs[i];
          if (output.arrival != arrival) continue;
          const std::string suffix = output.takes_suffix ? entry.instance.options.Suffix() : "";
          if (!AddColumn(output.name + suffix, entry.first_value + i).ok()) {
            return Invalid("two sets of options of ", entry.metric->name, " both log ",
                           Quoted(output.name + suffix));
          }
        }
      }
    }
    for (size_t i = 0; i < set_.predictions.size(); ++i) {
      const std::string& name = request_.models[i].name;
      if (name.empty() || name.size() > kLongestModelName) {
        return Invalid("a model's name must have 1 to ", kLongestModelName, " bytes");
      }
      set_.predictions[i].value = set_.value_count++;
      VMAFD_RETURN_IF_ERROR(AddColumn(name, set_.predictions[i].value));
    }
    for (size_t i = 0; i < set_.predictions.size(); ++i) {
      VMAFD_RETURN_IF_ERROR(AddBootstrapColumns(request_.models[i].name, set_.predictions[i]));
    }
    for (Entry& entry : entries_) {
      if (entry.logged) entry.instance.wanted.assign(entry.outputs.size(), true);
      auto use = std::ranges::find(set_.uses, entry.metric, &FeatureSet::Use::metric);
      if (use == set_.uses.end()) use = set_.uses.insert(use, {entry.metric});
      use->instances.push_back(std::move(entry.instance));
      use->first_values.push_back(entry.first_value);
    }
    return std::move(set_);
  }

 private:
  struct Entry {
    const Metric* metric;
    Instance instance;
    std::vector<Output> outputs;
    int first_value;
    bool for_model;
    bool logged = false;
  };

  // Returns the input's place among the values.
  absl::StatusOr<int> AddInput(const ModelRequest& request, Overrides& overrides,
                               const FeatureRequest& input) {
    for (const Metric* metric : metrics_) {
      Options options(metric->options);
      Options verbose = options;
      if (verbose.Has("debug")) VMAFD_RETURN_IF_ERROR(verbose.Set("debug", "true"));
      const std::vector<Output> all = metric->outputs(verbose, format_);
      if (FindOutput(all, input.name) == all.size()) continue;

      for (const Setting& setting : input.options) {
        if (options.Has(setting.name)) {
          VMAFD_RETURN_IF_ERROR(Apply({&setting, 1}, *metric, options));
        } else {
          Warn(absl::StrCat("model ", Quoted(request.name), " sets the unknown option ",
                            Quoted(setting.name), " of ", metric->name, ", which is ignored"));
        }
      }
      VMAFD_RETURN_IF_ERROR(overrides.ApplyTo(*metric, options));
      VMAFD_ASSIGN_OR_RETURN(Entry* const entry, Intern(*metric, options, /*for_model=*/true));
      const size_t output = FindOutput(entry->outputs, input.name);
      if (output == entry->outputs.size()) {
        return Invalid(metric->name, " gives ", Quoted(input.name), " only with debug=true");
      }
      entry->instance.wanted[output] = true;
      entry->logged = !request_.model_scores_only;
      return entry->first_value + static_cast<int>(output);
    }
    return Invalid("feature_names: no metric gives ", Quoted(input.name));
  }

  // Instances with the same names are one, and as in libvmaf the first decides its other options.
  absl::StatusOr<Entry*> Intern(const Metric& metric, const Options& options, bool for_model) {
    const std::string suffix = options.Suffix();
    for (Entry& entry : entries_) {
      if (entry.metric != &metric || entry.instance.options.Suffix() != suffix) continue;
      if (entry.instance.options == options) return &entry;
      if (entry.for_model == for_model) {
        return Invalid(metric.name,
                       " is asked for twice with different options that log under the same names");
      }
      Warn(absl::StrCat("a model already runs ", metric.name,
                        " under the same names, so the feature's other options are ignored"));
      return &entry;
    }
    if (entries_.size() == kMaxInstances) {
      return Invalid("a session takes at most ", entries_.size(), " sets of metric options");
    }
    std::vector<Output> outputs = metric.outputs(options, format_);
    const int count = static_cast<int>(outputs.size());
    entries_.push_back({&metric,
                        {options, std::vector<bool>(count)},
                        std::move(outputs),
                        set_.value_count,
                        for_model});
    set_.value_count += count;
    return &entries_.back();
  }

  absl::Status AddColumn(const std::string& name, int value) {
    if (!column_names_.insert(name).second) {
      return Invalid("two scores are named ", Quoted(name), "; give each model a name of its own");
    }
    set_.columns.push_back(name);
    set_.column_values.push_back(value);
    return absl::OkStatus();
  }

  absl::Status AddBootstrapColumns(const std::string& name, FeatureSet::Prediction& prediction) {
    prediction.first_bootstrap_value = set_.value_count;
    const size_t members = prediction.model->bootstrap.size();
    for (size_t i = 0; members > 0 && i < members + kConfidenceSuffixes.size(); ++i) {
      const std::string suffix =
          i < members ? absl::StrFormat("_%04d", i + 1) : kConfidenceSuffixes[i - members];
      VMAFD_RETURN_IF_ERROR(AddColumn(name + suffix, set_.value_count++));
    }
    return absl::OkStatus();
  }

  void Warn(const std::string& warning) {
    constexpr size_t kMostWarnings = 32;
    if (set_.warnings.size() < kMostWarnings) vmafd::Intern(set_.warnings, warning);
  }

  const Request& request_;
  const Format format_;
  const MetricList metrics_;
  std::vector<Entry> entries_;
  std::set<std::string> column_names_;
  FeatureSet set_;
};

}  // namespace

absl::StatusOr<FeatureSet> ResolveFeatures(const Request& request, std::span<const Model> models,
                                           const Format& format, MetricList metrics) {
  Resolver resolver(request, format, metrics);
  for (size_t i = 0; i < models.size(); ++i) {
    const ModelRequest& model = request.models[i];
    VMAFD_RETURN_IF_ERROR(
        Within("model " + Quoted(model.name), resolver.AddModel(model, models[i])));
  }
  for (const FeatureRequest& feature : request.features) {
    VMAFD_RETURN_IF_ERROR(resolver.AddFeature(feature));
  }
  return std::move(resolver).Finish();
}

}  // namespace vmafd
