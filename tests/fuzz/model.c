/* A libFuzzer target: whatever loads as a model must then predict, explain and export. */
#include "gb.h"

#include <math.h>
#include <stdlib.h>

enum { ROWS = 3, MOST_FEATURES = 64, MOST_OUTPUTS = 16, MOST_SET_WORDS = 1 << 16 };

static void require(gb_status status) {
    if (status != GB_OK) abort();
}

static void use(const gb_model *model) {
    static const double entries[] = {0, NAN, 1, -1, 2.5, 40, INFINITY};
    static double rows[ROWS * MOST_FEATURES], predictions[ROWS * MOST_OUTPUTS];
    static float values[ROWS * MOST_FEATURES * MOST_OUTPUTS];
    for (size_t i = 0; i < sizeof rows / sizeof *rows; i++)
        rows[i] = entries[i % (sizeof entries / sizeof *entries)];

    const uint32_t features = gb_model_describe(model)->forest->features;
    const gb_matrix matrix = gb_matrix_dense(rows, GB_FLOAT64, ROWS, features);
    const gb_run_options options = {.size = sizeof options, .threads = 1};
    gb_error error;
    require(gb_predict(model, &matrix, &options, predictions, &error));
    /* These may refuse, but only with a reason that lies in the model. */
    const gb_status results[] = {
        gb_explain(model, &matrix, &options, values, &error),
        gb_model_export(model, "xgboost", "/dev/null", &error),
        gb_model_export(model, "lightgbm", "/dev/null", &error),
    };
    for (size_t i = 0; i < sizeof results / sizeof *results; i++)
        if (results[i] != GB_ERROR_ARGUMENT) require(results[i]);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t count) {
    gb_model *model;
    gb_error error;
    if (gb_model_from_bytes(bytes, count, &model, &error) != GB_OK) return 0;
    const gb_forest *const forest = gb_model_describe(model)->forest;
    if (forest->features <= MOST_FEATURES && forest->outputs <= MOST_OUTPUTS &&
        forest->set_words <= MOST_SET_WORDS)
        use(model);
    gb_model_destroy(model);
    return 0;
}
