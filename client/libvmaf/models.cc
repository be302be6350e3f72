#include "client/libvmaf/models.h"

#include <atomic>
#include <memory>
#include <utility>

#include "client/libvmaf/helper_process.h"

namespace vmafd::libvmaf {
namespace {

// One of `version` and `path` is empty. `collection` is null for a single model.
void Load(VmafModel** model, VmafModelCollection** collection, const VmafModelConfig* config,
          const char* version, const char* path) {
  static std::atomic<int64_t> loads = 0;
  RequirePointers(model, version, path);
  const Message found = HelperProcess().Call({"load", version, path});
  if (found.at(1) == (collection == nullptr ? kCollection : kSingle)) {
    throw Failure(EINVAL, std::string(version) + path +
                              (collection == nullptr ? " is a collection, and not a single model"
                                                     : " is a single model, and not a collection"));
  }
  const VmafModelConfig given = config == nullptr ? VmafModelConfig{} : *config;
  auto loaded = std::make_unique<VmafModel>(
      ++loads, Message{"model", given.name == nullptr ? "" : given.name, version, path, found.at(0),
                       std::to_string(given.flags)});
  if (collection != nullptr) *collection = new VmafModelCollection{*loaded};
  *model = loaded.release();
}

void Override(VmafModel& model, const char* feature, const VmafFeatureDictionary& dictionary) {
  for (const auto& [key, value] : dictionary.options)
    model.request.insert(model.request.end(), {feature, key, value});
}

}  // namespace
}  // namespace vmafd::libvmaf

using vmafd::libvmaf::Guard;
using vmafd::libvmaf::Load;
using vmafd::libvmaf::Override;
using vmafd::libvmaf::RequirePointers;

int vmaf_feature_dictionary_set(VmafFeatureDictionary** dictionary, const char* key,
                                const char* value) {
  return Guard(__func__, [&] {
    RequirePointers(dictionary, key, value);
    if (*dictionary == nullptr) *dictionary = new VmafFeatureDictionary;
    (*dictionary)->options[key] = value;
  });
}

int vmaf_feature_dictionary_free(VmafFeatureDictionary** dictionary) {
  return Guard(__func__, [&] {
    RequirePointers(dictionary);
    delete std::exchange(*dictionary, nullptr);
  });
}

int vmaf_model_load(VmafModel** model, VmafModelConfig* config, const char* version) {
  return Guard(__func__, [&] { Load(model, nullptr, config, version, ""); });
}

int vmaf_model_load_from_path(VmafModel** model, VmafModelConfig* config, const char* path) {
  return Guard(__func__, [&] { Load(model, nullptr, config, "", path); });
}

int vmaf_model_feature_overload(VmafModel* model, const char* feature,
                                VmafFeatureDictionary* options) {
  return Guard(__func__, [&] {
    RequirePointers(model, feature, options);
    Override(*model, feature, *options);
    delete options;
  });
}

void vmaf_model_destroy(VmafModel* model) { delete model; }

int vmaf_model_collection_load(VmafModel** model, VmafModelCollection** collection,
                               VmafModelConfig* config, const char* version) {
  return Guard(__func__, [&] {
    RequirePointers(collection);
    Load(model, collection, config, version, "");
  });
}

int vmaf_model_collection_load_from_path(VmafModel** model, VmafModelCollection** collection,
                                         VmafModelConfig* config, const char* path) {
  return Guard(__func__, [&] {
    RequirePointers(collection);
    Load(model, collection, config, "", path);
  });
}

int vmaf_model_collection_feature_overload(VmafModel* model, VmafModelCollection** collection,
                                           const char* feature, VmafFeatureDictionary* options) {
  return Guard(__func__, [&] {
    RequirePointers(model, collection, feature, options);
    RequirePointers(*collection);
    Override(*model, feature, *options);
    Override((*collection)->model, feature, *options);
    delete options;
  });
}

void vmaf_model_collection_destroy(VmafModelCollection* collection) { delete collection; }
