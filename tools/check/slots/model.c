/* All the training slots together, as the core drives them: the model files must be equal. */
#include "compare.h"
#include "draw/resident.h"
#include "slots/slots.h"

#include <inttypes.h>
#include <math.h>

typedef struct model_shape {
    uint32_t rows, features, classes;
    const char *rounds, *max_depth, *max_bin;
} model_shape;

enum { QUICK_SHAPES = 3 };
static const model_shape shapes[] = {
    {20, 3, 2, "3", "3", "256"},    {700, 9, 3, "4", "5", "32"},   {300, 35, 4, "2", "3", "256"},
    {5000, 28, 3, "6", "6", "256"}, {2000, 5, 7, "3", "16", "64"}, {500, 4, 3, "70", "2", "16"},
    {70001, 6, 3, "2", "4", "255"},
};
static const model_shape timed_shape = {100000, 28, 3, "5", "8", "256"};

static const char *const objective_names[] = {[GB_OBJECTIVE_SQUARED_ERROR] = "reg:squarederror",
                                              [GB_OBJECTIVE_LOGISTIC] = "binary:logistic",
                                              [GB_OBJECTIVE_SOFTMAX] = "multi:softprob",
                                              [GB_OBJECTIVE_ABSOLUTE_ERROR] = "reg:absoluteerror"};

typedef struct setting {
    const char *name, *value;
} setting;

static const setting rules[] = {
    {"learning_rate", "0.7"}, {"reg_lambda", "0"},          {"reg_alpha", "0.25"},
    {"gamma", "0.1"},         {"min_child_weight", "0.01"}, {"max_delta_step", "0.4"},
};

typedef struct model_case {
    const model_shape *shape;
    gb_matrix matrix;
    gb_dataset_source source;
    uint32_t chosen_rules; /* A bit for each of `rules`. */
} model_case;

void check_model_destroy(check_side *side, void *model) {
    (void)side;
    gb_model_destroy(model);
}

static void destroy_params(check_side *side, void *params) {
    (void)side;
    gb_params_destroy(params);
}

static void destroy_dataset(check_side *side, void *dataset) {
    (void)side;
    gb_dataset_destroy(dataset);
}

/* The first rows hold one of each class. */
static double draw_label(check_trial *trial, const check_table *table, uint32_t classes,
                         uint32_t row) {
    const double level = check_table_signal(table, row) + check_uniform(trial, -0.3, 0.3);
    const gb_objective objective = trial->check->objective;
    if (objective != GB_OBJECTIVE_LOGISTIC && objective != GB_OBJECTIVE_SOFTMAX) return level;
    if (objective == GB_OBJECTIVE_LOGISTIC) classes = 2;
    return row < classes ? row : fmod(floor((level + 2) * classes), classes);
}

/* Whether the subject is given the table in its own memory. */
static bool is_resident(const check_trial *trial) {
    return trial->check->options & GB_OPTION_RESIDENT;
}

static void draw_case(check_trial *trial, model_case *model) {
    const model_shape *const shape = model->shape;
    const check_table table = check_draw_table(trial, shape->rows, shape->features, 400);
    double *const labels = check_allocate_fenced(trial, shape->rows, sizeof *labels);
    double *const weights = check_allocate_fenced(trial, shape->rows, sizeof *weights);
    for (uint32_t row = 0; row < shape->rows; row++) {
        labels[row] = draw_label(trial, &table, shape->classes, row);
        weights[row] = row % 16 == 15 ? 0 : check_uniform(trial, 0.1, 4);
    }
    model->matrix = check_draw_matrix(trial, &table, 0, shape->rows);
    if (is_resident(trial) && check_one_in(trial, 2))
        model->matrix = check_draw_sparse(trial, &model->matrix);
    model->source = (gb_dataset_source){sizeof model->source, &model->matrix, labels,
                                        trial->index % 2 ? weights : NULL, NULL};
    model->chosen_rules = trial->timed ? 0 : check_below(trial, 1 << GB_COUNT_OF(rules));
    check_describe(trial, ", %s rounds of depth %s", shape->rounds, shape->max_depth);
}

