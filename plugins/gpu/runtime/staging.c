#include "runtime/staging.h"

#include <pthread.h>

enum {
    GRANULE = 2 << 20, /* Sizes are rounded up to this, so that similar jobs share stages. */
    MOST_IDLE_BYTES = 256 << 20,
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static gpu_stage *idle; /* The latest to be returned comes first. */

static size_t size_of(const gpu_stage *stage) {
    return stage->pinned_bytes + stage->device_bytes;
}

static void destroy_stages(gpu_stage *stage) {
    while (stage) {
        gpu_stage *const next = stage->next;
        gpu_release(stage->queue, stage->device);
        gpu_release_pinned(stage->queue, stage->pinned);
        if (stage->queue.stream) gpu_queue_destroy(stage->queue);
        gb_plugin_host->release(stage);
        stage = next;
    }
}

static gb_status create_stage(int32_t ordinal, size_t pinned_bytes, size_t device_bytes,
                              gpu_stage **created, gb_error *error) {
    gpu_stage *const stage = gb_plugin_host->allocate(1, sizeof *stage);
    if (!stage) return GB_OUT_OF_MEMORY(error);
    stage->pinned_bytes = GB_ROUND_UP(pinned_bytes, GRANULE);
    stage->device_bytes = GB_ROUND_UP(device_bytes, GRANULE);

    gb_status status = gpu_queue_create(ordinal, &stage->queue, error);
    if (status == GB_OK && device_bytes > 0)
        status = gpu_allocate(stage->queue, stage->device_bytes, &stage->device, error);
    if (status == GB_OK && pinned_bytes > 0)
        status = gpu_allocate_pinned(stage->queue, stage->pinned_bytes, &stage->pinned, error);
    if (status != GB_OK) destroy_stages(stage);
    *created = status == GB_OK ? stage : NULL;
    return status;
}

/* Unlinks the smallest idle stage that will do, if there is one. */
static gpu_stage *take_idle(int32_t ordinal, size_t pinned_bytes, size_t device_bytes) {
    pthread_mutex_lock(&lock);
    gpu_stage **best = NULL;
    for (gpu_stage **link = &idle; *link; link = &(*link)->next) {
        const gpu_stage *const stage = *link;
        const bool fits = stage->queue.ordinal == ordinal && stage->pinned_bytes >= pinned_bytes &&
                          stage->device_bytes >= device_bytes;
        if (fits && (!best || size_of(stage) < size_of(*best))) best = link;
    }
    gpu_stage *const taken = best ? *best : NULL;
    if (taken) *best = taken->next;
    pthread_mutex_unlock(&lock);
    return taken;
}

bool gpu_stages_trim(size_t bytes) {
    pthread_mutex_lock(&lock);
    gpu_stage **link = &idle;
    for (; *link && size_of(*link) < bytes; link = &(*link)->next)
        bytes -= size_of(*link);
    gpu_stage *const surplus = *link;
    *link = NULL;
    pthread_mutex_unlock(&lock);
    const bool any = surplus != NULL;
    destroy_stages(surplus);
    return any;
}

gb_status gpu_stage_take(int32_t ordinal, size_t pinned_bytes, size_t device_bytes,
                         gpu_stage **stage, gb_error *error) {
    *stage = take_idle(ordinal, pinned_bytes, device_bytes);
    if (*stage) return GB_OK;
    const gb_status status = create_stage(ordinal, pinned_bytes, device_bytes, stage, error);
    if (status != GB_ERROR_MEMORY) return status;
    gpu_stages_trim(0);
    return create_stage(ordinal, pinned_bytes, device_bytes, stage, error);
}

void gpu_stage_return(gpu_stage *stage) {
    if (!stage) return;
    pthread_mutex_lock(&lock);
    stage->next = idle;
    idle = stage;
    pthread_mutex_unlock(&lock);
    gpu_stages_trim(MOST_IDLE_BYTES);
}
