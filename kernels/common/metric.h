// What a metric gives the engine. docs/development.md shows how to add one.
#pragma once

#include <cstdint>
#include <cstring>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "base/aggregates.h"
#include "base/format.h"
#include "base/status.h"
#include "kernels/common/batch.h"
#include "kernels/common/launcher.h"
#include "kernels/common/options.h"

namespace vmafd {

// One value that a metric gives for each frame.
struct Output {
  // The name in logs, before the options' suffix.
  std::string name;
  // The name in model files, where it is another.
  std::string model_name;
  // When libvmaf first writes it, which is the order of the logs.
  enum Arrival : uint8_t { kFirstFrame, kSecondFrame, kEnd } arrival = kFirstFrame;
  bool takes_suffix = true;
};

// A figure for a whole clip, from one term a frame. Without a peak, it is the sum of the terms.
struct ClipTotal {
  std::string name;
  double peak = 0;
  int64_t samples_per_frame = 0;
  AggregateRule rule = AggregateRule::kSum;

  // A PSNR covers the frames that subsampling skips, too.
  bool is_psnr() const { return peak != 0 && rule != AggregateRule::kJod; }
};

// A picture of where a metric finds its error, with a float for each pixel.
struct MapShape {
  std::string name;
  Size size;
  // The greatest value that there can be, or 0 if that is not stated.
  double ceiling = 0;
};

// The option of each metric that has a map. A plan without it does no work for one.
inline constexpr OptionSpec kMapOption = {"map", nullptr, OptionSpec::kBool};

// A metric with one set of options.
struct Instance {
  Options options;
  // For each of the metric's outputs, whether anyone reads it. The others may hold anything.
  std::vector<bool> wanted;
};

// What a stage asks of the engine.
struct Needs {
  Planes reference_planes = Planes::kLuma;
  Planes distorted_planes = Planes::kLuma;
  // How many earlier frames the kernels read. Any number will do: each costs the session one more
  // frame of device memory.
  int history = 0;
  // Whether a frame that is not reported may be left out, although later ones read its pictures.
  bool history_needs_no_sums = false;
  // Frame i is scored from the sums of frames i - sums_before to max(i + sums_after, warm_up).
  int sums_before = 0;
  int sums_after = 0;
  int warm_up = 0;

  Extent sums;
  Extent cells;
  Extent scratch;
  // Read-only tables, uploaded once a session.
  std::vector<uint8_t> constants;
  std::vector<ClipTotal> aggregates;
  // What the kernels leave for these lies among the sums.
  std::vector<MapShape> maps;
  // For the client, at the start of the session.
  std::vector<std::string> warnings;

  // Appends a table to the constants, and returns its offset.
  template <typename T>
  size_t AddConstants(std::span<const T> table) {
    const size_t offset = Aligned(constants.size());
    constants.resize(offset + table.size_bytes());
    std::memcpy(constants.data() + offset, table.data(), table.size_bytes());
    return offset;
  }
};

// The sums of one rendition's frames around the one being scored, in host memory.
class SumsWindow {
 public:
  virtual ~SumsWindow() = default;

  // The frame being scored. The first of the stream is 0.
  virtual int64_t frame() const = 0;
  // The frames known so far. It is below what Needs asks for only if the stream ends there.
  virtual int64_t frame_count() const = 0;

  template <typename T>
  const T* reference(int64_t frame) const {
    return reinterpret_cast<const T*>(Bytes(frame, /*pair=*/false));
  }
  template <typename T>
  const T* pair(int64_t frame) const {
    return reinterpret_cast<const T*>(Bytes(frame, /*pair=*/true));
  }

 private:
  virtual const uint8_t* Bytes(int64_t frame, bool pair) const = 0;
};

// Kernels that run on each batch. Immutable once planned, and it owns no resource.
class Stage {
 public:
  virtual ~Stage() = default;

  const Needs& needs() const { return needs_; }
  virtual void Enqueue(Launcher& launcher) const = 0;

