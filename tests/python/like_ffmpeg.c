// The calls of FFmpeg's libvmaf filter, in its order, for two filters in one graph.
// usage: like_ffmpeg WIDTH HEIGHT REFERENCE.yuv DISTORTED.yuv MODEL.json FIRST.json SECOND.xml

#include <libvmaf/libvmaf.h>
#include <stdio.h>
#include <stdlib.h>

#define MUST(call)                               \
  do {                                           \
    if ((call) != 0) {                           \
      fprintf(stderr, "%s has failed\n", #call); \
      exit(1);                                   \
    }                                            \
  } while (0)

typedef struct {
  VmafContext* context;
  VmafModel* model;
  FILE* inputs[2];
  unsigned frames;
} Filter;

// The first has the default model and PSNR. The second has the file's, with an option set.
static Filter Start(const char* model_path, const char* reference, const char* distorted) {
  Filter filter = {.inputs = {fopen(reference, "rb"), fopen(distorted, "rb")}};
  MUST(filter.inputs[0] == NULL || filter.inputs[1] == NULL);
  const VmafConfiguration config = {.log_level = VMAF_LOG_LEVEL_WARNING, .n_subsample = 1};
  MUST(vmaf_init(&filter.context, config));
  VmafModelConfig model_config = {0};
  VmafFeatureDictionary* options = NULL;
  if (model_path == NULL) {
    MUST(vmaf_model_load(&filter.model, &model_config, "vmaf_v0.6.1"));
    MUST(vmaf_use_features_from_model(filter.context, filter.model));
    MUST(vmaf_feature_dictionary_set(&options, "enable_chroma", "true"));
    MUST(vmaf_use_feature(filter.context, "psnr", options));
  } else {
    model_config.name = "still";
    MUST(vmaf_model_load_from_path(&filter.model, &model_config, model_path));
    MUST(vmaf_feature_dictionary_set(&options, "motion_force_zero", "true"));
    MUST(vmaf_model_feature_overload(filter.model, "motion", options));
    MUST(vmaf_use_features_from_model(filter.context, filter.model));
  }
  return filter;
}

// Whether there was a frame.
static int Step(Filter* filter, unsigned width, unsigned height) {
  VmafPicture pictures[2];
  int whole = 1;
  for (int i = 0; i < 2; ++i) {
    VmafPicture* picture = &pictures[i];
    MUST(vmaf_picture_alloc(picture, VMAF_PIX_FMT_YUV420P, 8, width, height));
    for (int plane = 0; plane < 3; ++plane) {
      char* row = picture->data[plane];
      for (unsigned y = 0; whole && y < picture->h[plane]; ++y, row += picture->stride[plane])
        whole = fread(row, picture->w[plane], 1, filter->inputs[i]) == 1;
    }
  }
  if (whole)
    MUST(vmaf_read_pictures(filter->context, &pictures[0], &pictures[1], filter->frames++));
  for (int i = 0; i < 2 && !whole; ++i) MUST(vmaf_picture_unref(&pictures[i]));
  return whole;
}

static void Finish(Filter* filter, const char* log, enum VmafOutputFormat format) {
  double score = 0;
  MUST(vmaf_read_pictures(filter->context, NULL, NULL, 0));
  MUST(vmaf_score_pooled(filter->context, filter->model, VMAF_POOL_METHOD_MEAN, &score, 0,
                         filter->frames - 1));
  printf("VMAF score: %.17g\n", score);
  MUST(vmaf_write_output(filter->context, log, format));
  vmaf_model_destroy(filter->model);
  MUST(vmaf_close(filter->context));
  for (int i = 0; i < 2; ++i) MUST(fclose(filter->inputs[i]));
}

int main(int argc, char** argv) {
  MUST(argc != 8);
  const unsigned width = strtoul(argv[1], NULL, 10);
  const unsigned height = strtoul(argv[2], NULL, 10);
  Filter first = Start(NULL, argv[3], argv[4]);
  Filter second = Start(argv[5], argv[3], argv[4]);
  while (Step(&first, width, height) && Step(&second, width, height)) {
  }
  Finish(&first, argv[6], VMAF_OUTPUT_FORMAT_JSON);
  Finish(&second, argv[7], VMAF_OUTPUT_FORMAT_XML);
  return 0;
}
