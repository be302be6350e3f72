// The functions of libvmaf.h.

#include "libvmaf/libvmaf.h"

#include <array>
#include <cmath>
#include <optional>
#include <string_view>

#include "base/version.h"
#include "client/libvmaf/context.h"
#include "client/libvmaf/pictures.h"

namespace {

using vmafd::libvmaf::Guard;
using vmafd::libvmaf::Report;
using vmafd::libvmaf::RequirePointers;
using Pooling = VmafContext::Pooling;

// Guard, for a function that takes a context.
template <typename Body>
int GuardContext(const char* function, VmafContext* context, Body body) {
  return Guard(function, [&] {
    RequirePointers(context);
    context->CheckProcess();
    body();
  });
}

Pooling Only(unsigned index) { return {VMAF_POOL_METHOD_MIN, index, index}; }

int PoolModel(const char* function, VmafContext* context, const VmafModel* model, double* score,
              Pooling pooling) {
  return GuardContext(function, context, [&] {
    RequirePointers(model, score);
    // FFmpeg prints it even after a failure.
    *score = NAN;
    *score = context->Pool(model, "", pooling);
  });
}

int PoolCollection(const char* function, VmafContext* context,
                   const VmafModelCollection* collection, VmafModelCollectionScore* score,
                   Pooling pooling) {
  return GuardContext(function, context, [&] {
    RequirePointers(collection, score);
    const auto pool = [&](const char* suffix) {
      return context->Pool(&collection->model, suffix, pooling);
    };
    *score = {VMAF_MODEL_COLLECTION_SCORE_BOOTSTRAP,
              {pool("_bagging"), pool("_stddev"), {{pool("_ci_p95_lo"), pool("_ci_p95_hi")}}}};
  });
}

int PoolFeature(const char* function, VmafContext* context, const char* feature, double* score,
                Pooling pooling) {
  return GuardContext(function, context, [&] {
    RequirePointers(feature, score);
    *score = context->Pool(nullptr, feature, pooling);
  });
}

int RefuseDevicePictures(const char* function) {
  return Report(
      function, ENOSYS,
      "pictures in GPU memory are not offered; those in host memory are scored on the GPU");
}

}  // namespace

const char* vmaf_version() {
  static constexpr auto kText = [] {
    std::array<char, 64> text = {"3.2.0+vmafd."};
    std::string_view(vmafd::kVersion).copy(text.data() + std::string_view(text.data()).size(), 32);
    return text;
  }();
  return kText.data();
}

int vmaf_init(VmafContext** context, VmafConfiguration config) {
  return Guard(__func__, [&] {
    RequirePointers(context);
    *context = nullptr;
    vmafd::libvmaf::SetLogLevel(config.log_level);
    *context = new VmafContext(config);
  });
}

int vmaf_close(VmafContext* context) {
  if (context == nullptr) return -EINVAL;
  return Guard(__func__, [&] {
    context->CheckProcess();
    delete context;
  });
}

int vmaf_use_features_from_model(VmafContext* context, VmafModel* model) {
  return GuardContext(__func__, context, [&] {
    RequirePointers(model);
    context->Use(*model);
  });
}

int vmaf_use_features_from_model_collection(VmafContext* context, VmafModelCollection* collection) {
  return GuardContext(__func__, context, [&] {
    RequirePointers(collection);
    context->Use(collection->model);
  });
}

int vmaf_use_feature(VmafContext* context, const char* feature, VmafFeatureDictionary* options) {
  return GuardContext(__func__, context, [&] {
    RequirePointers(feature);
    context->Use(feature, options);
    delete options;
  });
}

int vmaf_preallocate_pictures(VmafContext* context, VmafPictureConfiguration config) {
  return GuardContext(__func__, context, [&] {
    const auto [width, height, depth, format] = config.pic_params;
    VmafPicture trial;
    vmafd::libvmaf::Allocate(trial, format, depth, width, height);
    vmafd::libvmaf::Release(trial);
    context->set_preallocated(config);
  });
}

int vmaf_fetch_preallocated_picture(VmafContext* context, VmafPicture* picture) {
  return GuardContext(__func__, context, [&] {
    RequirePointers(picture);
    const std::optional<VmafPictureConfiguration> config = context->preallocated();
    vmafd::libvmaf::Require(config.has_value(), "vmaf_preallocate_pictures must come first");
    const auto [width, height, depth, format] = config->pic_params;
    vmafd::libvmaf::Allocate(*picture, format, depth, width, height);
  });
}

int vmaf_read_pictures(VmafContext* context, VmafPicture* reference, VmafPicture* distorted,
                       unsigned index) {
  return GuardContext(__func__, context, [&] {
    if (reference == nullptr && distorted == nullptr) return context->Flush();
    RequirePointers(reference, distorted);
    context->Read(*reference, *distorted, index);
    *reference = *distorted = {};
  });
}

int vmaf_score_at_index(VmafContext* context, VmafModel* model, double* score, unsigned index) {
  return PoolModel(__func__, context, model, score, Only(index));
}

int vmaf_score_at_index_model_collection(VmafContext* context, VmafModelCollection* collection,
                                         VmafModelCollectionScore* score, unsigned index) {
  return PoolCollection(__func__, context, collection, score, Only(index));
}

int vmaf_feature_score_at_index(VmafContext* context, const char* feature, double* score,
                                unsigned index) {
  return PoolFeature(__func__, context, feature, score, Only(index));
}

int vmaf_score_pooled(VmafContext* context, VmafModel* model, VmafPoolingMethod method,
                      double* score, unsigned first, unsigned last) {
  return PoolModel(__func__, context, model, score, {method, first, last});
}

int vmaf_score_pooled_model_collection(VmafContext* context, VmafModelCollection* collection,
                                       VmafPoolingMethod method, VmafModelCollectionScore* score,
                                       unsigned first, unsigned last) {
  return PoolCollection(__func__, context, collection, score, {method, first, last});
}

int vmaf_feature_score_pooled(VmafContext* context, const char* feature, VmafPoolingMethod method,
                              double* score, unsigned first, unsigned last) {
  return PoolFeature(__func__, context, feature, score, {method, first, last});
}

int vmaf_write_output(VmafContext* context, const char* path, VmafOutputFormat format) {
  return GuardContext(__func__, context, [&] {
    RequirePointers(path);
    context->WriteLog(path, format);
  });
}

int vmaf_import_feature_score(VmafContext* context, const char* feature, double value,
                              unsigned index) {
  return GuardContext(__func__, context, [&] {
    RequirePointers(feature);
    context->Import(feature, value, index);
  });
}

// No header declares these, so builds do not find them. Programs that have them still load.
extern "C" {
int vmaf_cuda_state_init() { return RefuseDevicePictures(__func__); }
int vmaf_cuda_import_state() { return RefuseDevicePictures(__func__); }
int vmaf_cuda_preallocate_pictures() { return RefuseDevicePictures(__func__); }
int vmaf_cuda_fetch_preallocated_picture() { return RefuseDevicePictures(__func__); }
}
