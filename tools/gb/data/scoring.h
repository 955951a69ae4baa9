/* Streams a table through a model into CSV: all that predicting and explaining have in common. */
#ifndef GB_DATA_SCORING_H
#define GB_DATA_SCORING_H

#include "data/feed.h"
#include "data/subject.h"
#include "output/csv.h"
#include "output/heading.h"

/* What a scorer may see. */
typedef struct scoring {
    subject *model;
    void *context;
    const feed *table;
    const column_list *kept;
    /* Of the current batch. */
    gb_matrix batch;
    uint64_t rows_before;
    const span *texts;     /* [row][text slot] */
    const double *offsets; /* [row][output], or NULL. */
    void *results;
    /* Set by `prepare`. With no lines, no CSV is written. */
    size_t result_bytes, lines_per_row;
} scoring;

typedef struct scorer {
    const char *activity; /* For the progress line. */
    /* Names the columns, and says how much room a row's results need and how many lines. */
    gb_status (*prepare)(scoring *job, heading *names, gb_error *error);
    gb_status (*compute)(const scoring *job, gb_error *error);
    /* Adds the fields of one of the lines of a row of the batch. Many threads call it at once. */
    void (*write)(const scoring *job, size_t row, size_t line, csv *lines);
    /* If not NULL, called after the last row and before the CSV is committed. */
    gb_status (*finish)(const scoring *job, gb_error *error);
} scorer;

#define SCORING_OPTIONS                                                                            \
    (OPTION(OUTPUT) | OPTION(KEEP) | OPTION(OFFSET) | OPTION(IGNORE) | OPTION(ROUNDS) |            \
     OPTION(QUIET) | TABLE_OPTIONS)

static inline const void *scoring_results(const scoring *job, size_t row) {
    return (const char *)job->results + row * job->result_bytes;
}

static inline double scoring_offset(const scoring *job, size_t row, size_t output) {
    return job->offsets ? job->offsets[row * job->model->info->forest->outputs + output] : 0;
}

/* The table is the second operand. */
GB_MUST_USE gb_status scoring_run(const scorer *method, subject *model, void *context,
                                  const settings *given, gb_error *error);

#endif
