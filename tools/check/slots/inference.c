/* The prediction and SHAP groups. These go through gb.h, since the core makes the plans. */
#include "compare.h"
#include "draw/forest.h"
#include "guard.h"
#include "slots/slots.h"

#include "gb_link.h"

#include <inttypes.h>

/* The few values of a small batch may all be what is left of leaves that nearly cancel, where
 * float32 cannot be exact to five digits. So the largest value counts as at least a tenth of a
 * leaf. */
#define SHAP_TOLERANCE 1e-5
#define SHAP_LEAST_SCALE 0.1f

typedef struct inference_shape {
    check_forest_shape forest;
    uint32_t features, most_cuts;
    uint32_t rows; /* Of the largest batch. */
} inference_shape;

enum { QUICK_SHAPES = 10 };
static const inference_shape shapes[] = {
    {{CHECK_FULL, 0, 3, 1}, 2, 1, 70},          {{CHECK_FULL, 1, 1, 1}, 1, 1, 33},
    {{CHECK_FULL, 1, 70, 2}, 5, 40, 130},       {{CHECK_FULL, 3, 9, 3}, 7, 20, 257},
    {{CHECK_FULL, 6, 3, 1}, 2, 254, 65},        {{CHECK_RAGGED, 7, 12, 1}, 33, 10, 100},
    {{CHECK_RAGGED, 13, 3, 2}, 12, 100, 40},    {{CHECK_CHAIN, 20, 2, 1}, 40, 64, 35},
    {{CHECK_FULL, 8, 3, 1}, 1, 2000, 20},       {{CHECK_RAGGED, 4, 30, 1}, 400, 5, 20},
    {{CHECK_FULL, 2, 20, 1}, 9, 254, 5003},     {{CHECK_FULL, 4, 8, 26}, 16, 15, 300},
    {{CHECK_FULL, 6, 40, 1}, 28, 254, 1100},    {{CHECK_FULL, 8, 10, 1}, 28, 254, 600},
    {{CHECK_FULL, 9, 4, 1}, 50, 254, 300},      {{CHECK_FULL, 12, 2, 1}, 3, 5000, 270},
    {{CHECK_RAGGED, 24, 10, 1}, 60, 300, 520},  {{CHECK_CHAIN, 33, 4, 1}, 300, 64, 260},
    {{CHECK_CHAIN, 64, 2, 2}, 500, 64, 130},    {{CHECK_CHAIN, 300, 2, 1}, 6, 1000, 130},
    {{CHECK_RAGGED, 5, 1200, 1}, 20, 254, 140}, {{CHECK_FULL, 5, 150, 1}, 3000, 4, 70},
    {{CHECK_RAGGED, 3, 3, 150}, 10, 30, 129},
};
static const inference_shape timed_shape = {{CHECK_FULL, 6, 100, 1}, 28, 254, 50000};

typedef struct inference_case {
    check_table table;
    gb_model *model;
    uint32_t outputs, rounds;
} inference_case;

typedef gb_status batch_check(check_trial *trial, const inference_case *inference,
                              const gb_matrix *matrix, gb_run_options options);

static gb_status create_model(check_trial *trial, const gb_forest *forest, gb_model **model) {
    const gb_model_info info = {.size = sizeof info,
                                .forest = forest,
                                .objective = "reg:squarederror",
                                .trees_per_round = forest->outputs};
    check_side *const side = &trial->sides[CHECK_REFERENCE];
    GB_TRY(CHECK_CALL(side, "gb_model_create", gb_model_create(&info, model, &trial->error)));
    check_defer(side, check_model_destroy, *model);
    return GB_OK;
}

static gb_run_options on_side(const check_side *side, gb_run_options options) {
    options.backend = side->backend;
    options.threads = side->threads;
    return options;
}

static gb_status check_predictions(check_trial *trial, const inference_case *inference,
                                   const gb_matrix *matrix, gb_run_options options) {
    const check_array array = {"predict.run", "the prediction", CHECK_F64, (size_t)matrix->rows,
                               inference->outputs};
    const size_t count = array.rows * array.columns;
    double *predictions[CHECK_SIDES];
    for (int index = 0; index < CHECK_SIDES; index++) {
        check_side *const side = &trial->sides[index];
        double *const output = predictions[index] = check_output(trial, count, sizeof *output);
        options = on_side(side, options);
        GB_TRY(CHECK_CALL(side, matrix->rows > 1 ? array.slot : "predict.create or predict.run",
                          gb_predict(inference->model, matrix, &options, output, &trial->error)));
        GB_TRY(check_guards(trial, array.slot, output, count * sizeof *output));
    }
    return check_equal(trial, &array, predictions[CHECK_REFERENCE], predictions[CHECK_SUBJECT]);
}

static gb_status explain(check_side *side, const inference_case *inference, const gb_matrix *matrix,
                         gb_run_options options, float **values) {
    check_trial *const trial = side->trial;
    const size_t count = (size_t)(matrix->rows * matrix->columns) * inference->outputs;
    *values = check_output(trial, count, sizeof **values);
    options = on_side(side, options);
    GB_TRY(CHECK_CALL(side, matrix->rows > 1 ? "shap.run" : "shap.create or shap.run",
                      gb_explain(inference->model, matrix, &options, *values, &trial->error)));
    return check_guards(trial, "shap.run", *values, count * sizeof **values);
}

