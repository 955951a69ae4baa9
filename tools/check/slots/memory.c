/* The memory group, against plain host memory. */
#include "compare.h"
#include "guard.h"
#include "slots/slots.h"

static const size_t sizes[] = {1, 3, 64, 1001, 4096, 65537, (3 << 20) + 5, (9 << 20) + 1};

static uint8_t *draw_bytes(check_trial *trial, size_t count) {
    uint8_t *const bytes = check_allocate_fenced(trial, count, 1);
    for (size_t index = 0; index < count; index++)
        bytes[index] = (uint8_t)check_below(trial, 256);
    return bytes;
}

/* Downloads part of a buffer that `slot` should have filled with `expected`. */
static gb_status expect(check_side *side, const char *slot, const gb_buffer *buffer,
                        const uint8_t *expected, size_t offset, size_t bytes) {
    void *const found = check_output(side->trial, bytes, 1);
    GB_TRY(CHECK_SLOT(side, memory, download, side->device, buffer, offset, found, bytes,
                      side->threads));
    GB_TRY(check_guards(side->trial, "memory.download", found, bytes));
    const check_array array = {slot, "the byte", CHECK_U8, 1, bytes};
    return check_equal(side->trial, &array, expected + offset, found);
}

static gb_status try_transfers(check_side *side, gb_buffer *buffer, uint8_t *image, size_t bytes) {
    check_trial *const trial = side->trial;
    for (int transfer = 0; transfer < 3; transfer++) {
        const size_t offset = transfer ? check_below(trial, (uint32_t)bytes) : 0;
        const size_t count = transfer ? check_between(trial, 1, (uint32_t)(bytes - offset)) : bytes;
        uint8_t *const source = draw_bytes(trial, count);
        GB_TRY(CHECK_SLOT(side, memory, upload, side->device, buffer, offset, source, count,
                          side->threads));
        memcpy(image + offset, source, count);
        memset(source, CHECK_POISON, count); /* It was valid for the call alone. */
        GB_TRY(expect(side, "memory.upload", buffer, image, 0, bytes));
        GB_TRY(expect(side, "memory.download", buffer, image, offset, count));
    }
    return CHECK_SLOT(side, device, synchronize, side->device);
}

/* The second buffer is likely to reuse the memory that the first left dirty. */
static gb_status try_buffers(check_side *side, size_t bytes) {
    for (int turn = 0; turn < 2; turn++) {
        uint8_t *const image = check_allocate(side->trial, bytes, 1);
        gb_buffer *buffer;
        GB_TRY(CHECK_SLOT(side, memory, allocate, side->device, bytes, &buffer));
        gb_status status = expect(side, "memory.allocate", buffer, image, 0, bytes);
        if (status == GB_OK && turn == 0) status = try_transfers(side, buffer, image, bytes);
        side->table->memory->release(side->device, buffer);
        GB_TRY(status);
    }
    const uint8_t *const content = draw_bytes(side->trial, bytes);
    check_buffer mirror;
    GB_TRY(check_buffer_mirror(side, content, bytes, &mirror));
    return expect(side, "memory.mirror", mirror.handle, content, 0, bytes);
}

static gb_status run(check_trial *trial) {
    const size_t bytes = trial->timed ? 4 << 20 : sizes[trial->index];
    check_describe(trial, "%zu bytes", bytes);
    if (trial->timed) {
        const uint64_t counter = trial->counter;
        GB_TRY(try_buffers(&trial->sides[CHECK_REFERENCE], bytes));
        trial->counter = counter; /* So that both sides move the same amounts. */
    }
    return try_buffers(&trial->sides[CHECK_SUBJECT], bytes);
}

const check_definition check_memory[] = {
    {"memory", run, 6, GB_COUNT_OF(sizes), .timed = "memory.upload memory.download",
     .job = GB_JOB_COUNT},
    {0},
};
