// Models, and collections of models that give a confidence interval.
#ifndef VMAFD_LIBVMAF_MODEL_H
#define VMAFD_LIBVMAF_MODEL_H

#include <stdint.h>

#include "feature.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct VmafModel VmafModel;
typedef struct VmafModelCollection VmafModelCollection;

enum VmafModelFlags {
  VMAF_MODEL_FLAGS_DEFAULT = 0,
  VMAF_MODEL_FLAG_DISABLE_CLIP = 1,
  VMAF_MODEL_FLAG_ENABLE_TRANSFORM = 2,
  // Has no effect on loading, as in libvmaf.
  VMAF_MODEL_FLAG_DISABLE_TRANSFORM = 4,
};

typedef struct VmafModelConfig {
  // Of its score in logs. Null for "vmaf".
  const char* name;
  uint64_t flags;
} VmafModelConfig;

enum VmafModelCollectionScoreType {
  VMAF_MODEL_COLLECTION_SCORE_UNKNOWN = 0,
  VMAF_MODEL_COLLECTION_SCORE_BOOTSTRAP = 1,
};

typedef struct VmafModelCollectionScore {
  enum VmafModelCollectionScoreType type;
  struct {
    double bagging_score;
    double stddev;
    struct {
      struct {
        double lo;
        double hi;
      } p95;
    } ci;
  } bootstrap;
} VmafModelCollectionScore;

// An installed model, such as "vmaf_v0.6.1", or a file. Both refuse a collection.
int vmaf_model_load(VmafModel** model, VmafModelConfig* config, const char* version);
int vmaf_model_load_from_path(VmafModel** model, VmafModelConfig* config, const char* path);
// Sets options of one of its features, before a context uses it. Success takes `options` over.
int vmaf_model_feature_overload(VmafModel* model, const char* feature,
                                VmafFeatureDictionary* options);
void vmaf_model_destroy(VmafModel* model);

// The same for collections. `*model` is the member that was trained on all the data. Destroy both.
int vmaf_model_collection_load(VmafModel** model, VmafModelCollection** collection,
                               VmafModelConfig* config, const char* version);
int vmaf_model_collection_load_from_path(VmafModel** model, VmafModelCollection** collection,
                                         VmafModelConfig* config, const char* path);
int vmaf_model_collection_feature_overload(VmafModel* model, VmafModelCollection** collection,
                                           const char* feature, VmafFeatureDictionary* options);
void vmaf_model_collection_destroy(VmafModelCollection* collection);

#ifdef __cplusplus
}
#endif

#endif
