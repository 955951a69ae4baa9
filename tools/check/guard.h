/* Poisoned outputs between guard bytes, which expose a slot that writes too little or too much. */
#ifndef CHECK_GUARD_H
#define CHECK_GUARD_H

#include "trial.h"

enum { CHECK_POISON = 0xa5, CHECK_GUARD_BYTES = 256 };

/* Poisoned host memory between guard bytes, aligned only as its items need. */
void *check_output(check_trial *trial, size_t count, size_t item_size);

/* Fails unless the guards around `bytes` from check_output are whole. */
GB_MUST_USE gb_status check_guards(check_trial *trial, const char *slot, const void *output,
                                   size_t bytes);

typedef struct check_buffer {
    gb_buffer *handle;
    size_t bytes;
} check_buffer;

/* Makes a buffer with `content`, or with poison if that is NULL, followed by guard bytes. */
GB_MUST_USE gb_status check_buffer_create(check_side *side, const void *content, size_t bytes,
                                          check_buffer *buffer);

GB_MUST_USE gb_status check_buffer_mirror(check_side *side, const void *content, size_t bytes,
                                          check_buffer *buffer);

/* Replaces the content of a buffer from check_buffer_create. */
GB_MUST_USE gb_status check_buffer_write(check_side *side, const check_buffer *buffer,
                                         const void *content);

/* Gives a copy of a buffer from check_buffer_create, and blames `slot` for a broken guard. */
GB_MUST_USE gb_status check_buffer_read(check_side *side, const char *slot,
                                        const check_buffer *buffer, const void **content);

#endif
