/* Launching kernels as modules, which takes no link to the runtime library. */
#ifndef HIP_KERNELS_H
#define HIP_KERNELS_H

#include "vendor.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Called once, before any launch. */
gb_status hip_prepare_kernels(int32_t devices, gb_error *error);

/* The first launch from a file of kernels loads that file's code onto the current device. */
int hip_launch(vendor_stream *stream, const void *kernel, vendor_shape shape,
               const void *arguments);

#ifdef __cplusplus
}
#endif

#endif
