/* Turning a run of a column's values into the floats that the core takes. */
#ifndef GB_PYTHON_FRAME_CONVERT_H
#define GB_PYTHON_FRAME_CONVERT_H

#include "frame/vocabulary.h"
#include "gb.h"

/* A column and what its values stand for: themselves, unless there is one of the two tables. */
typedef struct conversion {
    const column *source;
    const vocabulary *words;
    const double *by_code;
    int64_t code_count;
    float marker; /* In a float32 column this is missing, and must not be taken for its widening. */
} conversion;

/* Writes NaN for what is missing. Returns false if an integer had to be rounded. */
bool convert(const conversion *self, int64_t first_row, int64_t count, gb_type type, void *values);

#endif
