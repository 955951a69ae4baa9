/* AMD's runtime library, which is opened when devices are first counted.
 *
 * Its headers describe one major version, and from version 6 they rename a call to one that version
 * 5 lacks. So this declares the part of the ABI that versions 5, 6 and 7 share. */
#ifndef HIP_LIBRARY_H
#define HIP_LIBRARY_H

#include "vendor.h"

enum {
    HIP_ERROR_INVALID_DEVICE_FUNCTION = 98,
    HIP_ERROR_NO_DEVICE = 100,

    HIP_COPY_TO_DEVICE = 1,
    HIP_COPY_TO_HOST = 2,
    HIP_STREAM_NON_BLOCKING = 1,
    HIP_EVENT_DISABLE_TIMING = 2,
    HIP_HOST_MAPPED = 2,
    HIP_HOST_COHERENT = 0x40000000,
};

/* hipDeviceProp_t of version 5. Later versions call it hipDeviceProp_tR0000, and still fill it in
 * for the symbol hipGetDeviceProperties. */
typedef struct hip_properties {
    char name[256];
    size_t memory_bytes;
    char unused_limits[72];
    int processors;
    char unused_features[56];
    char target[256]; /* The architecture and its modes, such as "gfx90a:sramecc+:xnack-". */
    char unused_rest[140];
} hip_properties;

typedef struct hip_module hip_module;
typedef struct hip_function hip_function;

/* The fields are named as the library's symbols are, less their prefix. */
typedef struct hip_library {
    int major, minor;

    const char *(*GetErrorString)(int failure);
    int (*GetLastError)(void);

    int (*GetDeviceCount)(int *count);
    int (*GetDeviceProperties)(hip_properties *properties, int ordinal);
    int (*GetDevice)(int *ordinal);
    int (*SetDevice)(int ordinal);

    int (*MemGetInfo)(size_t *free_bytes, size_t *total_bytes);
    int (*Malloc)(void **memory, size_t bytes);
    int (*Free)(void *memory);
    int (*HostMalloc)(void **memory, size_t bytes, unsigned flags);
    int (*HostFree)(void *memory);

    int (*StreamCreateWithFlags)(vendor_stream **stream, unsigned flags);
    int (*StreamDestroy)(vendor_stream *stream);
    int (*StreamSynchronize)(vendor_stream *stream);
    int (*MemcpyAsync)(void *target, const void *source, size_t bytes, int direction,
                       vendor_stream *stream);
    int (*MemsetAsync)(void *target, int value, size_t bytes, vendor_stream *stream);

    int (*EventCreateWithFlags)(vendor_event **event, unsigned flags);
    int (*EventDestroy)(vendor_event *event);
    int (*EventRecord)(vendor_event *event, vendor_stream *stream);
    int (*EventSynchronize)(vendor_event *event);

    int (*ModuleLoadData)(hip_module **module, const void *image);
    int (*ModuleGetFunction)(hip_function **function, hip_module *module, const char *name);
    int (*ModuleLaunchKernel)(hip_function *function, unsigned blocks_x, unsigned blocks_y,
                              unsigned blocks_z, unsigned threads_x, unsigned threads_y,
                              unsigned threads_z, unsigned shared_bytes, vendor_stream *stream,
                              void **arguments, void **extra);
} hip_library;

/* Filled in by hip_library_open, which is called once. */
extern hip_library hip;
gb_status hip_library_open(gb_error *error);

#endif
