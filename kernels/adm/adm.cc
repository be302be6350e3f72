// Integer ADM: how much of the reference's detail survives, and how much impairment is added.

#include <algorithm>
#include <cmath>

#include "base/status.h"
#include "kernels/adm/adm_kernels.h"
#include "kernels/adm/adm_outputs.h"
#include "kernels/adm/sensitivity.h"
#include "kernels/common/metric.h"

namespace vmafd::adm {
namespace {

constexpr OptionSpec kOptions[] = {
    {"adm_csf_diag_scale", "scfd", OptionSpec::kReal, 1, 0, 50},
    {"adm_csf_mode", "csf", OptionSpec::kInt, 0, 0, 3},
    {"adm_csf_scale", "scf", OptionSpec::kReal, 1, 0, 50},
    {"adm_dlm_weight", "dlmw", OptionSpec::kReal, 0.5, 0, 1},
    {"adm_enhn_gain_limit", "egl", OptionSpec::kReal, 100, 1, 100},
    {"adm_min_val", "min", OptionSpec::kReal, 0, 0, 1},
    {"adm_noise_weight", "nw", OptionSpec::kReal, 0.03125, 0, 1500},
    {"adm_norm_view_dist", "nvd", OptionSpec::kReal, 3, 0.75, 24},
    {"adm_ref_display_height", "rdh", OptionSpec::kInt, 1080, 1, 4320},
    {"adm_skip_aim", nullptr, OptionSpec::kBool},
    {"adm_skip_scale0", "ssz", OptionSpec::kBool},
    {"debug", nullptr, OptionSpec::kBool},
};

std::vector<Output> Outputs(const Options& options, const Format&) {
  return NameOutputs("integer_", options);
}

class Plan final : public MetricPlan {
 public:
  explicit Plan(const Target& target) : format_(target.format) {
    const std::array xs = MakeAxes(format_.size.width);
    const std::array ys = MakeAxes(format_.size.height);
    size_t scratch = 0;
    for (int scale = 0; scale < kScales; ++scale) {
      const Axis& x = xs[scale];
      const Axis& y = ys[scale];
      const int width_bits = CeilLog2(x.size);
      const int cube_shift = scale == 0 ? width_bits - 4 : width_bits;
      geometries_[scale] = {
          .x = x,
          .y = y,
          .input_offset = scale == 0 ? 0 : geometries_[scale - 1].output_offset,
          .output_offset = scratch,
          .first_cell = cell_rows_,
          .cube_shift = {cube_shift, cube_shift, cube_shift + (scale == 0)},
          .row_shift = CeilLog2(y.size),
          .reference_cube_shift = scale == 0 ? 0 : CeilLog2(x.scored.size()),
          .reference_row_shift = scale == 0
                                     ? std::max(0, CeilLog2(x.scored.size() * y.scored.size()) - 20)
                                     : CeilLog2(y.scored.size())};
      cell_rows_ += y.scored.size();
      const size_t bytes = scale == 0 ? sizeof(Approximation<0>) : sizeof(Approximation<1>);
      if (scale + 1 < kScales) scratch += Aligned(bytes * x.size * y.size);
    }
    needs_.scratch = {scratch, scratch};
  }

  absl::Status Add(const Instance& instance) {
    const Options& options = instance.options;
    const Viewing viewing = ViewingOf(options);
    VMAFD_ASSIGN_OR_RETURN(const Weights weights, SensitivityWeights(viewing));
    VMAFD_ASSIGN_OR_RETURN(const Variant variant,
                           MakeVariant(viewing, weights, options.Real("adm_enhn_gain_limit")));
    const Settings& settings = settings_.emplace_back(
        Intern(variants_, variant), weights,
        !options.Bool("adm_skip_aim") && (instance.wanted[kAim] || instance.wanted[kAdm3]),
        Pooling(options, format_.size));
    const size_t passes = variants_.size();
    with_added_.resize(passes);
    if (settings.with_added) with_added_[settings.pass] = true;
    needs_.sums = {sizeof(int64_t) * kScales * kBands,
                   sizeof(int64_t) * kScales * kPairSums * passes};
    needs_.cells = {sizeof(int64_t) * cell_rows_ * kBands,
                    sizeof(int64_t) * cell_rows_ * kPairSums * passes};
    return absl::OkStatus();
  }

