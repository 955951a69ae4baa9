/* For a backend that works in the host's memory: the memory group, and the slots that have
 * nothing to do there. The plugin defines `gb_plugin_host` and sets it in gb_plugin_entry. */
#ifndef GB_HOST_MEMORY_H
#define GB_HOST_MEMORY_H

#include "gb_support.h"

extern const gb_host *gb_plugin_host;

static inline gb_status gb_host_count(int32_t *count, gb_error *error) {
    (void)error;
    *count = 1;
    return GB_OK;
}

/* There is no queue to keep, so any pointer but NULL serves as the device. */
static inline gb_status gb_host_open(int32_t ordinal, gb_device **device, gb_error *error) {
    (void)ordinal, (void)error;
    *device = (gb_device *)gb_plugin_host;
    return GB_OK;
}

static inline void gb_host_close(gb_device *device) {
    (void)device;
}

static inline gb_status gb_host_synchronize(gb_device *device, gb_error *error) {
    (void)device, (void)error;
    return GB_OK;
}

/* For a split.finish that passes its tree to the sink at once. */
static inline gb_status gb_host_flush(gb_grower *grower, gb_error *error) {
    (void)grower, (void)error;
    return GB_OK;
}

struct gb_buffer {
    void *data;
    bool borrowed;
};

/* NULL for no buffer. */
static inline void *gb_buffer_data(const gb_buffer *buffer) {
    return buffer ? buffer->data : NULL;
}

static inline gb_status gb_host_mirror(gb_device *device, const void *source, size_t bytes,
                                       int32_t threads, gb_buffer **buffer, gb_error *error) {
    (void)device, (void)bytes, (void)threads;
    gb_buffer *const made = (gb_buffer *)gb_plugin_host->allocate(1, sizeof *made);
    if (!made) return GB_OUT_OF_MEMORY(error);
    made->data = (void *)source;
    made->borrowed = true;
    *buffer = made;
    return GB_OK;
}

static inline gb_status gb_host_allocate(gb_device *device, size_t bytes, gb_buffer **buffer,
                                         gb_error *error) {
    void *const data = gb_plugin_host->allocate(bytes, 1);
    if (!data || gb_host_mirror(device, data, bytes, 1, buffer, error) != GB_OK) {
        gb_plugin_host->release(data);
        return GB_OUT_OF_MEMORY(error);
    }
    (*buffer)->borrowed = false;
    return GB_OK;
}

static inline void gb_host_release(gb_device *device, gb_buffer *buffer) {
    (void)device;
    if (!buffer->borrowed) gb_plugin_host->release(buffer->data);
    gb_plugin_host->release(buffer);
}

static inline gb_status gb_host_upload(gb_device *device, gb_buffer *buffer, size_t offset,
                                       const void *source, size_t bytes, int32_t threads,
                                       gb_error *error) {
    (void)device, (void)threads, (void)error;
    memcpy((char *)buffer->data + offset, source, bytes);
    return GB_OK;
}

static inline gb_status gb_host_download(gb_device *device, const gb_buffer *buffer, size_t offset,
                                         void *target, size_t bytes, int32_t threads,
                                         gb_error *error) {
    (void)device, (void)threads, (void)error;
    memcpy(target, (const char *)buffer->data + offset, bytes);
    return GB_OK;
}

static inline const gb_memory_slots *gb_host_memory_slots(void) {
    static const gb_memory_slots slots = {sizeof slots,    gb_host_allocate, gb_host_mirror,
                                          gb_host_release, gb_host_upload,   gb_host_download};
    return &slots;
}

#endif
