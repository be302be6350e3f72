// The release of libvmaf whose interface this is.
#ifndef VMAFD_LIBVMAF_VERSION_H
#define VMAFD_LIBVMAF_VERSION_H

#define VMAF_API_VERSION_MAJOR 3
#define VMAF_API_VERSION_MINOR 2
#define VMAF_API_VERSION_PATCH 0

#endif
