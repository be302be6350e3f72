// libvmaf's C interface, on vmafd's engine.
//
// Each call that returns an int gives 0, or a negative errno and a line on standard error. A
// context is set up, reads its pictures, is flushed, and is then asked for scores.
#ifndef VMAFD_LIBVMAF_LIBVMAF_H
#define VMAFD_LIBVMAF_LIBVMAF_H

#include <stdint.h>
#include <stdio.h>

#include "feature.h"
#include "model.h"
#include "picture.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct VmafContext VmafContext;

enum VmafLogLevel {
  VMAF_LOG_LEVEL_NONE = 0,
  VMAF_LOG_LEVEL_ERROR = 1,
  VMAF_LOG_LEVEL_WARNING = 2,
  VMAF_LOG_LEVEL_INFO = 3,
  VMAF_LOG_LEVEL_DEBUG = 4,
};

enum VmafOutputFormat {
  VMAF_OUTPUT_FORMAT_NONE = 0,
  VMAF_OUTPUT_FORMAT_XML = 1,
  VMAF_OUTPUT_FORMAT_JSON = 2,
  VMAF_OUTPUT_FORMAT_CSV = 3,
  VMAF_OUTPUT_FORMAT_SUB = 4,
};

enum VmafPoolingMethod {
  VMAF_POOL_METHOD_UNKNOWN = 0,
  VMAF_POOL_METHOD_MIN = 1,
  VMAF_POOL_METHOD_MAX = 2,
  VMAF_POOL_METHOD_MEAN = 3,
  VMAF_POOL_METHOD_HARMONIC_MEAN = 4,
  VMAF_POOL_METHOD_NB = 5,
};

typedef struct VmafConfiguration {
  // The latest context's holds for the whole process.
  enum VmafLogLevel log_level;
  // Of the CPU back end. 0 for one on each core.
  unsigned n_threads;
  // Above 1, only indices that are a multiple of this get scores.
  unsigned n_subsample;
  // Ignored: every instruction set gives the same bits.
  uint64_t cpumask;
  // Anything but 0 keeps this host's GPU unused.
  uint64_t gpumask;
} VmafConfiguration;

typedef struct VmafPictureConfiguration {
  struct {
    unsigned w;
    unsigned h;
    unsigned bpc;
    enum VmafPixelFormat pix_fmt;
  } pic_params;
  // Ignored: fetching a picture never waits.
  unsigned pic_cnt;
} VmafPictureConfiguration;

const char* vmaf_version(void);

// Scores on the daemon at $VMAFD_SERVER if that is set, and else on this host's GPU or CPU.
int vmaf_init(VmafContext** context, VmafConfiguration config);
int vmaf_close(VmafContext* context);

// What to score, before the first picture. Success takes `options` over, which may be null.
int vmaf_use_features_from_model(VmafContext* context, VmafModel* model);
int vmaf_use_features_from_model_collection(VmafContext* context, VmafModelCollection* collection);
int vmaf_use_feature(VmafContext* context, const char* feature, VmafFeatureDictionary* options);

// vmaf_picture_alloc with a format that is given once.
int vmaf_preallocate_pictures(VmafContext* context, VmafPictureConfiguration config);
int vmaf_fetch_preallocated_picture(VmafContext* context, VmafPicture* picture);

// Indices may come in any order, but each once, and without a gap by the flush. Success frees both
// pictures. Two null pictures flush.
int vmaf_read_pictures(VmafContext* context, VmafPicture* reference, VmafPicture* distorted,
                       unsigned index);

// These wait for the score. Before the flush, the latest pictures may have none: motion looks
// ahead.
int vmaf_score_at_index(VmafContext* context, VmafModel* model, double* score, unsigned index);
int vmaf_score_at_index_model_collection(VmafContext* context, VmafModelCollection* collection,
                                         VmafModelCollectionScore* score, unsigned index);
int vmaf_feature_score_at_index(VmafContext* context, const char* feature, double* score,
                                unsigned index);

// The same, pooled from `first` to `last`, which is included.
int vmaf_score_pooled(VmafContext* context, VmafModel* model, enum VmafPoolingMethod method,
                      double* score, unsigned first, unsigned last);
int vmaf_score_pooled_model_collection(VmafContext* context, VmafModelCollection* collection,
                                       enum VmafPoolingMethod method,
                                       VmafModelCollectionScore* score, unsigned first,
                                       unsigned last);
int vmaf_feature_score_pooled(VmafContext* context, const char* feature,
                              enum VmafPoolingMethod method, double* score, unsigned first,
                              unsigned last);

int vmaf_write_output(VmafContext* context, const char* path, enum VmafOutputFormat format);

// Takes a score from elsewhere, once for each index, to be pooled and logged like the others. The
// context must not compute a score of that name.
int vmaf_import_feature_score(VmafContext* context, const char* feature, double value,
                              unsigned index);

#ifdef __cplusplus
}
#endif

#endif