static gb_status set_params(const check_side *side, const model_case *model, gb_params *params,
                            gb_error *error) {
    char threads[16];
    snprintf(threads, sizeof threads, "%" PRId32, side->threads);
    const setting settings[] = {
        {"backend", side->backend},
        {"threads", threads},
        {"objective", objective_names[side->trial->check->objective]},
        {"rounds", model->shape->rounds},
        {"max_depth", model->shape->max_depth},
        {"max_bin", model->shape->max_bin},
    };
    for (size_t index = 0; index < GB_COUNT_OF(settings); index++)
        GB_TRY(gb_params_set(params, settings[index].name, settings[index].value, error));
    for (size_t index = 0; index < GB_COUNT_OF(rules); index++)
        if (model->chosen_rules >> index & 1)
            GB_TRY(gb_params_set(params, rules[index].name, rules[index].value, error));
    return GB_OK;
}

static gb_status train(check_side *side, const model_case *model, gb_model **trained) {
    gb_error *const error = &side->trial->error;
    gb_params *params;
    GB_TRY(gb_params_create(&params, error));
    check_defer(side, destroy_params, params);
    GB_TRY(set_params(side, model, params, error));

    gb_dataset *dataset;
    GB_TRY(CHECK_CALL(side, "gb_dataset_create",
                      gb_dataset_create(&model->source, params, &dataset, error)));
    check_defer(side, destroy_dataset, dataset);
    GB_TRY(CHECK_CALL(side, "gb_train", gb_train(dataset, params, NULL, trained, error)));
    check_defer(side, check_model_destroy, *trained);
    return GB_OK;
}

static gb_status compare_models(check_trial *trial, const gb_model *reference,
                                const gb_model *subject) {
    const gb_forest *const expected = gb_model_describe(reference)->forest;
    const gb_forest *const found = gb_model_describe(subject)->forest;
    const check_array nodes = {"gb_train", "the node's word", CHECK_U32,
                               GB_MIN(expected->node_count, found->node_count),
                               sizeof(gb_node) / sizeof(uint32_t)};
    GB_TRY(check_equal(trial, &nodes, expected->nodes, found->nodes));

    size_t expected_size, found_size;
    const void *const expected_bytes = gb_model_bytes(reference, &expected_size);
    const void *const found_bytes = gb_model_bytes(subject, &found_size);
    if (found_size != expected_size)
        return CHECK_FAIL(trial, "gb_train", "the file has %zu bytes, not %zu", found_size,
                          expected_size);
    const check_array file = {"gb_train", "the file's byte", CHECK_U8, 1, expected_size};
    return check_equal(trial, &file, expected_bytes, found_bytes);
}

static gb_status run(check_trial *trial) {
    model_case model = {.shape = trial->timed ? &timed_shape : &shapes[trial->index]};
    draw_case(trial, &model);
    gb_model *trained[CHECK_SIDES];
    GB_TRY(train(&trial->sides[CHECK_REFERENCE], &model, &trained[CHECK_REFERENCE]));
    const gb_matrix on_host = model.matrix;
    if (is_resident(trial))
        GB_TRY(check_place(&trial->sides[CHECK_SUBJECT], &on_host, &model.matrix));
    GB_TRY(train(&trial->sides[CHECK_SUBJECT], &model, &trained[CHECK_SUBJECT]));
    return compare_models(trial, trained[CHECK_REFERENCE], trained[CHECK_SUBJECT]);
}

enum { QUICK = QUICK_SHAPES, ALL = GB_COUNT_OF(shapes) };

const check_definition check_model[] = {
    {"model.squared", run, QUICK, ALL, .timed = NULL, .objective = GB_OBJECTIVE_SQUARED_ERROR},
    {"model.logistic", run, QUICK, ALL, .timed = "gb_dataset_create gb_train",
     .objective = GB_OBJECTIVE_LOGISTIC},
    {"model.softmax", run, QUICK, ALL, .timed = NULL, .objective = GB_OBJECTIVE_SOFTMAX},
    /* This one also measures, downloads and uploads between its trees. */
    {"model.absolute", run, QUICK, ALL, .timed = NULL, .objective = GB_OBJECTIVE_ABSOLUTE_ERROR},
    {"model.resident", run, QUICK, ALL, .objective = GB_OBJECTIVE_SQUARED_ERROR,
     .options = GB_OPTION_RESIDENT},
    {0},
};
