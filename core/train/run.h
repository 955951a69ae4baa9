/* One model in training: its margins on every table, its trees, and its history. */
#ifndef GB_TRAIN_RUN_H
#define GB_TRAIN_RUN_H

#include "train/booster.h"
#include "train/record.h"

/* The rows whose entry in `folds` is `fold`. They stay in the table, with a weight of zero. */
typedef struct gb_holdout {
    const uint32_t *folds;
    uint32_t fold;
} gb_holdout;

/* Rows that are measured after each round. */
typedef struct gb_watched {
    const gb_dataset *dataset;
    gb_sheet sheet;
    gb_whole whole;
    gb_custom custom;
} gb_watched;

/* All zeros is closed. It stays where it was opened. */
typedef struct gb_run {
    const gb_session *session;
    gb_site site;
    double *intercepts;
    double *kept_weights, *held_weights; /* With a holdout. */
    bool takes_turns; /* Whether `kept_weights` serves as both, and there are no `held_weights`. */
    gb_sheet sheet;
    gb_watched *watched;    /* The validation sets, then any holdout. */
    gb_follower *followers; /* Those of them with a table of their own. */
    uint32_t watched_count, follower_count;
    gb_booster booster;
    gb_record record; /* With a round for each of the model's, an earlier model's included. */
} gb_run;

/* `holdout` may be NULL. The session outlives the run. After a failure too, it is to be closed. */
GB_MUST_USE gb_status gb_run_open(gb_run *run, const gb_session *session, const gb_holdout *holdout,
                                  gb_error *error);

/* Adds a round to the model and to the record. */
GB_MUST_USE gb_status gb_run_round(gb_run *run, gb_error *error);

void gb_run_close(gb_run *run);

#endif
