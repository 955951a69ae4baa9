/* What the layer's C and its CUDA share. */
#ifndef CUDA_LAUNCH_H
#define CUDA_LAUNCH_H

#include "vendor.h"

/* The first generation on which a kernel can wait for the one ahead of it. */
#define CUDA_EAGER_ARCHITECTURE 90

#ifdef __cplusplus
extern "C" {
#endif

int cuda_launch(vendor_stream *stream, const void *kernel, vendor_shape shape,
                const void *arguments);

/* An empty kernel, compiled like the others. It shows which code a device would run, if any. */
const void *cuda_witness(void);

#ifdef __cplusplus
}
#endif

#endif
