// Planar pictures in host memory.
#ifndef VMAFD_LIBVMAF_PICTURE_H
#define VMAFD_LIBVMAF_PICTURE_H

#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

enum VmafPixelFormat {
  VMAF_PIX_FMT_UNKNOWN = 0,
  VMAF_PIX_FMT_YUV420P = 1,
  VMAF_PIX_FMT_YUV422P = 2,
  VMAF_PIX_FMT_YUV444P = 3,
  VMAF_PIX_FMT_YUV400P = 4,
};

typedef struct VmafRef VmafRef;

// The arrays are for Y, Cb and Cr. Subsampled sides round down.
typedef struct VmafPicture {
  enum VmafPixelFormat pix_fmt;
  // Above 8, a sample takes two bytes.
  unsigned bpc;
  unsigned w[3];
  unsigned h[3];
  // In bytes.
  ptrdiff_t stride[3];
  void* data[3];
  // The library's own.
  VmafRef* ref;
  void* priv;
} VmafPicture;

// Every sample starts as 0.
int vmaf_picture_alloc(VmafPicture* picture, enum VmafPixelFormat format, unsigned depth,
                       unsigned width, unsigned height);
// Frees the samples and clears `*picture`.
int vmaf_picture_unref(VmafPicture* picture);

#ifdef __cplusplus
}
#endif

#endif
