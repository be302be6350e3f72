#include "client/job/metric_specs.h"

#include <algorithm>
#include <filesystem>
#include <utility>

#include "absl/strings/str_split.h"
#include "base/status.h"
#include "base/text.h"

namespace vmafd {
namespace {

using Pair = std::pair<std::string, std::string>;

// Splits at each colon that no backslash precedes.
std::vector<std::string> SplitSettings(const std::string& spec) {
  std::vector<std::string> parts(1);
  for (size_t i = 0; i < spec.size(); ++i) {
    if (spec[i] == ':') {
      parts.emplace_back();
    } else {
      parts.back() += spec[i] == '\\' && spec[i + 1] == ':' ? spec[++i] : spec[i];
    }
  }
  std::erase(parts, "");
  return parts;
}

absl::Status AddPreset(JobOptions& options, const std::string& model,
                       std::initializer_list<const char*> features) {
  VMAFD_RETURN_IF_ERROR(AddModel(options, "version=" + model + ":name=vmaf"));
  VMAFD_RETURN_IF_ERROR(AddModel(options, "version=" + model + "neg:name=vmaf_neg"));
  for (const char* feature : features) VMAFD_RETURN_IF_ERROR(AddFeature(options.request, feature));
  return absl::OkStatus();
}

}  // namespace

absl::Status AddModel(JobOptions& options, const std::string& spec) {
  ModelRequest model{.name = "", .version = ""};
  std::string path;
  for (const std::string& setting : SplitSettings(spec)) {
    const auto [key, value] = Pair(absl::StrSplit(setting, absl::MaxSplits('=', 1)));
    if (key == "version") {
      model.version = value;
    } else if (key == "path") {
      path = value;
    } else if (key == "name") {
      if (value.empty()) return Invalid("the name is empty");
      model.name = value;
    } else if (key == "disable_clip" || key == "enable_transform") {
      (key == "disable_clip" ? model.disable_clip : model.enable_transform) =
          setting == key || value == "true";
    } else if (const size_t dot = key.find('.'); dot != std::string::npos && setting != key) {
      model.overrides.push_back({key.substr(0, dot), {{key.substr(dot + 1), value}}});
    } else {
      return Invalid("unknown key ", Quoted(key),
                     "; the keys are version, path, name, disable_clip, enable_transform and "
                     "FEATURE.OPTION=VALUE");
    }
  }
  if (model.version.empty() && path.empty()) return Invalid("needs version=NAME or path=FILE");
  options.model_paths.resize(options.request.models.size());
  options.model_paths.push_back(model.version.empty() ? path : "");
  options.request.models.push_back(std::move(model));
  return absl::OkStatus();
}

absl::Status AddFeature(Request& request, const std::string& spec) {
  const auto [name, settings] = Pair(absl::StrSplit(spec, absl::MaxSplits('=', 1)));
  // libvmaf's extractor that does nothing, and its names for those on CUDA.
  if (name == "null") return absl::OkStatus();
  const bool alias = name == "adm_cuda" || name == "vif_cuda" || name == "motion_cuda";
  FeatureRequest& feature =
      request.features.emplace_back(alias ? name.substr(0, name.find('_')) : name);
  for (const std::string& setting : SplitSettings(settings)) {
    const auto [key, value] = Pair(absl::StrSplit(setting, absl::MaxSplits('=', 1)));
    if (value.empty()) return Invalid("the option ", Quoted(key), " needs a value");
    feature.options.push_back({key, value});
  }
  return absl::OkStatus();
}

absl::Status AddAomPreset(JobOptions& options, const std::string& version) {
  const int number =
      version.size() == 4 && version[0] == 'v' && version.ends_with(".0") ? version[1] - '0' : 0;
  if (number < 1 || number > 7) return Invalid("must be v1.0 to v7.0, not ", Quoted(version));
  VMAFD_RETURN_IF_ERROR(AddPreset(options, "vmaf_v0.6.1",
                                  {"psnr=reduced_hbd_peak=true:enable_apsnr=true:min_sse=0.5",
                                   "ciede", "float_ssim=enable_db=true:clip_db=true",
                                   "float_ms_ssim=enable_db=true:clip_db=true", "psnr_hvs"}));
  if (number == 7) {
    std::ranges::find(options.request.features, "float_ssim", &FeatureRequest::name)->options = {
        {"scale", "1"}, {"enable_db", "true"}, {"clip_db", "true"}};
  }
  return number >= 3 ? AddFeature(options.request, "cambi") : absl::OkStatus();
}

absl::Status AddNetflixPreset(JobOptions& options, const std::string& version) {
  if (version != "v1.0") return Invalid("must be v1.0, not ", Quoted(version));
  return AddPreset(options, "vmaf_4k_v0.6.1",
                   {"psnr=enable_chroma=true:enable_apsnr=true",
                    "float_ssim=enable_db=true:clip_db=true", "cambi"});
}

absl::Status NameModels(std::vector<ModelRequest>& models, std::span<const std::string> paths) {
  const auto count = [&](const std::string& name) {
    return std::ranges::count(models, name, &ModelRequest::name);
  };
  for (size_t i = 0; i < models.size(); ++i) {
    const std::string& path = paths[i];
    if (!models[i].name.empty()) continue;
    models[i].name =
        count("vmaf") == 0
            ? "vmaf"
            : (path.empty() ? models[i].version : std::filesystem::path(path).stem().string());
  }
  for (const ModelRequest& model : models) {
    if (count(model.name) > 1)
      return Invalid("two models are named ", Quoted(model.name),
                     "; give each a name=NAME of its own");
  }
  return absl::OkStatus();
}

std::string ValueOf(const FeatureRequest& feature, std::string_view option) {
  const auto last =
      std::ranges::find(feature.options.rbegin(), feature.options.rend(), option, &Setting::name);
  return last == feature.options.rend() ? "" : last->value;
}

}  // namespace vmafd
