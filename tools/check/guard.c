#include "guard.h"

void *check_output(check_trial *trial, size_t count, size_t item_size) {
    const size_t lead = CHECK_GUARD_BYTES + item_size * check_below(trial, 4);
    const size_t bytes = lead + count * item_size + CHECK_GUARD_BYTES;
    return (char *)memset(check_allocate(trial, bytes, 1), CHECK_POISON, bytes) + lead;
}

gb_status check_guards(check_trial *trial, const char *slot, const void *output, size_t bytes) {
    const unsigned char *const start = output, *const end = start + bytes;
    for (int distance = 0; distance < CHECK_GUARD_BYTES; distance++) {
        if (end[distance] != CHECK_POISON)
            return CHECK_FAIL(trial, slot, "wrote past the end of its output, at byte %zu of %zu",
                              bytes + (size_t)distance, bytes);
        if (start[-1 - distance] != CHECK_POISON)
            return CHECK_FAIL(trial, slot, "wrote before the start of its output, at byte %d",
                              -1 - distance);
    }
    return GB_OK;
}

static void release_buffer(check_side *side, void *handle) {
    side->table->memory->release(side->device, handle);
}

gb_status check_buffer_create(check_side *side, const void *content, size_t bytes,
                              check_buffer *buffer) {
    const size_t guarded = bytes + CHECK_GUARD_BYTES;
    buffer->bytes = bytes;
    GB_TRY(CHECK_SLOT(side, memory, allocate, side->device, guarded, &buffer->handle));
    check_defer(side, release_buffer, buffer->handle);

    void *const image = check_output(side->trial, bytes, 1);
    if (content) memcpy(image, content, bytes);
    return CHECK_SLOT(side, memory, upload, side->device, buffer->handle, 0, image, guarded,
                      side->threads);
}

gb_status check_buffer_mirror(check_side *side, const void *content, size_t bytes,
                              check_buffer *buffer) {
    buffer->bytes = bytes;
    GB_TRY(CHECK_SLOT(side, memory, mirror, side->device, content, bytes, side->threads,
                      &buffer->handle));
    check_defer(side, release_buffer, buffer->handle);
    return GB_OK;
}

gb_status check_buffer_write(check_side *side, const check_buffer *buffer, const void *content) {
    return CHECK_SLOT(side, memory, upload, side->device, buffer->handle, 0, content, buffer->bytes,
                      side->threads);
}

gb_status check_buffer_read(check_side *side, const char *slot, const check_buffer *buffer,
                            const void **content) {
    const size_t guarded = buffer->bytes + CHECK_GUARD_BYTES;
    void *const image = check_output(side->trial, GB_DIVIDE_UP(guarded, 8), 8);
    GB_TRY(CHECK_SLOT(side, memory, download, side->device, buffer->handle, 0, image, guarded,
                      side->threads));
    *content = image;
    return check_guards(side->trial, slot, image, buffer->bytes);
}
