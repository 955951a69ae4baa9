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
    {{CHECK_RAGGED, 3, 3, 150}, 10, 30, 129},   {{CHECK_FULL, 4, 13, 2}, 5, 254, 50001},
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

static gb_status check_leaves(check_trial *trial, const inference_case *inference,
                              const gb_matrix *matrix, gb_run_options options) {
    const uint32_t end = options.end_round ? options.end_round : inference->rounds;
    const check_array array = {"predict.leaves", "the leaf", CHECK_U32, (size_t)matrix->rows,
                               (size_t)(end - options.first_round) * inference->outputs};
    const size_t bytes = array.rows * array.columns * sizeof(uint32_t);
    uint32_t *leaves[CHECK_SIDES];
    for (int index = 0; index < CHECK_SIDES; index++) {
        leaves[index] = check_output(trial, array.rows * array.columns, sizeof(uint32_t));
        options = on_side(&trial->sides[index], options);
        GB_TRY(CHECK_CALL(
            &trial->sides[index], array.slot,
            gb_predict_leaves(inference->model, matrix, &options, leaves[index], &trial->error)));
        GB_TRY(check_guards(trial, array.slot, leaves[index], bytes));
    }
    return check_equal(trial, &array, leaves[CHECK_REFERENCE], leaves[CHECK_SUBJECT]);
}

/* A way to explain, and what it writes. */
typedef struct explanation {
    gb_status (*call)(const gb_model *, const gb_matrix *, const gb_run_options *, float *,
                      gb_error *);
    const char *slot, *first_slots; /* The latter for the first call, which has one row. */
    size_t row_size;
} explanation;

static gb_status explain(check_side *side, const inference_case *inference, const explanation *way,
                         const gb_matrix *matrix, gb_run_options options, float **values) {
    check_trial *const trial = side->trial;
    const size_t count = (size_t)matrix->rows * way->row_size;
    *values = check_output(trial, count, sizeof **values);
    options = on_side(side, options);
    GB_TRY(CHECK_CALL(side, matrix->rows > 1 ? way->slot : way->first_slots,
                      way->call(inference->model, matrix, &options, *values, &trial->error)));
    return check_guards(trial, way->slot, *values, count * sizeof **values);
}

static gb_status compare_values(check_trial *trial, const inference_case *inference,
                                const explanation *way, const gb_matrix *matrix,
                                gb_run_options options) {
    float *expected, *found, *again;
    GB_TRY(explain(&trial->sides[CHECK_REFERENCE], inference, way, matrix, options, &expected));
    GB_TRY(explain(&trial->sides[CHECK_SUBJECT], inference, way, matrix, options, &found));
    check_array array = {way->slot, "the value", CHECK_F32, (size_t)matrix->rows, way->row_size};
    GB_TRY(check_close(trial, &array, expected, found, SHAP_TOLERANCE, SHAP_LEAST_SCALE));
    if (trial->timed) return GB_OK;

    GB_TRY(explain(&trial->sides[CHECK_SUBJECT], inference, way, matrix, options, &again));
    array.name = "on a second call, the value";
    return check_equal(trial, &array, found, again);
}

static gb_status check_explanations(check_trial *trial, const inference_case *inference,
                                    const gb_matrix *matrix, gb_run_options options) {
    const size_t features = (size_t)matrix->columns, row_size = features * inference->outputs;
    explanation way = {gb_explain, "shap.run", "shap.create or shap.run", row_size};
    options.approximate = trial->check->options & GB_OPTION_APPROXIMATE;
    if (options.approximate)
        way = (explanation){gb_explain, "shap.approximate",
                            "shap.create_method or shap.approximate", row_size};
    if (trial->check->options & GB_OPTION_INTERACTIONS)
        way = (explanation){gb_explain_interactions, "shap.interactions",
                            "shap.create_method or shap.interactions", features * row_size};
    return compare_values(trial, inference, &way, matrix, options);
}

static void destroy_background(check_side *side, void *background) {
    (void)side;
    gb_background_destroy(background);
}

static const double *draw_labels(check_trial *trial, const inference_case *inference,
                                 int64_t rows) {
    double *const labels = check_allocate(trial, (size_t)rows, sizeof *labels);
    for (int64_t row = 0; row < rows; row++)
        labels[row] = trial->check->link == GB_LINK_SOFTMAX ? check_below(trial, inference->outputs)
                                                            : check_uniform(trial, 0, 1);
    return labels;
}

/* Small backgrounds leave the deeper leaves without tables. Under the identity link the
 * probability is the margin. */
