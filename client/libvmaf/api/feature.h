// Options of features, as names and texts.
#ifndef VMAFD_LIBVMAF_FEATURE_H
#define VMAFD_LIBVMAF_FEATURE_H

#ifdef __cplusplus
extern "C" {
#endif

typedef struct VmafFeatureDictionary VmafFeatureDictionary;

// Makes the dictionary if `*dictionary` is null. A later value replaces an earlier one.
int vmaf_feature_dictionary_set(VmafFeatureDictionary** dictionary, const char* key,
                                const char* value);
// For a dictionary that no call has taken over. `*dictionary` becomes null.
int vmaf_feature_dictionary_free(VmafFeatureDictionary** dictionary);

#ifdef __cplusplus
}
#endif

#endif
