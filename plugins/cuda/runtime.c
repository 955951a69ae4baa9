/* The runtime calls of gpu/vendor.h, in CUDA. */
#include "launch.h"

#include <cuda_runtime_api.h>
#include <stdatomic.h>

_Static_assert((int)cudaErrorMemoryAllocation == VENDOR_OUT_OF_MEMORY, "vendor.h has CUDA's code");

enum { UNASKED_SHARED_BYTES = 48 << 10, REMEMBERED_DEVICES = 64 };

const char *vendor_explain(int failure) {
    (void)cudaGetLastError();
    return cudaGetErrorString((cudaError_t)failure);
}

int vendor_processors(int32_t ordinal, int32_t *count) {
    return (int)cudaDeviceGetAttribute(count, cudaDevAttrMultiProcessorCount, ordinal);
}

int vendor_free_bytes(size_t *bytes) {
    size_t total;
    return (int)cudaMemGetInfo(bytes, &total);
}

int vendor_allocate(size_t bytes, void **memory) {
    return (int)cudaMalloc(memory, bytes);
}

int vendor_release(void *memory) {
    return (int)cudaFree(memory);
}

int vendor_allocate_pinned(size_t bytes, void **memory) {
    return (int)cudaHostAlloc(memory, bytes, cudaHostAllocMapped);
}

int vendor_release_pinned(void *memory) {
    return (int)cudaFreeHost(memory);
}

int vendor_stream_create(vendor_stream **stream) {
    cudaStream_t created = NULL;
    const cudaError_t result = cudaStreamCreateWithFlags(&created, cudaStreamNonBlocking);
    *stream = (vendor_stream *)created;
    return (int)result;
}

int vendor_stream_destroy(vendor_stream *stream) {
    return (int)cudaStreamDestroy((cudaStream_t)stream);
}

int vendor_stream_wait(vendor_stream *stream) {
    return (int)cudaStreamSynchronize((cudaStream_t)stream);
}

int vendor_upload(vendor_stream *stream, void *target, const void *source, size_t bytes) {
    return (int)cudaMemcpyAsync(target, source, bytes, cudaMemcpyHostToDevice,
                                (cudaStream_t)stream);
}

int vendor_download(vendor_stream *stream, void *target, const void *source, size_t bytes) {
    return (int)cudaMemcpyAsync(target, source, bytes, cudaMemcpyDeviceToHost,
                                (cudaStream_t)stream);
}

int vendor_clear(vendor_stream *stream, void *target, size_t bytes) {
    return (int)cudaMemsetAsync(target, 0, bytes, (cudaStream_t)stream);
}

int vendor_event_create(vendor_event **event) {
    cudaEvent_t created = NULL;
    const cudaError_t result = cudaEventCreateWithFlags(&created, cudaEventDisableTiming);
    *event = (vendor_event *)created;
    return (int)result;
}

int vendor_event_destroy(vendor_event *event) {
    return (int)cudaEventDestroy((cudaEvent_t)event);
}

int vendor_event_record(vendor_stream *stream, vendor_event *event) {
    return (int)cudaEventRecord((cudaEvent_t)event, (cudaStream_t)stream);
}

int vendor_event_wait(vendor_event *event) {
    return (int)cudaEventSynchronize((cudaEvent_t)event);
}

/* Whether gpu_await really waits in the code that the current device runs. A new device may be
 * running PTX that was made for an old one. */
static bool can_await(void) {
    static atomic_int architectures[REMEMBERED_DEVICES];
    int ordinal;
    if (cudaGetDevice(&ordinal) != cudaSuccess || ordinal >= REMEMBERED_DEVICES) return false;
    struct cudaFuncAttributes code;
    if (architectures[ordinal] == 0 && cudaFuncGetAttributes(&code, cuda_witness()) == cudaSuccess)
        architectures[ordinal] = code.ptxVersion;
    return architectures[ordinal] >= CUDA_EAGER_ARCHITECTURE;
}

int cuda_launch(vendor_stream *stream, const void *kernel, vendor_shape shape,
                const void *arguments) {
    if (shape.shared_bytes > UNASKED_SHARED_BYTES) {
        const cudaError_t result = cudaFuncSetAttribute(
            kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, GPU_SHARED_BYTES);
        if (result != cudaSuccess) return (int)result;
    }
    cudaLaunchAttribute eager = {.id = cudaLaunchAttributeProgrammaticStreamSerialization,
                                 .val.programmaticStreamSerializationAllowed = 1};
    const cudaLaunchConfig_t launch = {.gridDim = {shape.blocks, 1, 1},
                                       .blockDim = {shape.threads, 1, 1},
                                       .dynamicSmemBytes = shape.shared_bytes,
                                       .stream = (cudaStream_t)stream,
                                       .attrs = &eager,
                                       .numAttrs = shape.eager && can_await()};
    void *parameters[] = {(void *)arguments};
    return (int)cudaLaunchKernelExC(&launch, kernel, parameters);
}
