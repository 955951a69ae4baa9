/* What a vendor layer gives to the code in this folder: the C functions declared here, and a header
 * named dialect.h on the include path. It compiles the files that Sources.cmake lists.
 *
 * dialect.h is included by kernels alone, and defines:
 *
 *     GPU_KERNEL(threads)    precedes `void name(Arguments)`, a kernel of at most that many threads
 *     GPU_KERNEL_AT(t, n)    the same, with a hint to allot registers for n blocks a processor
 *     GPU_INLINE             precedes a function that kernels call
 *     GPU_UNROLL             precedes a loop to unroll completely
 *     GPU_WAVE               the lanes of a wave, 32 or 64; it has no meaning in host code
 *
 *     int vendor_launch(vendor_stream *, void (*)(Arguments), vendor_shape, const Arguments &)
 *
 *     uint32_t gpu_thread(), gpu_threads()    this thread's number in its block, and their count
 *     uint32_t gpu_block(), gpu_blocks()      this block's number, and their count
 *     void *gpu_shared()                      the block's shared memory: not cleared, aligned to 16
 *     void gpu_await()                        see vendor_shape.eager
 *     void gpu_barrier()                      orders the block's accesses to memory of both kinds
 *     void gpu_fence()                        orders this thread's accesses for the whole device
 *     T gpu_shuffle(T value, uint32_t lane)   that lane's value, for any T made of 32-bit words
 *     uint64_t gpu_ballot(bool vote)          bit n is lane n's vote
 *     uint32_t gpu_count_lanes(uint64_t)      the bits that are set in a ballot
 *     uint32_t gpu_byte(word, index)          byte 0 to 3 of a uint32_t, in one instruction
 *     T gpu_atomic_add(T *target, T value)    the old value; uint32_t or uint64_t, shared or global
 *
 * Every thread of a block must reach the same barrier, and every lane of a wave the same shuffle or
 * ballot. A kernel takes one struct by value and has no shared memory but gpu_shared(). Arithmetic
 * is IEEE 754's, with subnormal numbers, and is fused only where the source calls fma. */
#ifndef GPU_VENDOR_H
#define GPU_VENDOR_H

#include "gb_support.h"

#ifdef __cplusplus
extern "C" {
#endif

/* What every device offers. */
enum { GPU_LEAST_WAVE = 32, GPU_MOST_WAVE = 64, GPU_MOST_THREADS = 1024, GPU_SHARED_BYTES = 65536 };

typedef struct vendor_stream vendor_stream; /* NULL is the device's default stream. */
typedef struct vendor_event vendor_event;

typedef struct vendor_shape {
    uint32_t blocks;  /* At least one; times `threads`, below 2^32. */
    uint32_t threads; /* A multiple of GPU_MOST_WAVE. */
    uint32_t shared_bytes;
    /* The kernel may begin before the one ahead of it in the stream ends. Each of its threads calls
     * gpu_await before it touches global memory or returns. A vendor is free to ignore this. */
    bool eager;
} vendor_shape;

/* ---- Finding devices ------------------------------------------------------------------------ */

/* Sets the table's `space`, `proven`, `start_seconds` and `call_seconds`, touching no driver. */
void vendor_declare(gb_plugin *plugin);

/* As in gb_device_slots. These leave the thread's current device alone. */
gb_status vendor_count(int32_t *count, gb_error *error);
gb_status vendor_describe(int32_t ordinal, gb_device_info *info, gb_error *error);

/* ---- The runtime ------------------------------------------------------------------------------
 *
 * An `int` result is zero or the runtime's own code. CUDA and HIP share the one that matters. */

enum { VENDOR_OUT_OF_MEMORY = 2 };

/* Puts a failure in words, and clears it so that the runtime's other users do not meet it. */
const char *vendor_explain(int failure);

/* Makes a device current on this thread, for the calls below and for vendor_launch. If that
 * succeeds, vendor_leave(*previous) follows, and brings back what the thread had before. */
int vendor_enter(int32_t ordinal, void **previous);
void vendor_leave(void *previous);

int vendor_processors(int32_t ordinal, int32_t *count); /* Multiprocessors, or compute units. */
int vendor_free_bytes(size_t *bytes);

/* Memory is aligned to at least 16 bytes and is not cleared. Kernels can write pinned memory. */
int vendor_allocate(size_t bytes, void **memory);
int vendor_release(void *memory);
int vendor_allocate_pinned(size_t bytes, void **memory);
int vendor_release_pinned(void *memory);

/* Streams do not wait for the default stream. Copies and clears are queued like kernels. */
int vendor_stream_create(vendor_stream **stream);
int vendor_stream_destroy(vendor_stream *stream);
int vendor_stream_wait(vendor_stream *stream);
int vendor_upload(vendor_stream *stream, void *target, const void *source, size_t bytes);
int vendor_download(vendor_stream *stream, void *target, const void *source, size_t bytes);
int vendor_clear(vendor_stream *stream, void *target, size_t bytes);

/* After waiting for an event, the host sees what earlier kernels wrote to pinned memory. */
int vendor_event_create(vendor_event **event);
int vendor_event_destroy(vendor_event *event);
int vendor_event_record(vendor_stream *stream, vendor_event *event);
int vendor_event_wait(vendor_event *event);

#ifdef __cplusplus
}
#endif

#endif
