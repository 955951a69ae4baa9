#include "runtime/queue.h"

#include "runtime/staging.h"

gb_status gpu_check(int result, const char *action, gb_error *error) {
    if (result == 0) return GB_OK;
    return GB_FAIL(error, result == VENDOR_OUT_OF_MEMORY ? GB_ERROR_MEMORY : GB_ERROR_DEVICE,
                   "the GPU failed to %s: %s", action, vendor_explain(result));
}

/* For failures that nobody could act on. */
static void dismiss(int result) {
    if (result != 0) (void)vendor_explain(result);
}

gb_status gpu_queue_create(int32_t ordinal, gpu_queue *queue, gb_error *error) {
    int result;
    *queue = (gpu_queue){ordinal, NULL};
    GPU_CALL(result, *queue, vendor_stream_create(&queue->stream));
    return gpu_check(result, "start", error);
}

void gpu_queue_destroy(gpu_queue queue) {
    int result;
    GPU_CALL(result, queue, vendor_stream_destroy(queue.stream));
    dismiss(result);
}

gb_status gpu_wait(gpu_queue queue, gb_error *error) {
    int result;
    GPU_CALL(result, queue, vendor_stream_wait(queue.stream));
    return gpu_check(result, "finish its work", error);
}

/* ---- Memory --------------------------------------------------------------------------------- */

static gb_status report_shortage(gpu_queue queue, size_t bytes, gb_error *error) {
    int result;
    size_t free_bytes = 0;
    dismiss(VENDOR_OUT_OF_MEMORY);
    GPU_CALL(result, queue, vendor_free_bytes(&free_bytes));
    dismiss(result);
    return GB_FAIL(error, GB_ERROR_MEMORY,
                   "out of memory on GPU %d: %zu bytes are needed and %zu are free", queue.ordinal,
                   bytes, free_bytes);
}

gb_status gpu_allocate(gpu_queue queue, size_t bytes, void *pointer, gb_error *error) {
    int result;
    void *memory = NULL;
    GPU_CALL(result, queue, vendor_allocate(GB_MAX(bytes, 1), &memory));
    if (result == VENDOR_OUT_OF_MEMORY) {
        dismiss(result);
        if (gpu_stages_trim(0)) GPU_CALL(result, queue, vendor_allocate(GB_MAX(bytes, 1), &memory));
    }
    if (result == 0) memcpy(pointer, &memory, sizeof memory);
    if (result == VENDOR_OUT_OF_MEMORY) return report_shortage(queue, bytes, error);
    return gpu_check(result, "allocate memory", error);
}

gb_status gpu_allocate_pinned(gpu_queue queue, size_t bytes, void *pointer, gb_error *error) {
    int result;
    void *memory = NULL;
    GPU_CALL(result, queue, vendor_allocate_pinned(bytes, &memory));
    if (result == 0) memcpy(pointer, &memory, sizeof memory);
    return gpu_check(result, "pin host memory", error);
}

static void release_with(int (*release)(void *), gpu_queue queue, void *memory) {
    if (!memory) return;
    int result;
    GPU_CALL(result, queue, vendor_stream_wait(queue.stream));
    dismiss(result);
    GPU_CALL(result, queue, release(memory));
    dismiss(result);
}

void gpu_release(gpu_queue queue, void *memory) {
    release_with(vendor_release, queue, memory);
}

void gpu_release_pinned(gpu_queue queue, void *memory) {
    release_with(vendor_release_pinned, queue, memory);
}

/* Fills with zeros if there is no source. */
static gb_status allocate_filled(gpu_queue queue, const void *source, size_t bytes, void *pointer,
                                 gb_error *error) {
    void *memory = NULL;
    gb_status status = gpu_allocate(queue, bytes, &memory, error);
    if (status == GB_OK)
        status = source ? gpu_upload(queue, memory, source, bytes, error)
                        : gpu_clear(queue, memory, bytes, error);
    if (status == GB_OK) memcpy(pointer, &memory, sizeof memory);
    if (status != GB_OK) gpu_release(queue, memory);
    return status;
}

gb_status gpu_allocate_zeros(gpu_queue queue, size_t bytes, void *pointer, gb_error *error) {
    return allocate_filled(queue, NULL, bytes, pointer, error);
}

gb_status gpu_allocate_copy(gpu_queue queue, const void *source, size_t bytes, void *pointer,
                            gb_error *error) {
    return allocate_filled(queue, source, bytes, pointer, error);
}

/* ---- Copies --------------------------------------------------------------------------------- */

gb_status gpu_clear(gpu_queue queue, void *target, size_t bytes, gb_error *error) {
    int result = 0;
    if (bytes > 0) GPU_CALL(result, queue, vendor_clear(queue.stream, target, bytes));
    return gpu_check(result, "clear memory", error);
}

gb_status gpu_send(gpu_queue queue, void *target, const void *source, size_t bytes,
                   gb_error *error) {
    int result = 0;
    if (bytes > 0) GPU_CALL(result, queue, vendor_upload(queue.stream, target, source, bytes));
    return gpu_check(result, "copy from the host", error);
}

gb_status gpu_fetch(gpu_queue queue, void *target, const void *source, size_t bytes,
                    gb_error *error) {
    int result = 0;
    if (bytes > 0) GPU_CALL(result, queue, vendor_download(queue.stream, target, source, bytes));
    return gpu_check(result, "copy to the host", error);
}

gb_status gpu_upload(gpu_queue queue, void *target, const void *source, size_t bytes,
                     gb_error *error) {
    GB_TRY(gpu_send(queue, target, source, bytes, error));
    return gpu_wait(queue, error);
}

gb_status gpu_download(gpu_queue queue, void *target, const void *source, size_t bytes,
                       gb_error *error) {
    GB_TRY(gpu_fetch(queue, target, source, bytes, error));
    return gpu_wait(queue, error);
}

/* ---- Events --------------------------------------------------------------------------------- */

gb_status gpu_event_record(gpu_queue queue, vendor_event **event, gb_error *error) {
    int result = 0;
    if (!*event) GPU_CALL(result, queue, vendor_event_create(event));
    if (result == 0) GPU_CALL(result, queue, vendor_event_record(queue.stream, *event));
    return gpu_check(result, "record an event", error);
}

gb_status gpu_event_wait(gpu_queue queue, vendor_event *event, gb_error *error) {
    int result;
    GPU_CALL(result, queue, vendor_event_wait(event));
    return gpu_check(result, "finish its work", error);
}

void gpu_event_destroy(gpu_queue queue, vendor_event *event) {
    int result = 0;
    if (event) GPU_CALL(result, queue, vendor_event_destroy(event));
    dismiss(result);
}