static gb_status check_explanations(check_trial *trial, const inference_case *inference,
                                    const gb_matrix *matrix, gb_run_options options) {
    float *expected, *found, *again;
    GB_TRY(explain(&trial->sides[CHECK_REFERENCE], inference, matrix, options, &expected));
    GB_TRY(explain(&trial->sides[CHECK_SUBJECT], inference, matrix, options, &found));
    check_array array = {"shap.run", "the value", CHECK_F32, (size_t)matrix->rows,
                         (size_t)matrix->columns * inference->outputs};
    GB_TRY(check_close(trial, &array, expected, found, SHAP_TOLERANCE, SHAP_LEAST_SCALE));
    if (trial->timed) return GB_OK;

    GB_TRY(explain(&trial->sides[CHECK_SUBJECT], inference, matrix, options, &again));
    array.name = "on a second call, the value";
    return check_equal(trial, &array, found, again);
}

static gb_run_options draw_options(check_trial *trial, uint32_t rounds) {
    gb_run_options options = {.size = sizeof options};
    options.first_round = check_below(trial, rounds);
    options.end_round = check_between(trial, GB_MAX(options.first_round, 1), rounds);
    options.margin = check_one_in(trial, 4);
    check_describe(trial, " in rounds %" PRIu32 ":%" PRIu32, options.first_round,
                   options.end_round);
    return options;
}

/* One row comes first, so that in a benchmark it bears the cost of creation. */
static gb_status run_batches(check_trial *trial, inference_shape shape, batch_check *check_batch) {
    if (gb_link_mixes(trial->check->link)) shape.forest.outputs += shape.forest.outputs == 1;
    inference_case inference = {.outputs = shape.forest.outputs, .rounds = shape.forest.rounds};
    inference.table = check_draw_table(trial, shape.rows, shape.features, shape.most_cuts);
    const gb_forest forest = check_draw_forest(trial, &inference.table, &shape.forest);
    GB_TRY(create_model(trial, &forest, &inference.model));

    const uint32_t sizes[] = {1, shape.rows, check_between(trial, 1, GB_MIN(shape.rows, 9)),
                              check_between(trial, 1, shape.rows / 2)};
    for (size_t batch = 0; batch < (trial->timed ? 2 : GB_COUNT_OF(sizes)); batch++) {
        const uint32_t first = check_between(trial, 0, shape.rows - sizes[batch]);
        const gb_matrix matrix = check_draw_matrix(trial, &inference.table, first, sizes[batch]);
        const gb_run_options whole = {.size = sizeof whole};
        GB_TRY(check_batch(trial, &inference, &matrix,
                           batch < 2 ? whole : draw_options(trial, inference.rounds)));
    }
    return GB_OK;
}

static gb_status run_predict(check_trial *trial) {
    const inference_shape *const shape = &shapes[trial->index % GB_COUNT_OF(shapes)];
    return run_batches(trial, trial->timed ? timed_shape : *shape, check_predictions);
}

/* The reference takes long over a row, so the shapes with much work in them get fewer rows. */
static gb_status run_shap(check_trial *trial) {
    inference_shape shape = trial->timed ? timed_shape : shapes[trial->index % GB_COUNT_OF(shapes)];
    const check_forest_shape *const forest = &shape.forest;
    const double depth = GB_MIN(forest->depth, shape.features) + 1;
    const double growth[] = {[CHECK_FULL] = 2, [CHECK_RAGGED] = 1.3, [CHECK_CHAIN] = 1};
    const double leaves = pow(growth[forest->outline], forest->depth) + forest->depth;
    const double rows = 2e7 / (forest->rounds * forest->outputs * leaves * depth * depth);
    shape.rows = trial->timed ? 1000 : (uint32_t)GB_MIN(rows + 2, shape.rows);
    return run_batches(trial, shape, check_explanations);
}

enum { QUICK = QUICK_SHAPES, LINKED = QUICK + 2, ALL = GB_COUNT_OF(shapes) };

const check_definition check_inference[] = {
    {"predict.identity", run_predict, QUICK, 2 * ALL, .timed = "predict.run",
     .job = GB_JOB_PREDICT},
    {"predict.logistic", run_predict, 4, LINKED, .job = GB_JOB_PREDICT, .link = GB_LINK_LOGISTIC},
    {"predict.softmax", run_predict, 4, ALL, .job = GB_JOB_PREDICT, .link = GB_LINK_SOFTMAX},
    {"predict.exp", run_predict, 4, LINKED, .job = GB_JOB_PREDICT, .link = GB_LINK_EXP},
    {"predict.step", run_predict, 4, LINKED, .job = GB_JOB_PREDICT, .link = GB_LINK_STEP},
    {"predict.sorted", run_predict, 4, LINKED, .job = GB_JOB_PREDICT, .link = GB_LINK_SORTED},
    {"predict.gaps", run_predict, 4, LINKED, .job = GB_JOB_PREDICT, .link = GB_LINK_GAPS},
    {"predict.categorical", run_predict, QUICK, ALL, .job = GB_JOB_PREDICT,
     .options = GB_OPTION_CATEGORICAL},
    {"predict.zero_is_missing", run_predict, QUICK, ALL, .job = GB_JOB_PREDICT,
     .options = GB_OPTION_ZERO_IS_MISSING},
    {"predict.mixed", run_predict, 7, ALL, .job = GB_JOB_PREDICT,
     .options = GB_OPTION_CATEGORICAL | GB_OPTION_ZERO_IS_MISSING},
    {"shap.numeric", run_shap, QUICK, ALL, .timed = "shap.run", .job = GB_JOB_EXPLAIN},
    {"shap.categorical", run_shap, 7, ALL, .job = GB_JOB_EXPLAIN, .options = GB_OPTION_CATEGORICAL},
    {"shap.zero_is_missing", run_shap, 7, QUICK + 1, .job = GB_JOB_EXPLAIN,
     .options = GB_OPTION_ZERO_IS_MISSING},
    {0},
};
