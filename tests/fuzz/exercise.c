#include "targets.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum { MOST_ROWS = 70, MOST_FEATURES = 16, MOST_OUTPUTS = 8, MOST_SET_WORDS = 1 << 12 };

void require(bool promise, const char *what) {
    if (promise) return;
    fprintf(stderr, "broken promise: %s\n", what);
    abort();
}

bool accepted(gb_status status, const gb_error *error) {
    require(status == GB_OK || status == GB_ERROR_ARGUMENT || status == GB_ERROR_FORMAT,
            error->message);
    return status == GB_OK;
}

static gb_matrix matrix_for(const gb_model *model, int64_t rows) {
    static const double entries[] = {0, NAN, 1, -1, 2.5, 40, INFINITY, 2, -INFINITY, 1e-40, 0.5};
    static double values[MOST_ROWS * MOST_FEATURES];
    const uint32_t features = gb_model_describe(model)->forest->features;
    for (int64_t i = 0; i < rows * features; i++)
        values[i] = entries[i % (sizeof entries / sizeof *entries)];
    return gb_matrix_dense(values, GB_FLOAT64, rows, features);
}

static const gb_run_options fast = {.size = sizeof fast, .backend = "omp", .threads = 1};
static const gb_run_options plain = {.size = sizeof plain, .backend = "reference", .threads = 1};

static void predict(const gb_model *model, int64_t rows) {
    static double expected[MOST_ROWS * MOST_OUTPUTS], found[MOST_ROWS * MOST_OUTPUTS];
    const gb_matrix matrix = matrix_for(model, rows);
    gb_error error;
    require(gb_predict(model, &matrix, &plain, expected, &error) == GB_OK, error.message);
    require(gb_predict(model, &matrix, &fast, found, &error) == GB_OK, error.message);
    for (int64_t i = 0; i < rows * gb_model_describe(model)->forest->outputs; i++)
        require(found[i] == expected[i] || (isnan(found[i]) && isnan(expected[i])),
                "backends predict alike");
}

static void explain(const gb_model *model, gb_run_options options) {
    enum { ROWS = 2 };
    static float values[ROWS * MOST_FEATURES * MOST_FEATURES * MOST_OUTPUTS];
    const gb_matrix matrix = matrix_for(model, ROWS);
    gb_error error;
    accepted(gb_explain(model, &matrix, &options, values, &error), &error);
    accepted(gb_explain_interactions(model, &matrix, &options, values, &error), &error);

    gb_background *background;
    if (!accepted(
            gb_background_create(model, &matrix, GB_QUANTITY_MARGIN, &options, &background, &error),
            &error))
        return;
    options.background = background;
    accepted(gb_explain(model, &matrix, &options, values, &error), &error);
    gb_background_destroy(background);
}

static void read_back(const gb_model *model) {
    size_t count;
    const void *const bytes = gb_model_bytes(model, &count);
    gb_model *copy;
    gb_error error;
    require(gb_model_from_bytes(bytes, count, &copy, &error) == GB_OK, error.message);
    gb_model_destroy(copy);
}

bool exercise(const gb_model *model) {
    const gb_forest *const forest = gb_model_describe(model)->forest;
    if (forest->features > MOST_FEATURES || forest->outputs > MOST_OUTPUTS ||
        forest->set_words > MOST_SET_WORDS)
        return false;
    predict(model, 1);
    predict(model, MOST_ROWS);
    explain(model, fast);
    explain(model, plain);
    read_back(model);
    gb_error error;
    accepted(gb_model_export(model, "xgboost", "/dev/null", &error), &error);
    accepted(gb_model_export(model, "lightgbm", "/dev/null", &error), &error);
    return true;
}
