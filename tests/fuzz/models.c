/* Models in every format that is read. */
#include "targets.h"

#include <stdlib.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

static void load(const void *bytes, size_t count) {
    gb_model *model;
    gb_error error;
    if (!accepted(gb_model_from_bytes(bytes, count, &model, &error), &error)) return;
    exercise(model);
    gb_model_destroy(model);
}

/* The length and the checksum are put right, so that a change reaches the fields. */
void fuzz_model(const uint8_t *bytes, size_t count) {
    enum { LENGTH_OFFSET = 16 };
    const uint64_t length = count;
    if (count < LENGTH_OFFSET + sizeof length) return;
    uint8_t *const file = malloc(count);
    require(file, "there is memory");
    memcpy(file, bytes, count);
    memcpy(file + LENGTH_OFFSET, &length, sizeof length);
    const uint64_t checksum = XXH3_64bits(file, count - sizeof checksum);
    memcpy(file + count - sizeof checksum, &checksum, sizeof checksum);
    load(file, count);
    free(file);
}

/* A file is recognised by its content, so these two differ in their corpus. */
void fuzz_import(const uint8_t *bytes, size_t count) {
    load(bytes, count);
}

void fuzz_ubjson(const uint8_t *bytes, size_t count) {
    if (count > 0 && bytes[0] == '{') load(bytes, count);
}
