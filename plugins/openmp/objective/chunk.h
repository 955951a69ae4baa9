/* The objective group works on a chunk of rows at a time, in vector loops over the formulas. */
#ifndef GB_OPENMP_CHUNK_H
#define GB_OPENMP_CHUNK_H

#include "gb_view.h"

enum { CHUNK_ROWS = 1024, LARGEST_TASK = 16 * CHUNK_ROWS };

typedef struct chunk {
    size_t first, count;
} chunk;

/* The rows of a task: an even share, in whole chunks. */
static inline uint32_t task_rows_for(const gb_view *view, int32_t threads) {
    const uint32_t share = GB_DIVIDE_UP(view->rows, (uint32_t)threads);
    return GB_MIN(GB_ROUND_UP(share, CHUNK_ROWS), LARGEST_TASK);
}

/* Piece `index` of `whole`, cut into pieces of `rows`. */
static inline chunk chunk_of(chunk whole, size_t rows, size_t index) {
    return (chunk){whole.first + index * rows, GB_MIN(rows, whole.count - index * rows)};
}

static inline void chunk_margins(const gb_view *view, chunk rows, uint32_t output,
                                 double *restrict margins) {
    const gb_view own = *view;
    for (size_t i = 0; i < rows.count; i++)
        margins[i] = gb_view_margin(&own, rows.first + i, output);
}

/* Gives the weights, which are `ones` where there are none. */
static inline const double *chunk_weights(const gb_view *view, chunk rows, const double *ones) {
    return view->weights ? view->weights + rows.first : ones;
}

static inline void chunk_fill(double *values, double value) {
    for (size_t i = 0; i < CHUNK_ROWS; i++)
        values[i] = value;
}

/* Finds each row's largest margin, with `margins` as room. */
static inline void chunk_largest(const gb_view *view, chunk rows, double *restrict margins,
                                 double *restrict largest) {
    chunk_margins(view, rows, 0, largest);
    for (uint32_t output = 1; output < view->outputs; output++) {
        chunk_margins(view, rows, output, margins);
        for (size_t i = 0; i < rows.count; i++)
            largest[i] = GB_MAX(margins[i], largest[i]);
    }
}

/* Writes one output's softmax terms, and adds them to the totals. */
static inline void chunk_softmax_terms(const gb_view *view, chunk rows, uint32_t output,
                                       const double *largest, double *restrict terms,
                                       double *restrict totals) {
    chunk_margins(view, rows, output, terms);
    for (size_t i = 0; i < rows.count; i++)
        totals[i] += terms[i] = gb_softmax_term(terms[i], largest[i]);
}

#endif
