#include "backend/trial.h"

#include "backend/last_used.h"
#include "backend/registry.h"
#include "base/error.h"
#include "base/log.h"
#include "base/memory.h"
#include "gb_random.h"
#include "gb_support.h"

#include <math.h>

/* Sizes that fill more than one tile, wave or vector of any backend, and leave a remainder. */
enum { ROWS = 331, FEATURES = 37, MOST_OUTPUTS = 3, EXPLAINED_ROWS = 67 };
enum { BACKGROUND_ROWS = 5 };

/* One small model's worth of the test. The backend takes those that it says it can do. */
typedef struct exercise {
    const char *objective_name;
    gb_objective objective;
    gb_link link;
    int classes; /* Zero for a regression. */
} exercise;

static const exercise exercises[] = {
    {"reg:squarederror", GB_OBJECTIVE_SQUARED_ERROR, GB_LINK_IDENTITY, 0},
    {"binary:logistic", GB_OBJECTIVE_LOGISTIC, GB_LINK_LOGISTIC, 2},
    {"multi:softprob", GB_OBJECTIVE_SOFTMAX, GB_LINK_SOFTMAX, MOST_OUTPUTS},
};

/* Arrays of two hold the witness's, then the candidate's. */
enum { WITNESS, CANDIDATE };

/* What one side gives in one comparison, and zeros after it. */
typedef union results {
    float values[EXPLAINED_ROWS * FEATURES * FEATURES * MOST_OUTPUTS]; /* The most of any. */
    double alignment;
} results;

typedef struct workspace {
    const char *backends[2];
    float values[ROWS][FEATURES];
    double labels[ROWS];
    results found[2];
} workspace;

/* ---- The table and its model ---------------------------------------------------------------- */

static void fill_table(workspace *work, int classes) {
    for (int row = 0; row < ROWS; row++) {
        int signal = 0;
        for (int feature = 0; feature < FEATURES; feature++) {
            const int level = (int)(gb_random(row, feature) % 50);
            work->values[row][feature] = level == 0 ? NAN : (float)level / 8 - 3;
            if (feature % 12 == 0) signal += level;
        }
        work->labels[row] = classes ? signal / 50 % classes : signal;
    }
}

static gb_status set_parameters(gb_params *params, const exercise *task, const char *backend,
                                gb_error *error) {
    GB_TRY(gb_params_set(params, "backend", backend, error));
    GB_TRY(gb_params_set(params, "objective", task->objective_name, error));
    GB_TRY(gb_params_set(params, "threads", "1", error));
    GB_TRY(gb_params_set(params, "rounds", "3", error));
    return gb_params_set(params, "max_depth", "4", error);
}

static gb_status train(const workspace *work, const exercise *task, int side, gb_model **model,
                       gb_error *error) {
    const gb_matrix matrix = gb_matrix_dense(work->values, GB_FLOAT32, ROWS, FEATURES);
    const gb_dataset_source source = {sizeof source, &matrix, work->labels, NULL, NULL};
    gb_params *params;
    gb_dataset *dataset = NULL;
    GB_TRY(gb_params_create(&params, error));
    gb_status status = set_parameters(params, task, work->backends[side], error);
    if (status == GB_OK) status = gb_dataset_create(&source, params, &dataset, error);
    if (status == GB_OK) status = gb_train(dataset, params, NULL, model, error);
    gb_dataset_destroy(dataset);
    gb_params_destroy(params);
    return status;
}

/* ---- Comparisons ---------------------------------------------------------------------------- */

static gb_status differ(const workspace *work, const exercise *task, const char *what,
                        gb_error *error) {
    return GB_FAIL(error, GB_ERROR_UNAVAILABLE, "with %s, its %s differ from those of %s",
                   task->objective_name, what, work->backends[WITNESS]);
}

static gb_status compare_models(const workspace *work, const exercise *task,
                                const gb_model *expected, gb_error *error) {
    gb_model *model;
    GB_TRY(train(work, task, CANDIDATE, &model, error));
    size_t count, expected_count;
    const void *const bytes = gb_model_bytes(model, &count);
    const void *const expected_bytes = gb_model_bytes(expected, &expected_count);
    const bool equal = count == expected_count && memcmp(bytes, expected_bytes, count) == 0;
    gb_model_destroy(model);
    return equal ? GB_OK : differ(work, task, "trees", error);
}

/* One comparison for each slot that runs a model. Both ways of taking a background count: tables
 * for the margin, and pairs of rows for a probability. */
typedef struct comparison {
    const char *name;
    gb_job job;
    uint32_t option;
    gb_quantity quantity;
} comparison;

static const comparison comparisons[] = {
    {"predictions", GB_JOB_PREDICT},
    {"leaves", GB_JOB_PREDICT, GB_OPTION_LEAVES},
    {"SHAP values", GB_JOB_EXPLAIN},
    {"approximate values", GB_JOB_EXPLAIN, GB_OPTION_APPROXIMATE},
    {"interaction values", GB_JOB_EXPLAIN, GB_OPTION_INTERACTIONS},
    {"values against a background", GB_JOB_EXPLAIN, GB_OPTION_BACKGROUND, GB_QUANTITY_MARGIN},
    {"explained probabilities", GB_JOB_EXPLAIN, GB_OPTION_BACKGROUND, GB_QUANTITY_PROBABILITY},
};

static gb_status explain_against(const gb_model *model, const gb_matrix *matrix,
                                 gb_quantity quantity, gb_run_options options, float *values,
                                 gb_error *error) {
    gb_matrix others = *matrix;
    others.rows = BACKGROUND_ROWS;
    gb_background *background;
    GB_TRY(gb_background_create(model, &others, quantity, &options, &background, error));
    options.background = background;
    const gb_status status = gb_explain(model, matrix, &options, values, error);
    gb_background_destroy(background);
    return status;
}

