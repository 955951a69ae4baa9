/* What a report keeps of any number of explained rows: totals over them all, the rows with the
 * highest and lowest results, and a uniform sample that is the same on every run. */
#ifndef GB_REPORT_DIGEST_H
#define GB_REPORT_DIGEST_H

#include "data/scoring.h"

enum { MOST_SAMPLED = 1200 };

/* One row, as one output sees it. */
typedef struct specimen {
    uint64_t row; /* From 1. */
    excerpt name; /* Its first kept cell, if any. */
    double start, result;
    double *values; /* Of each feature. */
    float *shares;
} specimen;

/* All zeros is an empty one. */
typedef struct digest {
    const gb_model_info *model;
    const double *bases;
    size_t features, outputs;
    uint64_t rows;
    double *magnitudes; /* [output][feature], summed over the rows; then their sums over outputs. */
    size_t sampled, most_sampled;
    specimen *sample;           /* [output][most_sampled]. A row's specimens share their values. */
    specimen *highest, *lowest; /* For each output. */
    double *value_store;
    float *share_store;
} digest;

/* `model` and `bases` are borrowed. Destroy it whatever the result. */
GB_MUST_USE gb_status digest_create(digest *summary, const gb_model_info *model,
                                    const double *bases, gb_error *error);
void digest_destroy(digest *summary);

/* The job's results are those of gb_explain. */
void digest_add(digest *summary, const scoring *job);

static inline const specimen *digest_sample(const digest *summary, size_t output) {
    return summary->sample + output * summary->most_sampled;
}

#endif
