// The options of a metric: their values, and the names they give to its outputs.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/status.h"

namespace vmafd {

struct OptionSpec {
  enum Type { kBool, kInt, kReal, kChoice };

  const char* name;
  // What a value other than the default adds to logged names. Null if it adds nothing.
  const char* suffix;
  Type type;
  double default_value = 0;
  double min = 0;
  double max = 1;
  // The value of a choice is its place among these.
  std::span<const char* const> choices;
};

// A valid value for each option of one metric.
class Options {
 public:
  // Starts from the defaults. `specs` is sorted by name, and has static storage.
  explicit Options(std::span<const OptionSpec> specs);

  bool Has(std::string_view name) const;
  // Like libvmaf, cuts numbers to six significant digits. An error lists what is allowed.
  absl::Status Set(std::string_view name, std::string_view text);

  // The name must be one of the metric's.
  double Real(std::string_view name) const;
  int Int(std::string_view name) const { return static_cast<int>(Real(name)); }
  bool Bool(std::string_view name) const { return Real(name) != 0; }

  // As "_egl_1.2_ssclz". Two sets with one suffix log under the same names.
  std::string Suffix() const;

  bool operator==(const Options& other) const { return values_ == other.values_; }

 private:
  size_t IndexOf(std::string_view name) const;

  std::span<const OptionSpec> specs_;
  std::vector<double> values_;
};

}  // namespace vmafd
