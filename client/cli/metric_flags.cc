#include "client/cli/metric_flags.h"

#include <algorithm>
#include <filesystem>

#include "absl/strings/str_split.h"
#include "base/status.h"
#include "base/text.h"

namespace vmafd {
namespace {

using Pair = std::pair<std::string, std::string>;

// Splits at each colon that no backslash precedes.
std::vector<std::string> SplitSettings(const std::string& text) {
  std::vector<std::string> parts(1);
  for (size_t i = 0; i < text.size(); ++i) {
    if (text[i] == ':') {
      parts.emplace_back();
    } else {
      parts.back() += text[i] == '\\' && text[i + 1] == ':' ? text[++i] : text[i];
    }
  }
  std::erase(parts, "");
  return parts;
}

absl::Status AddAll(CommandLine& command, const std::string& model,
                    std::initializer_list<const char*> features) {
  VMAFD_RETURN_IF_ERROR(AddModel(command, "version=" + model + ":name=vmaf"));
  VMAFD_RETURN_IF_ERROR(AddModel(command, "version=" + model + "neg:name=vmaf_neg"));
  for (const char* feature : features) VMAFD_RETURN_IF_ERROR(AddFeature(command, feature));
  return absl::OkStatus();
}

}  // namespace

absl::Status AddModel(CommandLine& command, const std::string& text) {
  ModelRequest model{.name = "", .version = ""};
  std::string path;
  for (const std::string& setting : SplitSettings(text)) {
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
  command.model_paths.push_back(model.version.empty() ? path : "");
  command.request.models.push_back(std::move(model));
  return absl::OkStatus();
}

absl::Status AddFeature(CommandLine& command, const std::string& text) {
  const auto [name, settings] = Pair(absl::StrSplit(text, absl::MaxSplits('=', 1)));
  // libvmaf's extractor that does nothing, and its names for those on CUDA.
  if (name == "null") return absl::OkStatus();
  const bool alias = name == "adm_cuda" || name == "vif_cuda" || name == "motion_cuda";
  FeatureRequest& feature =
      command.request.features.emplace_back(alias ? name.substr(0, name.find('_')) : name);
  for (const std::string& setting : SplitSettings(settings)) {
    const auto [key, value] = Pair(absl::StrSplit(setting, absl::MaxSplits('=', 1)));
    if (value.empty()) return Invalid("the option ", Quoted(key), " needs a value");
    feature.options.push_back({key, value});
  }
  return absl::OkStatus();
}

absl::Status AddAomPreset(CommandLine& command, const std::string& version) {
  const int number =
      version.size() == 4 && version[0] == 'v' && version.ends_with(".0") ? version[1] - '0' : 0;
  if (number < 1 || number > 7) return Invalid("must be v1.0 to v7.0, not ", Quoted(version));
  VMAFD_RETURN_IF_ERROR(AddAll(command, "vmaf_v0.6.1",
                               {"psnr=reduced_hbd_peak=true:enable_apsnr=true:min_sse=0.5", "ciede",
                                "float_ssim=enable_db=true:clip_db=true",
                                "float_ms_ssim=enable_db=true:clip_db=true", "psnr_hvs"}));
  if (number == 7) {
    std::ranges::find(command.request.features, "float_ssim", &FeatureRequest::name)->options = {
        {"scale", "1"}, {"enable_db", "true"}, {"clip_db", "true"}};
  }
  return number >= 3 ? AddFeature(command, "cambi") : absl::OkStatus();
}

absl::Status AddNetflixPreset(CommandLine& command, const std::string& version) {
  if (version != "v1.0") return Invalid("must be v1.0, not ", Quoted(version));
  return AddAll(command, "vmaf_4k_v0.6.1",
                {"psnr=enable_chroma=true:enable_apsnr=true",
                 "float_ssim=enable_db=true:clip_db=true", "cambi"});
}

absl::Status NameModels(CommandLine& command) {
  std::vector<ModelRequest>& models = command.request.models;
  const auto count = [&](const std::string& name) {
    return std::ranges::count(models, name, &ModelRequest::name);
  };
  for (size_t i = 0; i < models.size(); ++i) {
    const std::string& path = command.model_paths[i];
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

}  // namespace vmafd