static gb_status run(workspace *work, const gb_model *model, const comparison *kind, int side,
                     gb_error *error) {
    const int rows = kind->job == GB_JOB_PREDICT ? ROWS : EXPLAINED_ROWS;
    const gb_matrix matrix = gb_matrix_dense(work->values, GB_FLOAT32, rows, FEATURES);
    const gb_run_options options = {sizeof options, .backend = work->backends[side], .threads = 1,
                                    .approximate = kind->option == GB_OPTION_APPROXIMATE};
    void *const found = memset(&work->found[side], 0, sizeof(results));
    switch (kind->option) {
    case GB_OPTION_LEAVES: return gb_predict_leaves(model, &matrix, &options, found, error);
    case GB_OPTION_INTERACTIONS:
        return gb_explain_interactions(model, &matrix, &options, found, error);
    case GB_OPTION_BACKGROUND:
        return explain_against(model, &matrix, kind->quantity, options, found, error);
    default:
        return kind->job == GB_JOB_PREDICT ? gb_predict(model, &matrix, &options, found, error)
                                           : gb_explain(model, &matrix, &options, found, error);
    }
}

/* Each side's explanations may be off by 1e-5 of the largest value. */
static bool agree(const results *expected, const results *given, gb_job job) {
    if (job == GB_JOB_PREDICT)
        return memcmp((const char *)expected, (const char *)given, sizeof *given) == 0;
    float largest = 0;
    for (size_t index = 0; index < GB_COUNT_OF(expected->values); index++)
        largest = GB_MAX(largest, fabsf(expected->values[index]));
    bool close = true;
    for (size_t index = 0; index < GB_COUNT_OF(expected->values); index++)
        close &= fabsf(given->values[index] - expected->values[index]) <= 2e-5F * largest;
    return close;
}

static gb_status compare_results(workspace *work, const exercise *task, const gb_model *model,
                                 const gb_plugin *table, gb_job job, gb_error *error) {
    for (const comparison *kind = comparisons; kind < comparisons + GB_COUNT_OF(comparisons);
         kind++) {
        if (kind->job != job || kind->option & ~table->options) continue;
        GB_TRY(run(work, model, kind, WITNESS, error));
        GB_TRY(run(work, model, kind, CANDIDATE, error));
        if (!agree(&work->found[WITNESS], &work->found[CANDIDATE], job))
            return differ(work, task, kind->name, error);
    }
    return GB_OK;
}

static gb_status run_exercise(workspace *work, const exercise *task, const gb_plugin *table,
                              gb_job job, gb_error *error) {
    fill_table(work, task->classes);
    gb_model *model;
    GB_TRY(train(work, task, WITNESS, &model, error));
    const gb_status status = job == GB_JOB_TRAIN
                                 ? compare_models(work, task, model, error)
                                 : compare_results(work, task, model, table, job, error);
    gb_model_destroy(model);
    return status;
}

/* ---- The test ------------------------------------------------------------------------------- */

static bool offers(const gb_plugin *table, const exercise *task, gb_job job) {
    if (job == GB_JOB_TRAIN) return table->objectives >> task->objective & 1;
    return job == GB_JOB_EXPLAIN || table->links >> task->link & 1;
}

static gb_status find_witness(const char **name, gb_error *error) {
    const gb_modules *ranked;
    GB_TRY(gb_registry_ranked(GB_REACH_LIKELY, &ranked, error));
    for (size_t index = 0; index < ranked->count; index++) {
        const gb_module *const module = ranked->items[index];
        const gb_plugin *const table = &module->table;
        *name = module->name;
        if (!gb_module_problem(module) && table->proven && table->space == GB_SPACE_HOST &&
            table->histogram && table->predict && table->shap)
            return GB_OK;
    }
    return GB_FAIL(error, GB_ERROR_UNAVAILABLE,
                   "there is no built-in CPU backend to compare it with; name it to use it anyway");
}

static gb_status run_exercises(workspace *work, const gb_backend *backend, gb_job job,
                               gb_error *error) {
    work->backends[CANDIDATE] = backend->name;
    GB_TRY(find_witness(&work->backends[WITNESS], error));
    for (size_t index = 0; index < GB_COUNT_OF(exercises); index++)
        if (offers(backend->table, &exercises[index], job))
            GB_TRY(run_exercise(work, &exercises[index], backend->table, job, error));
    return GB_OK;
}

typedef struct trial {
    const gb_backend *backend;
    gb_job job;
} trial;

/* Both backends are named in every call, so no call comes back here. None of them counts as the
 * user's latest job. */
static gb_status hold_trial(void *context, gb_error *error) {
    const trial *const held = context;
    gb_say(GB_LOG_DEBUG, "testing %s for %s", held->backend->name, gb_job_name(held->job));
    workspace *const work = gb_allocate(1, sizeof *work);
    if (!work) return GB_OUT_OF_MEMORY(error);
    const char *const last_used = gb_backend_last_used();
    const gb_status status = run_exercises(work, held->backend, held->job, error);
    gb_last_used_set(last_used);
    gb_release(work);
    return gb_error_context(status, error, "it failed the known-answer test for %s",
                            gb_job_name(held->job));
}

gb_status gb_trial_run(gb_module_device *device, gb_job job, gb_error *error) {
    trial held = {&device->backend, job};
    return gb_once_run(&device->trials[job], hold_trial, &held, error);
}
