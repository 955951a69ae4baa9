/* The device and memory groups. */
#include "runtime/relay.h"
#include "slots.h"

static gb_status open_device(int32_t ordinal, gb_device **device, gb_error *error) {
    gb_device opened = {.queue.ordinal = ordinal};
    int result;
    int32_t processors = 0;
    GPU_CALL(result, opened.queue, vendor_processors(ordinal, &processors));
    GB_TRY(gpu_check(result, "start", error));
    opened.processors = (uint32_t)processors;
    GB_TRY(gpu_queue_create(ordinal, &opened.queue, error));

    gb_device *const copy = gb_plugin_host->allocate(1, sizeof *copy);
    if (!copy) {
        gpu_queue_destroy(opened.queue);
        return GB_OUT_OF_MEMORY(error);
    }
    *copy = opened;
    *device = copy;
    return GB_OK;
}

static void close_device(gb_device *device) {
    gpu_queue_destroy(device->queue);
    gb_plugin_host->release(device);
}

static gb_status synchronize(gb_device *device, gb_error *error) {
    return gpu_wait(device->queue, error);
}

const gb_device_slots *gpu_device_slots(void) {
    static const gb_device_slots slots = {
        .size = sizeof slots,
        .count = vendor_count,
        .describe = vendor_describe,
        .open = open_device,
        .close = close_device,
        .synchronize = synchronize,
    };
    return &slots;
}

static gb_status allocate(gb_device *device, size_t bytes, gb_buffer **buffer, gb_error *error) {
    return gpu_allocate_zeros(device->queue, bytes, buffer, error);
}

static gb_status mirror(gb_device *device, const void *source, size_t bytes, int32_t threads,
                        gb_buffer **buffer, gb_error *error) {
    gb_buffer *made;
    GB_TRY(gpu_allocate(device->queue, bytes, &made, error));
    const gb_status status = gpu_relay_up(device->queue, made, source, bytes, threads, error);
    if (status == GB_OK) *buffer = made;
    if (status != GB_OK) gpu_release(device->queue, made);
    return status;
}

static void release(gb_device *device, gb_buffer *buffer) {
    gpu_release(device->queue, buffer);
}

static gb_status upload(gb_device *device, gb_buffer *buffer, size_t offset, const void *source,
                        size_t bytes, int32_t threads, gb_error *error) {
    return gpu_relay_up(device->queue, (char *)buffer + offset, source, bytes, threads, error);
}

static gb_status download(gb_device *device, const gb_buffer *buffer, size_t offset, void *target,
                          size_t bytes, int32_t threads, gb_error *error) {
    return gpu_relay_down(device->queue, target, (const char *)buffer + offset, bytes, threads,
                          error);
}

const gb_memory_slots *gpu_memory_slots(void) {
    static const gb_memory_slots slots = {sizeof slots, allocate, mirror,
                                          release,      upload,   download};
    return &slots;
}
