/* Memory that is wanted next, fetched a little at a time while other work goes on. */
#ifndef GB_OPENMP_INFER_LOOKAHEAD_H
#define GB_OPENMP_INFER_LOOKAHEAD_H

#include "gb_support.h"

enum { LINE_BYTES = 64 };

/* All zeros is none. */
typedef struct lookahead {
    const char *memory;
    size_t done, bytes, step;
} lookahead;

static inline lookahead lookahead_over(const void *memory, size_t bytes, size_t steps) {
    return (lookahead){memory, 0, bytes, GB_ROUND_UP(bytes / GB_MAX(steps, 1) + 1, LINE_BYTES)};
}

static inline void lookahead_step(lookahead *self) {
    const size_t end = GB_MIN(self->done + self->step, self->bytes);
    for (size_t byte = self->done; byte < end; byte += LINE_BYTES)
        __builtin_prefetch(self->memory + byte, 0, 2);
    self->done = end;
}

#endif