 protected:
  Needs needs_;
};

// A metric fixed for one format and all its instances.
class MetricPlan : public Stage {
 public:
  // Offers a plan of another metric for the same pictures, while both are being planned. Returns
  // true if this one's kernels will from now on also leave the sums that the other reads, at the
  // same places. The other's kernels then never run.
  virtual bool TakeOver(const MetricPlan& /*other*/) { return false; }
  // Turns sums into the outputs of one instance, for every back end.
  virtual void Score(int instance, const SumsWindow& sums, std::span<double> outputs) const = 0;
  // The frame's term of one of needs().aggregates, whose rule says which of the two it has.
  virtual int64_t Term(int /*aggregate*/, const SumsWindow& /*sums*/) const { return 0; }
  virtual double MeanTerm(int /*aggregate*/, const SumsWindow& /*sums*/) const { return 0; }
  // Fills one of needs().maps, row by row. The pixels start at 0.
  virtual void Draw(int /*map*/, const SumsWindow& /*sums*/, std::span<float> /*pixels*/) const {}
};

// What a metric is planned for.
struct Target {
  // Of the reference and every rendition. It is planar, and has the reference's colour and rate.
  Format format;
  // The most that a batch will hold.
  int renditions;
  // It may change the memory that a plan needs, never its scores.
  bool on_gpu;
  // For a metric that reads it: what the renditions were before their conversion, with their own
  // colour and rate.
  Format encoded;
  // For a metric that reads it: ModelStore::SensitivityTable().
  std::span<const double> sensitivities;
};

// A metric, which libvmaf calls a feature extractor.
struct Metric {
  const char* name;
  std::span<const OptionSpec> options;
  std::span<const char* const> kernels;
  // The least width and height.
  int min_side;
  // The outputs under these options, in the order of the logs.
  std::vector<Output> (*outputs)(const Options& options, const Format& format);
  // Fails if the options contradict each other or the format.
  absl::StatusOr<std::unique_ptr<MetricPlan>> (*plan)(const Target& target,
                                                      std::span<const Instance> instances);
  // Whether the plan reads Target::encoded. If so, renditions that arrive with another size, depth
  // or colour get a plan each.
  bool reads_encoded_format = false;
  bool reads_sensitivities = false;
};

// A Metric::plan for a class that is made from the target, and is then given each instance.
template <typename Plan>
absl::StatusOr<std::unique_ptr<MetricPlan>> PlanEach(const Target& target,
                                                     std::span<const Instance> instances) {
  auto plan = std::make_unique<Plan>(target);
  for (const Instance& instance : instances) VMAFD_RETURN_IF_ERROR(plan->Add(instance));
  return plan;
}

struct Ratio {
  double num = 0;
  double den = 0;

  void operator+=(const Ratio& other) {
    num += other.num;
    den += other.den;
  }
};

// Appends the debug outputs of a ratio: itself, its two terms, and those of each scale.
inline void AppendRatioOutputs(const std::string& name, int scales, std::vector<Output>& outputs) {
  outputs.insert(outputs.end(), {{name}, {name + "_num"}, {name + "_den"}});
  for (int scale = 0; scale < scales; ++scale) {
    outputs.push_back({name + "_num_scale" + std::to_string(scale)});
    outputs.push_back({name + "_den_scale" + std::to_string(scale)});
  }
}

// Gives those outputs their values.
inline void WriteRatioOutputs(Ratio total, std::span<const Ratio> scales,
                              std::span<double> outputs) {
  auto output = outputs.begin();
  for (const double value : {total.den == 0 ? 1 : total.num / total.den, total.num, total.den})
    *output++ = value;
  for (const Ratio& scale : scales) {
    *output++ = scale.num;
    *output++ = scale.den;
  }
}

// Returns the place of `value` in `values`, appending it if it is new. Instances whose kernels
// would do equal work share a pass this way.
template <typename T>
int Intern(std::vector<T>& values, const T& value) {
  for (size_t i = 0; i < values.size(); ++i) {
    if (values[i] == value) return static_cast<int>(i);
  }
  values.push_back(value);
  return static_cast<int>(values.size()) - 1;
}

}  // namespace vmafd
