/* What every model that one call trains has in common: the checked arguments, the problem, and the
 * tables on the chosen backend. */
#ifndef GB_TRAIN_SESSION_H
#define GB_TRAIN_SESSION_H

#include "data/dataset.h"
#include "metric/metrics.h"

typedef struct gb_table {
    const gb_dataset *dataset;
    gb_targets targets;
    const gb_binned *binned; /* The dataset's, or `moved` if those are on another backend. */
    gb_binned moved;
} gb_table;

/* The arguments of a call. */
typedef struct gb_session_request {
    const gb_dataset *dataset;
    const gb_params *params;
    const gb_train_options *options;
    uint32_t holdouts; /* How many models will be trained with rows held out. */
} gb_session_request;

/* What one call's sessions pass on to each other. It begins as zeros. */
typedef struct gb_memento {
    bool gave_way;     /* So that the next is on the CPU. */
    uint32_t reported; /* The rounds that the caller has been told of. */
    bool stopped;      /* The caller's answer to the last of them. */
} gb_memento;

/* All zeros is closed. It stays where it was opened. */
typedef struct gb_session {
    gb_params params;
    gb_train_options options;
    gb_problem problem;
    gb_metrics metrics;
    gb_metrics rehearsal_metrics; /* None, unless a rehearsal goes by other than `metrics`. */
    gb_memento *memento;
    const gb_backend *backend;
    bool is_resident; /* Some table is in a device's memory alone. */
    int32_t threads;
    uint32_t trees_per_round;
    bool reports; /* Some worker has a progress callback. */

    gb_table training;
    gb_table *validation; /* One for each set; empty where that is the training set. */
} gb_session;

/* The arguments outlive the session. After a failure too, it is to be closed. */
GB_MUST_USE gb_status gb_session_open(gb_session *session, const gb_session_request *request,
                                      gb_memento *memento, gb_error *error);
void gb_session_close(gb_session *session);

/* As gb_backend_gives_way, and makes a note of it in the memento. */
bool gb_session_gives_way(const gb_session *session, gb_status status, const gb_error *cause);

/* Calls any progress callback, and gives whether that of any worker wants to stop. A round that has
 * been reported before is shown as none. */
GB_MUST_USE gb_status gb_session_report(const gb_session *session, const gb_progress *progress,
                                        bool *stops, gb_error *error);

static inline const gb_workers *gb_session_team(const gb_session *session) {
    return &session->training.dataset->labels.team;
}

/* Built in and custom, for each set of rows. */
static inline uint32_t gb_session_metric_count(const gb_session *session) {
    return session->metrics.count + session->options.metric_count;
}

/* Whether the last of those, which early stopping goes by, is better when it is higher. */
static inline bool gb_session_maximises(const gb_session *session) {
    const gb_train_options *const options = &session->options;
    if (options->metric_count > 0) return options->metrics[options->metric_count - 1].maximise;
    return session->metrics.items[session->metrics.count - 1].info->maximise;
}

#endif
