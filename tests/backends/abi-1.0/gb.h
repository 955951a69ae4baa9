/* libgb: train gradient-boosted trees, predict with them and explain them.
 *
 * A function that can fail returns a gb_status and writes the cause into `error`, which must not be
 * NULL; it then leaves nothing to free. Each _destroy function accepts NULL. Arguments are borrowed
 * for the call alone. Datasets and models never change, so any number of threads may share one.
 * Text is UTF-8. A struct that begins with `size` needs it set to the struct's sizeof, and has zero
 * as the default of every other field. A library that is older than a field refuses any but zero.
 *
 * A `backend` is "auto", "cpu", "gpu", a name such as "omp" or "cuda:1", or a plugin's absolute
 * path; NULL leaves the choice to GB_BACKEND, and then to "auto". A backend that is named runs the
 * job or fails; it never falls back. With "auto", a job on the host's rows moves to the CPU if a
 * GPU runs out of memory. `threads` is the most host threads to use, where zero or less means as
 * many as the process may have. */
#ifndef GB_H
#define GB_H

#include "gb_types.h"

#include <string.h>

#ifdef __cplusplus
extern "C" {
#endif

#define GB_API __attribute__((visibility("default")))

/* Such as "1.2.3". */
GB_API const char *gb_version(void);

/* ---- Matrices ------------------------------------------------------------------------------- */

/* A matrix in host memory whose rows follow each other without gaps. */
static inline gb_matrix gb_matrix_dense(const void *values, gb_type type, int64_t rows,
                                        int64_t columns) {
    gb_matrix matrix;
    memset(&matrix, 0, sizeof matrix);
    matrix.size = sizeof matrix;
    matrix.values = values;
    matrix.type = type;
    matrix.rows = rows;
    matrix.columns = matrix.row_stride = columns;
    matrix.column_stride = 1;
    return matrix;
}

/* ---- Parameters ----------------------------------------------------------------------------- */

typedef struct gb_params gb_params;

typedef struct gb_param_info {
    size_t size;
    const char *name;
    const char *aliases;       /* Other spellings, separated by spaces. */
    const char *values;        /* What it accepts, in words. */
    const char *default_value; /* As gb_params_set would take it. */
    const char *help;
} gb_param_info;

/* Describes each parameter in turn, from index zero; NULL past the last. */
GB_API const gb_param_info *gb_param_describe(size_t index);

/* Makes a set of parameters, each at its default. */
GB_API GB_MUST_USE gb_status gb_params_create(gb_params **params, gb_error *error);
GB_API void gb_params_destroy(gb_params *params);

/* Sets a parameter from text, whatever the locale. `name` may be an alias, and may have dashes for
 * underscores. */
GB_API GB_MUST_USE gb_status gb_params_set(gb_params *params, const char *name, const char *value,
                                           gb_error *error);

/* ---- Workers -------------------------------------------------------------------------------- */

/* Processes or threads that each hold some of a table's rows, or none. They train the very model
 * that one process would on all their rows in the order of their ranks.
 *
 * Making a dataset that has workers, and training on it, are collective: all make the same calls,
 * one at a time and in the same order, with the same parameters but for `backend` and `threads`.
 * If one fails, so does the same call of every other, with the cause and the rank.
 *
 * The functions run on the caller's thread. One that fails, as it should when a worker is lost,
 * must fail at once ever after. */
typedef struct gb_workers {
    size_t size;
    uint32_t rank, count; /* The rank is below the count, which is at most 4096. */
    /* Replaces each of the values, of which all give as many, with its sum over the workers. */
    gb_status (*sum)(void *context, int64_t *values, size_t count, gb_error *error);
    /* The worker of rank r has filled `bytes` from starts[r] up to starts[r + 1], and all give the
     * same `starts`. Fills in the parts of the others. */
    gb_status (*gather)(void *context, void *bytes, const uint64_t *starts, gb_error *error);
    /* Optional, for slow messages. Makes the pending and later calls of every worker fail with the
     * first status and cause that any has passed here. Without it, libgb adds a sum of a few values
     * before each exchange, to learn whether all are still there. */
    void (*abandon)(void *context, gb_status status, const gb_error *cause);
    void *context; /* Outlives the datasets. */
    /* Among the workers of this host. A backend that names no device takes this one, in a ring. */
    uint32_t local_rank;
    int32_t threads; /* If positive, the most that this worker takes unless it is told a number. */
} gb_workers;

/* ---- Datasets ------------------------------------------------------------------------------- */

/* A training table, binned once and reusable. It keeps no reference to the matrix. */
typedef struct gb_dataset gb_dataset;

typedef struct gb_model gb_model;

/* Text that a model carries for its user. */
typedef struct gb_attribute {
    const char *key, *value;
} gb_attribute;

/* The categories of one feature. Its values in a matrix are their numbers, from zero, or NaN. */
typedef struct gb_levels {
    uint32_t count;           /* Zero for a numeric feature. */
    const char *const *names; /* All different; or NULL if the numbers are all there is. */
} gb_levels;

/* The names that a dataset passes on to its models. All are optional. */
typedef struct gb_names {
    size_t size;
    const char *const *features; /* One per column, all different. */
    uint32_t class_count;
    const char *const *classes; /* If given, each label is an index into these. */
    uint32_t attribute_count;
    const gb_attribute *attributes;
    const gb_levels *levels; /* One per column. */
} gb_names;

/* Some of a table's rows, or none, with fields as in gb_dataset_source. Batches may differ in their
 * type and layout, but those with rows all have the same fields. A sparse one may have fewer
 * columns than the table, which has those of its widest batch. */
typedef struct gb_batch {
    size_t size;
    const gb_matrix *matrix;
    const double *labels, *weights, *offsets, *upper_bounds;
    const int64_t *groups; /* A group may go on in any later batch. */
    uint32_t targets, offset_columns;
} gb_batch;

/* Where the batches have n, the table has numbers[n], which is NaN for a missing value. */
typedef struct gb_renumbering {
    uint32_t count; /* Zero leaves the values as they are. */
    const double *numbers;
} gb_renumbering;

/* What is known only once every batch has been seen. Until then, batches may number categories and
 * classes as they meet them, so long as they keep to those numbers in every reading. */
typedef struct gb_late_names {
    size_t size;
    const gb_names *names;
    /* One per column, or NULL. A sparse batch stores every value of a column that is renumbered,
     * unless zero is the value that is missing. Batches on a device are renumbered by their owner:
     * once rewound, they have the table's numbers. */
    const gb_renumbering *categories;
    gb_renumbering classes;
} gb_late_names;

/* A table that comes a batch at a time, and gives the model that it would give whole. It is read
 * twice, or with workers three times, and once more if a GPU runs out of memory; rows that differ
 * from one reading to the next are an error. The functions run on the caller's thread, and their
 * failure is that of the call.
 *
 * Batches may all be on one device. If they can be rewound, only the rows that cuts are chosen from
 * are copied to the host, and only what is known about the rows is compared between readings. */
typedef struct gb_batches {
    size_t size;
    /* Fills in `batch`, which is zeros but for its size, with what stays valid until the next call
     * of any of these. At the end of the table, it leaves the matrix NULL. */
    gb_status (*next)(void *context, gb_batch *batch, gb_error *error);
    /* Goes back to the first batch. Without it, the batches are read once and are copied to a file
     * in TMPDIR or /tmp, which has no name and which only its owner can read. */
    gb_status (*rewind)(void *context, gb_error *error);
    /* Optional. Called once, after the first reading, to fill in `late` in place of the source's
     * names. What that points to stays valid until the dataset is made. Workers all call it
     * together, or none does, so it may make exchanges of its own. */
    gb_status (*name)(void *context, gb_late_names *late, gb_error *error);
    void *context;
    size_t kept_bytes; /* A table of up to so many is copied to memory, and read only once. */
} gb_batches;

/* A table with what is known about its rows. All but the matrix and the labels is optional. */
typedef struct gb_dataset_source {
    size_t size;
    /* It may be on a device, which then bins it and has to be the one that trains. The other arrays
     * are on the host. */
    const gb_matrix *matrix;
    const double *labels;  /* [row][target], finite. */
    const double *weights; /* One per row, finite and not negative. */
    const gb_names *names;
    uint32_t targets;        /* The labels of each row; zero is one. */
    uint32_t offset_columns; /* The offsets of each row, one for each output; zero is one. */
    /* [row][output]: added to the margins, in training and again in gb_run_options. */
    const double *offsets;
    /* One per row, for survival:aft, whose labels are the lower bounds. They may be infinite. */
    const double *upper_bounds;
    /* One per row: rows with the same number are ranked against each other, and are held out
     * together. They need not be neighbours. */
    const int64_t *groups;

    /* Makes a validation set for this dataset, whose bins, names and earlier model it takes. */
    const gb_dataset *reference;
    /* The model that training on this dataset continues, or the checkpoint that it resumes. */
    const gb_model *earlier;
    /* Those who hold the rest of the table. A validation set has those of its reference. */
    const gb_workers *workers;
    /* Takes the place of the matrix, and of all that is known about its rows. */
    const gb_batches *batches;
    const float *float_labels; /* Takes the place of `labels`. */
} gb_dataset_source;

/* `params` may be NULL. `max_bin` and `missing` are fixed here; `backend` and `threads` also apply
 * to training, unless it is given its own. */
GB_API GB_MUST_USE gb_status gb_dataset_create(const gb_dataset_source *source,
                                               const gb_params *params, gb_dataset **dataset,
                                               gb_error *error);
GB_API void gb_dataset_destroy(gb_dataset *dataset);

/* ---- Training ------------------------------------------------------------------------------- */

/* The metrics of every round of training, including any that early stopping took back. A series is
 * named for its rows and its metric, as in "valid-rmse". NaN stands where nothing was measured. */
typedef struct gb_history {
    uint32_t series_count, rounds;
    const char *const *names; /* Of each series. */
    const double *values;     /* [round][series] */
} gb_history;

/* Rows to measure after every round. */
typedef struct gb_validation {
    const char *name; /* NULL for "train", or for "valid", "valid2" and so on. */
    /* The training set itself, or a dataset that was made with it as its reference. */
    const gb_dataset *dataset;
} gb_validation;

/* A dataset's rows under the model so far. Valid until the callback returns. */
typedef struct gb_scored_rows {
    size_t size;
    const gb_dataset *dataset;
    uint32_t rows, outputs, targets;
    const double *margins, *predictions; /* [row][output] */
    const double *labels;                /* [row][target]. Classes are numbered from zero. */
    const double *weights; /* Zero for a row that is not to count; NULL if all are one. */
    int32_t threads;       /* That training has, and the callback may use. */
} gb_scored_rows;

/* Writes the derivatives of the caller's own loss in the margins, each as [row][output], for a
 * weight of one. They are finite, and the hessians are not negative. Among workers it is given this
 * one's rows, if there are any. */
typedef gb_status gb_objective_function(void *context, const gb_scored_rows *rows,
                                        double *gradients, double *hessians, gb_error *error);

/* Among workers it is given the rows of all, and must give each worker the same value. */
typedef struct gb_custom_metric {
    const char *name;
    bool maximise;
    gb_status (*measure)(void *context, const gb_scored_rows *rows, double *value, gb_error *error);
    void *context;
} gb_custom_metric;

typedef struct gb_progress {
    size_t size;
    uint32_t rounds_done, rounds; /* Without those of a model that is being continued. */
    uint32_t best_rounds;         /* Counted likewise; zero without early stopping. */
    gb_history latest;            /* This round alone. */
} gb_progress;

/* Callbacks run on the caller's thread. If one fails, training fails with its status and message.
 */
typedef struct gb_train_options {
    size_t size;
    /* Called after each round. Returning false ends training, on every worker, which then succeeds.
     * While the rounds are being chosen, or the CPU is catching up with a GPU that ran out of
     * memory, it is called with none done and no metrics. */
    bool (*progress)(void *context, const gb_progress *progress);
    void *context; /* For `progress` and `objective`. */

    /* Each set is measured by each `eval_metric` and then by each custom metric. Early stopping
     * goes by the last of all these. */
    uint32_t validation_count, metric_count;
    const gb_validation *validation;
    const gb_custom_metric *metrics;

    /* Replaces the derivatives of the `objective` parameter, which still gives the outputs, the
     * link and the intercept. Without that or any classes, margins start at zero and are the
     * predictions. */
    gb_objective_function *objective;

    /* A model file to replace, in one step, every `checkpoint_rounds` (zero for 100) and at the
     * end. It holds every round so far. Among workers, only that of rank 0 is written. */
    const char *checkpoint;
    uint32_t checkpoint_rounds;
    /* The dataset's earlier model is a checkpoint of this very training, which goes on to the bytes
     * that it would have reached unbroken. Other data or parameters are refused. */
    bool resume;
} gb_train_options;

/* `params` and `options` may be NULL. The same data and parameters give the same model, byte for
 * byte, on every backend and with any number of threads. */
GB_API GB_MUST_USE gb_status gb_train(const gb_dataset *dataset, const gb_params *params,
                                      const gb_train_options *options, gb_model **model,
                                      gb_error *error);

typedef struct gb_cross_validation {
    size_t size;
    uint32_t fold_count;
    const uint32_t *folds;   /* Each row's. */
    gb_model *const *models; /* Model n was trained without fold n, and has its own history. */
    uint32_t best_rounds;    /* Those of each model. */
    /* Over the folds. The last series are those of the rows held out, such as "holdout-rmse". */
    gb_history means, deviations;
} gb_cross_validation;

/* Trains a model for each fold, all in step; `progress` and early stopping see the means. `folds`
 * gives each row's fold, from zero, or is NULL to deal the rows by `seed`, with groups kept whole
 * and classes spread evenly. There are no checkpoints. */
GB_API GB_MUST_USE gb_status gb_cross_validate(const gb_dataset *dataset, const gb_params *params,
                                               const gb_train_options *options, uint32_t fold_count,
                                               const uint32_t *folds, gb_cross_validation **result,
                                               gb_error *error);
GB_API void gb_cross_validation_destroy(gb_cross_validation *result);

/* ---- Models --------------------------------------------------------------------------------- */

typedef struct gb_model_info {
    size_t size;
    const gb_forest *forest;
    const gb_names *names; /* Never NULL in a description. */
    const char *objective; /* As the parameter spells it. */
    uint32_t trees_per_round;
    /* Zero unless the model classifies. With two classes and one output, that output is for the
     * second class; otherwise each class has its own. */
    uint32_t class_count;
    const double *class_labels; /* The label that each class had in training, rising. */
    uint32_t best_rounds;       /* How many rounds count unless a call says; zero for all. */
    gb_history history;
    /* Whether an entry that a sparse matrix leaves out is missing, as in XGBoost, or zero. */
    bool absent_is_missing;
} gb_model_info;

/* Valid for as long as the model is. */
GB_API const gb_model_info *gb_model_describe(const gb_model *model);

/* Makes a model from a copy of `info`, which is validated. The trees' depths need not be set. */
GB_API GB_MUST_USE gb_status gb_model_create(const gb_model_info *info, gb_model **model,
                                             gb_error *error);
GB_API void gb_model_destroy(gb_model *model);

/* Replaces the file in one step: a failure or a crash leaves the old one whole. */
GB_API GB_MUST_USE gb_status gb_model_save(const gb_model *model, const char *path,
                                           gb_error *error);

/* As gb_model_save, in the `format` "gb", "xgboost" (JSON) or "lightgbm" (text). Another library
 * gets the rounds that count by default. A model that it would score differently is refused. */
GB_API GB_MUST_USE gb_status gb_model_export(const gb_model *model, const char *format,
                                             const char *path, gb_error *error);

/* Reads our own format, XGBoost's JSON or UBJSON, LightGBM's text or CatBoost's JSON, whichever
 * the content is; so does gb_model_from_bytes. What cannot be reproduced exactly is refused. */
GB_API GB_MUST_USE gb_status gb_model_load(const char *path, gb_model **model, gb_error *error);

/* The content of the model's file, valid for as long as the model is. */
GB_API const void *gb_model_bytes(const gb_model *model, size_t *count);
GB_API GB_MUST_USE gb_status gb_model_from_bytes(const void *bytes, size_t count, gb_model **model,
                                                 gb_error *error);

/* ---- Predicting and explaining -------------------------------------------------------------- */

/* Rows that explanations are measured against, prepared for one model. */
typedef struct gb_background gb_background;

/* NULL stands for the defaults. */
typedef struct gb_run_options {
    size_t size;
    const char *backend;
    int32_t threads;
    uint32_t first_round, end_round; /* The rounds that count. An end of zero is the best. */
    bool margin;                     /* gb_predict: margins rather than probabilities. */
    /* The method of gb_explain and gb_explain_reasons. Without either of the next two it is exact
     * path-dependent SHAP. */
    bool approximate;                /* Saabas's method, which follows only the row's own paths. */
    const gb_background *background; /* Exact interventional SHAP against all of its rows. */
    const double *labels;            /* For GB_QUANTITY_LOG_LOSS: one per row, in host memory. */
    /* gb_predict: [row][output], added to the margins of a matrix in host memory; or NULL. */
    const double *offsets;
} gb_run_options;

/* Writes predictions[row][output], in the memory space of the matrix. They are the same bits on
 * every backend and for every size of batch. After the first call, one row allocates nothing. */
GB_API GB_MUST_USE gb_status gb_predict(const gb_model *model, const gb_matrix *matrix,
                                        const gb_run_options *options, double *predictions,
                                        gb_error *error);

/* Writes the index (gb_node.set) of the leaf that each row reaches in each tree of the rounds that
 * count to leaves[row][tree], in the memory space of the matrix. */
GB_API GB_MUST_USE gb_status gb_predict_leaves(const gb_model *model, const gb_matrix *matrix,
                                               const gb_run_options *options, uint32_t *leaves,
                                               gb_error *error);

/* Writes each feature's contribution to values[row][feature][output], in the memory space of the
 * matrix. A row's values and the base value add up to its margin, or to the quantity that the
 * background was prepared for. */
GB_API GB_MUST_USE gb_status gb_explain(const gb_model *model, const gb_matrix *matrix,
                                        const gb_run_options *options, float *values,
                                        gb_error *error);

/* Writes the margin expected of a row of which nothing is known, for each output; or, given a
 * background, the mean of its quantity over its rows. */
GB_API GB_MUST_USE gb_status gb_base_values(const gb_model *model, const gb_run_options *options,
                                            double *values, gb_error *error);

/* Writes exact path-dependent interaction values to values[row][feature][feature][output], in the
 * memory space of the matrix. Each matrix is symmetric, and its rows add up to the SHAP values. */
GB_API GB_MUST_USE gb_status gb_explain_interactions(const gb_model *model, const gb_matrix *matrix,
                                                     const gb_run_options *options, float *values,
                                                     gb_error *error);

/* ---- Backgrounds ---------------------------------------------------------------------------- */

/* Prepares a copy of all the rows of a host matrix, which has at least one, for the rounds in
 * `options`. Any number of threads and backends may then share it, in calls that name the same
 * model and rounds. It must be destroyed before the model is. */
GB_API GB_MUST_USE gb_status gb_background_create(const gb_model *model, const gb_matrix *matrix,
                                                  gb_quantity quantity,
                                                  const gb_run_options *options,
                                                  gb_background **background, gb_error *error);
GB_API void gb_background_destroy(gb_background *background);

/* The base value of a loss depends on the label, so this takes the place of gb_base_values: it
 * writes the mean loss of the background's rows at each of `count` labels. */
GB_API GB_MUST_USE gb_status gb_base_losses(const gb_background *background, const double *labels,
                                            int64_t count, double *losses, gb_error *error);

/* ---- Reason codes --------------------------------------------------------------------------- */

typedef enum gb_reason_order {
    GB_REASONS_LARGEST = 0, /* In magnitude. */
    GB_REASONS_HIGHEST = 1,
    GB_REASONS_LOWEST = 2,
} gb_reason_order;

typedef struct gb_reason_options {
    size_t size;
    uint32_t count; /* For each row and output: from one to the number of features or groups. */
    gb_reason_order order;
    const uint32_t *groups; /* Each feature's group, whose values are summed; or NULL. */
    uint32_t group_count;
} gb_reason_options;

typedef struct gb_reason {
    uint32_t index; /* Of the feature or group. */
    float value;
} gb_reason;

/* Writes the foremost of the values that gb_explain gives the rows of a host matrix to
 * reasons[row][output][place], without holding all of them at once. Of two that tie, the one with
 * the lower index comes first. */
GB_API GB_MUST_USE gb_status gb_explain_reasons(const gb_model *model, const gb_matrix *matrix,
                                                const gb_run_options *options,
                                                const gb_reason_options *choice, gb_reason *reasons,
                                                gb_error *error);

/* ---- Judging a model ------------------------------------------------------------------------ */

enum { GB_MOST_METRICS = 16 };

typedef struct gb_score {
    char name[48]; /* Such as "ndcg@10". */
    double value;  /* NaN where the metric has none, as for the AUC of one class. */
    bool maximise;
} gb_score;

typedef struct gb_scores {
    uint32_t count;
    gb_score metrics[GB_MOST_METRICS];
} gb_scores;

/* Measures a model on a table by `eval_metric`, or by its objective's usual metric,
 * to the same bits as training does. Other parameters of the objective, such as `quantile_alpha`,
 * default to the model's. `params` and `options` may be NULL. */
GB_API GB_MUST_USE gb_status gb_evaluate(const gb_model *model, const gb_dataset_source *source,
                                         const gb_params *params, const gb_run_options *options,
                                         gb_scores *scores, gb_error *error);

/* Totals over the splits that test a feature. Divide by `splits` for the means. */
typedef struct gb_importance {
    double gain, cover;
    uint64_t splits;
} gb_importance;

/* Writes one for each feature. */
GB_API GB_MUST_USE gb_status gb_importances(const gb_model *model, const gb_run_options *options,
                                            gb_importance *importances, gb_error *error);

#ifdef __cplusplus
}
#endif

#endif
