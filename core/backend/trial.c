#include "backend/trial.h"

#include "backend/registry.h"
#include "base/error.h"
#include "base/last_used.h"
#include "base/log.h"
#include "base/memory.h"
#include "gb_random.h"
#include "gb_support.h"

#include <math.h>

/* Sizes that fill more than one tile, wave or vector of any backend, and leave a remainder. */
enum { ROWS = 331, FEATURES = 37, MOST_OUTPUTS = 3, EXPLAINED_ROWS = 67 };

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

/* Arrays of two hold the witness's results, then the candidate's. */
enum { WITNESS, CANDIDATE };

typedef struct workspace {
    const char *backends[2];
    float values[ROWS][FEATURES];
    double labels[ROWS];
    double predictions[2][ROWS * MOST_OUTPUTS];
    float shap_values[2][EXPLAINED_ROWS * FEATURES * MOST_OUTPUTS];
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

/* ---- One comparison for each job ------------------------------------------------------------ */

static gb_status compare_models(const workspace *work, const exercise *task,
                                const gb_model *expected, bool *equal, gb_error *error) {
    gb_model *model;
    GB_TRY(train(work, task, CANDIDATE, &model, error));
    size_t count, expected_count;
    const void *const bytes = gb_model_bytes(model, &count);
    const void *const expected_bytes = gb_model_bytes(expected, &expected_count);
    *equal = count == expected_count && memcmp(bytes, expected_bytes, count) == 0;
    gb_model_destroy(model);
    return GB_OK;
}

static gb_run_options options_for(const workspace *work, int side) {
    return (gb_run_options){sizeof(gb_run_options), .backend = work->backends[side], .threads = 1};
}

static gb_status compare_predictions(workspace *work, const gb_model *model, bool *equal,
                                     gb_error *error) {
    const gb_matrix matrix = gb_matrix_dense(work->values, GB_FLOAT32, ROWS, FEATURES);
    for (int side = WITNESS; side <= CANDIDATE; side++) {
        const gb_run_options options = options_for(work, side);
        GB_TRY(gb_predict(model, &matrix, &options, work->predictions[side], error));
    }
    *equal = true;
    for (size_t index = 0; index < GB_COUNT_OF(work->predictions[0]); index++)
        *equal &= work->predictions[CANDIDATE][index] == work->predictions[WITNESS][index];
    return GB_OK;
}

/* Each side may be off by 1e-5 of the largest value. */
static gb_status compare_explanations(workspace *work, const gb_model *model, bool *equal,
                                      gb_error *error) {
    const gb_matrix matrix = gb_matrix_dense(work->values, GB_FLOAT32, EXPLAINED_ROWS, FEATURES);
    for (int side = WITNESS; side <= CANDIDATE; side++) {
        const gb_run_options options = options_for(work, side);
        GB_TRY(gb_explain(model, &matrix, &options, work->shap_values[side], error));
    }
    const float *const expected = work->shap_values[WITNESS];
    float largest = 0;
    for (size_t index = 0; index < GB_COUNT_OF(work->shap_values[0]); index++)
        largest = fmaxf(largest, fabsf(expected[index]));
    *equal = true;
    for (size_t index = 0; index < GB_COUNT_OF(work->shap_values[0]); index++)
        *equal &= fabsf(work->shap_values[CANDIDATE][index] - expected[index]) <= 2e-5F * largest;
    return GB_OK;
}

static gb_status run_exercise(workspace *work, const exercise *task, gb_job job, gb_error *error) {
    fill_table(work, task->classes);
    memset(work->predictions, 0, sizeof work->predictions);
    memset(work->shap_values, 0, sizeof work->shap_values);
    gb_model *model;
    GB_TRY(train(work, task, WITNESS, &model, error));
    bool equal = false;
    const gb_status status = job == GB_JOB_TRAIN ? compare_models(work, task, model, &equal, error)
                             : job == GB_JOB_PREDICT
                                 ? compare_predictions(work, model, &equal, error)
                                 : compare_explanations(work, model, &equal, error);
    gb_model_destroy(model);
    if (status != GB_OK || equal) return status;
    return GB_FAIL(error, GB_ERROR_UNAVAILABLE, "with %s, its results differ from those of %s",
                   task->objective_name, work->backends[WITNESS]);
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
            GB_TRY(run_exercise(work, &exercises[index], job, error));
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
