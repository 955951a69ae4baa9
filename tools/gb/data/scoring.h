/* Streams a table through a model into CSV: all that predicting and explaining have in common. */
#ifndef GB_DATA_SCORING_H
#define GB_DATA_SCORING_H

#include "options.h"
#include "output/csv.h"
#include "output/heading.h"

/* What a scorer may see. */
typedef struct scoring {
    const gb_model *model;
    const gb_model_info *info;
    gb_run_options run;
    const dictionary *features;
    char **labels; /* Of each class; or, if the model has none, each output's number from 1. */
    void *results; /* Of the current batch. */
    /* Set by `prepare`. */
    size_t result_bytes, lines_per_row;
    double *constants; /* If any; released with gb_release. */
} scoring;

typedef struct scorer {
    const char *activity; /* For the progress line. */
    /* Names the columns, and says how much room a row's results need and how many lines. */
    gb_status (*prepare)(scoring *job, heading *names, gb_error *error);
    gb_status (*compute)(const scoring *job, const gb_matrix *batch, gb_error *error);
    /* Adds the fields of one of a row's lines. Many threads call it at once. */
    void (*write)(const scoring *job, const void *row_results, size_t line, csv *lines);
} scorer;

#define SCORING_OPTIONS                                                                            \
    (OPTION(OUTPUT) | OPTION(KEEP) | OPTION(ROUNDS) | OPTION(QUIET) | TABLE_OPTIONS)

/* The operands are the model and the table. */
GB_MUST_USE gb_status scoring_run(const scorer *method, const settings *given, gb_error *error);

#endif