  void Enqueue(Launcher& launcher) const override {
    const int passes = static_cast<int>(variants_.size());
    RowArguments rows = {launcher.batch(), passes, cell_rows_};
    for (int scale = 0; scale < kScales; ++scale) {
      const Geometry& geometry = geometries_[scale];
      for (int pass = 0; pass < passes; ++pass) {
        VMAFD_LAUNCH(Scale, launcher,
                     {launcher.batch(), scale, format_.depth, geometry, variants_[pass], pass,
                      with_added_[pass], cell_rows_});
      }
      rows.scales[scale] = {geometry.first_cell, geometry.y.scored.size(), geometry.row_shift,
                            geometry.reference_row_shift};
    }
    VMAFD_LAUNCH(AddRows, launcher, rows);
  }

  void Score(int instance, const SumsWindow& sums, std::span<double> outputs) const override {
    const Settings& settings = settings_[instance];
    std::array<Energies, kScales> energies{};
    for (int scale = 0; scale < kScales; ++scale) {
      const int64_t* pair =
          sums.pair<int64_t>(sums.frame()) + (settings.pass * kScales + scale) * kPairSums;
      const uint64_t* reference = sums.reference<uint64_t>(sums.frame()) + scale * kBands;
      energies[scale] = {
          .restored = MaskedEnergies(scale, pair),
          .reference = ReferenceEnergies(scale, reference, settings.weights),
          .positions = geometries_[scale].x.scored.size() * geometries_[scale].y.scored.size()};
      if (settings.with_added) energies[scale].added = MaskedEnergies(scale, pair + kBands);
    }
    settings.pooling.Score(energies, outputs);
  }

 private:
  struct Settings {
    int pass;
    Weights weights;
    bool with_added;
    Pooling pooling;
  };

  std::array<float, kBands> MaskedEnergies(int scale, const int64_t* sums) const {
    constexpr int kFractionBits[kScales][2] = {{52, 57}, {45, 45}, {39, 39}, {36, 36}};
    const Geometry& geometry = geometries_[scale];
    std::array<float, kBands> energies;
    for (int band = 0; band < kBands; ++band) {
      // libvmaf rounds twice at scale 0.
      const float sum = scale == 0 ? static_cast<float>(static_cast<double>(sums[band]))
                                   : static_cast<float>(sums[band]);
      energies[band] = std::ldexp(sum, geometry.cube_shift[band] + geometry.row_shift -
                                           kFractionBits[scale][band == kDiagonal]);
    }
    return energies;
  }

  std::array<float, kBands> ReferenceEnergies(int scale, const uint64_t* sums,
                                              const Weights& weights) const {
    constexpr int kFractionBits[kScales] = {18, 32, 27, 23};
    const Geometry& geometry = geometries_[scale];
    const int exponent =
        geometry.reference_cube_shift + geometry.reference_row_shift - kFractionBits[scale];
    std::array<float, kBands> energies;
    for (int band = 0; band < kBands; ++band) {
      energies[band] = static_cast<float>(std::ldexp(static_cast<double>(sums[band]), exponent) *
                                          std::pow(double{weights[scale][band == kDiagonal]}, 3.0));
    }
    return energies;
  }

  Format format_;
  std::array<Geometry, kScales> geometries_{};
  int cell_rows_ = 0;
  std::vector<Settings> settings_;
  std::vector<Variant> variants_;
  std::vector<bool> with_added_;
};

}  // namespace

// Works back from the scored regions, so that about a quarter of the picture is never read.
std::array<Axis, kScales> MakeAxes(int side) {
  std::array<Axis, kScales> axes;
  for (Axis& axis : axes) {
    axis.input_size = side;
    axis.size = side = (side + 1) / 2;
    const int margin = std::max(0, (side - 5) / 10);
    axis.scored = {margin, side - margin};
  }
  for (int scale = kScales - 1; scale >= 0; --scale) {
    Axis& axis = axes[scale];
    Range needed = {axis.scored.begin - 1, axis.scored.end + 1};
    if (scale + 1 < kScales) {
      const Range next = axes[scale + 1].needed;
      needed = {std::min(needed.begin, 2 * next.begin - 1), std::max(needed.end, 2 * next.end + 1)};
    }
    axis.needed = {std::max(needed.begin, 0), std::min(needed.end, axis.size)};
    if (scale + 1 < kScales) axes[scale + 1].written = axis.needed;
  }
  axes[0].written = {0, axes[0].input_size};
  return axes;
}

extern const Metric kMetric = {"adm", kOptions, kKernels, 17, Outputs, PlanEach<Plan>};

}  // namespace vmafd::adm