static gb_status check_interventions(check_trial *trial, const inference_case *inference,
                                     const gb_matrix *matrix, gb_run_options options) {
    const gb_link link = trial->check->link;
    const bool loss = !trial->timed && (link == GB_LINK_SOFTMAX || inference->outputs == 1) &&
                      check_one_in(trial, link == GB_LINK_IDENTITY ? 8 : 2);
    const gb_quantity quantity = loss ? GB_QUANTITY_LOG_LOSS : GB_QUANTITY_PROBABILITY;
    const uint32_t most = GB_MIN(inference->table.rows, link == GB_LINK_IDENTITY && !loss ? 40 : 5);
    const uint32_t rows = trial->timed ? most : check_between(trial, 1, most);
    const gb_matrix sample =
        check_draw_matrix(trial, &inference->table, inference->table.rows - rows, rows);
    check_describe(trial, " against %" PRIu32 " rows%s", rows, loss ? " for the loss" : "");

    check_side *const side = &trial->sides[CHECK_REFERENCE];
    gb_background *background;
    GB_TRY(gb_background_create(inference->model, &sample, quantity, &options, &background,
                                &trial->error));
    check_defer(side, destroy_background, background);
    options.background = background;
    options.labels = draw_labels(trial, inference, matrix->rows);
    const explanation way = {gb_explain, "shap.interventional",
                             "shap.create_method or shap.interventional",
                             (size_t)matrix->columns * (loss ? 1 : inference->outputs)};
    return compare_values(trial, inference, &way, matrix, options);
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

static inference_shape shape_of(const check_trial *trial) {
    return trial->timed ? timed_shape : shapes[trial->index % GB_COUNT_OF(shapes)];
}

static gb_status run_predict(check_trial *trial) {
    return run_batches(trial, shape_of(trial), check_predictions);
}

static gb_status run_leaves(check_trial *trial) {
    return run_batches(trial, shape_of(trial), check_leaves);
}

/* The reference takes long over a row, so the shapes with much work in them get fewer rows. */
static gb_status run_shap(check_trial *trial) {
    inference_shape shape = shape_of(trial);
    const check_forest_shape *const forest = &shape.forest;
    const bool interactions = trial->check->options & GB_OPTION_INTERACTIONS;
    if (interactions) shape.features = GB_MIN(shape.features, 40);
    const double depth = GB_MIN(forest->depth, shape.features) + 1;
    const double growth[] = {[CHECK_FULL] = 2, [CHECK_RAGGED] = 1.3, [CHECK_CHAIN] = 1};
    const double leaves = pow(growth[forest->outline], forest->depth) + forest->depth;
    const double rows =
        2e7 / (forest->rounds * forest->outputs * leaves * pow(depth, 2 + interactions));
    shape.rows =
        trial->timed ? (interactions ? 200 : 1000) : (uint32_t)GB_MIN(rows + 2, shape.rows);
    return run_batches(trial, shape, check_explanations);
}

static gb_status run_interventional(check_trial *trial) {
    inference_shape shape = shape_of(trial);
    if (trial->check->link == GB_LINK_SOFTMAX)
        shape.forest.outputs = GB_MIN(shape.forest.outputs, 5);
    shape.rows = GB_MIN(shape.rows, trial->timed ? 1000 : 300);
    return run_batches(trial, shape, check_interventions);
}

enum { QUICK = QUICK_SHAPES, LINKED = QUICK + 2, ALL = GB_COUNT_OF(shapes) };
enum { MIXED = GB_OPTION_CATEGORICAL | GB_OPTION_ZERO_IS_MISSING };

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
    {"predict.mixed", run_predict, 7, ALL, .job = GB_JOB_PREDICT, .options = MIXED},
    {"predict.leaves", run_leaves, QUICK, ALL, .timed = "predict.leaves", .job = GB_JOB_PREDICT,
     .options = GB_OPTION_LEAVES},
    {"predict.leaves.mixed", run_leaves, 7, QUICK, .job = GB_JOB_PREDICT,
     .options = GB_OPTION_LEAVES | MIXED},
    {"shap.numeric", run_shap, QUICK, ALL, .timed = "shap.run", .job = GB_JOB_EXPLAIN},
    {"shap.categorical", run_shap, 7, ALL, .job = GB_JOB_EXPLAIN, .options = GB_OPTION_CATEGORICAL},
    {"shap.zero_is_missing", run_shap, 7, QUICK + 1, .job = GB_JOB_EXPLAIN,
     .options = GB_OPTION_ZERO_IS_MISSING},
    {"shap.approximate", run_shap, QUICK, ALL, .timed = "shap.approximate", .job = GB_JOB_EXPLAIN,
     .options = GB_OPTION_APPROXIMATE},
    {"shap.approximate.mixed", run_shap, 7, QUICK, .job = GB_JOB_EXPLAIN,
     .options = GB_OPTION_APPROXIMATE | MIXED},
    {"shap.interactions", run_shap, QUICK, ALL, .timed = "shap.interactions", .job = GB_JOB_EXPLAIN,
     .options = GB_OPTION_INTERACTIONS},
    {"shap.interactions.mixed", run_shap, 7, QUICK, .job = GB_JOB_EXPLAIN,
     .options = GB_OPTION_INTERACTIONS | MIXED},
    {"shap.interventional", run_interventional, QUICK, ALL, .timed = "shap.interventional",
     .job = GB_JOB_EXPLAIN, .options = GB_OPTION_BACKGROUND},
    {"shap.interventional.mixed", run_interventional, 7, QUICK, .job = GB_JOB_EXPLAIN,
     .options = GB_OPTION_BACKGROUND | MIXED},
    {"shap.interventional.logistic", run_interventional, 7, LINKED, .job = GB_JOB_EXPLAIN,
     .link = GB_LINK_LOGISTIC, .options = GB_OPTION_BACKGROUND},
    {"shap.interventional.softmax", run_interventional, 4, LINKED, .job = GB_JOB_EXPLAIN,
     .link = GB_LINK_SOFTMAX, .options = GB_OPTION_BACKGROUND},
    {0},
};
