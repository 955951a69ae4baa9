/* The bus works on one half of a stage while the threads work on the other. */
#include "runtime/relay.h"

#include "runtime/pack.h"
#include "runtime/staging.h"

enum { HALF_BYTES = 2 << 20 };

typedef struct relay {
    gpu_queue queue;
    char *target;
    const char *source;
    size_t bytes;
    int32_t threads;
    gpu_stage *stage;
} relay;

static char *half_at(const relay *self, size_t offset) {
    return self->stage->pinned + offset / HALF_BYTES % 2 * HALF_BYTES;
}

static size_t bytes_at(const relay *self, size_t offset) {
    return GB_MIN(self->bytes - offset, HALF_BYTES);
}

static gb_status send_all(const relay *self, gb_error *error) {
    for (size_t offset = 0; offset < self->bytes; offset += HALF_BYTES) {
        char *const half = half_at(self, offset);
        gpu_parallel_copy(half, self->source + offset, bytes_at(self, offset), self->threads);
        GB_TRY(gpu_wait(self->queue, error));
        GB_TRY(gpu_send(self->queue, self->target + offset, half, bytes_at(self, offset), error));
    }
    return gpu_wait(self->queue, error);
}

static gb_status fetch_all(const relay *self, gb_error *error) {
    GB_TRY(gpu_fetch(self->queue, half_at(self, 0), self->source, bytes_at(self, 0), error));
    for (size_t offset = 0; offset < self->bytes; offset += HALF_BYTES) {
        const size_t next = offset + HALF_BYTES;
        GB_TRY(gpu_wait(self->queue, error));
        if (next < self->bytes)
            GB_TRY(gpu_fetch(self->queue, half_at(self, next), self->source + next,
                             bytes_at(self, next), error));
        gpu_parallel_copy(self->target + offset, half_at(self, offset), bytes_at(self, offset),
                          self->threads);
    }
    return GB_OK;
}

static gb_status run(relay self, gb_status (*move_all)(const relay *, gb_error *),
                     gb_error *error) {
    GB_TRY(gpu_stage_take(self.queue.ordinal, (size_t)2 * HALF_BYTES, 0, &self.stage, error));
    const gb_status status = move_all(&self, error);
    gpu_stage_return(self.stage);
    return status;
}

gb_status gpu_relay_up(gpu_queue queue, void *target, const void *source, size_t bytes,
                       int32_t threads, gb_error *error) {
    if (bytes <= HALF_BYTES) return gpu_upload(queue, target, source, bytes, error);
    return run((relay){queue, target, source, bytes, threads}, send_all, error);
}

gb_status gpu_relay_down(gpu_queue queue, void *target, const void *source, size_t bytes,
                         int32_t threads, gb_error *error) {
    if (bytes <= HALF_BYTES) return gpu_download(queue, target, source, bytes, error);
    return run((relay){queue, target, source, bytes, threads}, fetch_all, error);
}
