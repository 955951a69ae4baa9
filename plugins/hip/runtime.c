/* The runtime calls of gpu/vendor.h, in HIP. */
#include "library.h"

const char *vendor_explain(int failure) {
    (void)hip.GetLastError();
    return hip.GetErrorString(failure);
}

int vendor_free_bytes(size_t *bytes) {
    size_t total;
    return hip.MemGetInfo(bytes, &total);
}

int vendor_allocate(size_t bytes, void **memory) {
    return hip.Malloc(memory, bytes);
}

int vendor_release(void *memory) {
    return hip.Free(memory);
}

/* Only coherent memory shows a kernel's writes after a plain event, and whether that is the default
 * depends on the environment. */
int vendor_allocate_pinned(size_t bytes, void **memory) {
    return hip.HostMalloc(memory, bytes, HIP_HOST_MAPPED | HIP_HOST_COHERENT);
}

int vendor_release_pinned(void *memory) {
    return hip.HostFree(memory);
}

int vendor_stream_create(vendor_stream **stream) {
    return hip.StreamCreateWithFlags(stream, HIP_STREAM_NON_BLOCKING);
}

int vendor_stream_destroy(vendor_stream *stream) {
    return hip.StreamDestroy(stream);
}

int vendor_stream_wait(vendor_stream *stream) {
    return hip.StreamSynchronize(stream);
}

int vendor_upload(vendor_stream *stream, void *target, const void *source, size_t bytes) {
    return hip.MemcpyAsync(target, source, bytes, HIP_COPY_TO_DEVICE, stream);
}

int vendor_download(vendor_stream *stream, void *target, const void *source, size_t bytes) {
    return hip.MemcpyAsync(target, source, bytes, HIP_COPY_TO_HOST, stream);
}

int vendor_clear(vendor_stream *stream, void *target, size_t bytes) {
    return hip.MemsetAsync(target, 0, bytes, stream);
}

int vendor_event_create(vendor_event **event) {
    return hip.EventCreateWithFlags(event, HIP_EVENT_DISABLE_TIMING);
}

int vendor_event_destroy(vendor_event *event) {
    return hip.EventDestroy(event);
}

int vendor_event_record(vendor_stream *stream, vendor_event *event) {
    return hip.EventRecord(event, stream);
}

int vendor_event_wait(vendor_event *event) {
    return hip.EventSynchronize(event);
}
