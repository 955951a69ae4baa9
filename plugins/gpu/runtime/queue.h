/* The vendor's runtime with libgb's errors. Each call makes the queue's device current for its own
 * duration only, so no other code has to think about that. */
#ifndef GPU_QUEUE_H
#define GPU_QUEUE_H

#include "vendor.h"

#ifdef __cplusplus
extern "C" {
#endif

extern const gb_host *gb_plugin_host;

/* Operations on a queue run in order, and need not be finished on return. */
typedef struct gpu_queue {
    int32_t ordinal;
    vendor_stream *stream;
} gpu_queue;

struct gb_device {
    gpu_queue queue;
    uint32_t processors;
};

/* Turns the result of a vendor's call into a status. `action` follows "the GPU failed to". */
gb_status gpu_check(int result, const char *action, gb_error *error);

gb_status gpu_queue_create(int32_t ordinal, gpu_queue *queue, gb_error *error);
void gpu_queue_destroy(gpu_queue queue);
gb_status gpu_wait(gpu_queue queue, gb_error *error);

/* `pointer` is the address of a pointer of any type, which a failure leaves alone. The memory is
 * not cleared. Releasing waits for the queue first, and accepts NULL. */
gb_status gpu_allocate(gpu_queue queue, size_t bytes, void *pointer, gb_error *error);
void gpu_release(gpu_queue queue, void *memory);
gb_status gpu_allocate_pinned(gpu_queue queue, size_t bytes, void *pointer, gb_error *error);
void gpu_release_pinned(gpu_queue queue, void *memory);

/* As gpu_allocate, then fills the memory: with zeros in the queue's order, or with a copy of host
 * memory that is there, for every queue, on return. */
gb_status gpu_allocate_zeros(gpu_queue queue, size_t bytes, void *pointer, gb_error *error);
gb_status gpu_allocate_copy(gpu_queue queue, const void *source, size_t bytes, void *pointer,
                            gb_error *error);

gb_status gpu_clear(gpu_queue queue, void *target, size_t bytes, gb_error *error);

/* Copies to and from any host memory, finished on return. */
gb_status gpu_upload(gpu_queue queue, void *target, const void *source, size_t bytes,
                     gb_error *error);
gb_status gpu_download(gpu_queue queue, void *target, const void *source, size_t bytes,
                       gb_error *error);

/* Copies to and from pinned memory, only queued. */
gb_status gpu_send(gpu_queue queue, void *target, const void *source, size_t bytes,
                   gb_error *error);
gb_status gpu_fetch(gpu_queue queue, void *target, const void *source, size_t bytes,
                    gb_error *error);

/* Marks the queue's present end with `*event`, which is first made if it is NULL. */
gb_status gpu_event_record(gpu_queue queue, vendor_event **event, gb_error *error);
gb_status gpu_event_wait(gpu_queue queue, vendor_event *event, gb_error *error);
void gpu_event_destroy(gpu_queue queue, vendor_event *event); /* Accepts NULL. */

/* Sets the int `result` to that of `call`, made with the queue's device current. */
#define GPU_CALL(result, queue, call)                                                              \
    do {                                                                                           \
        void *previous;                                                                            \
        (result) = vendor_enter((queue).ordinal, &previous);                                       \
        if ((result) != 0) break;                                                                  \
        (result) = (call);                                                                         \
        vendor_leave(previous);                                                                    \
    } while (0)

#ifdef __cplusplus
}
#endif

#endif
