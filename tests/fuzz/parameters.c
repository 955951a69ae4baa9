/* Parameters, as lines of NAME=VALUE. The first byte chooses the table that they are tried on. */
#include "targets.h"

#include <math.h>
#include <stdlib.h>

enum { ROWS = 24, FEATURES = 3, MOST_CALLS = 2, MOST_TREES_A_ROUND = 8 };

/* These multiply the work by their value. */
static bool takes_long(const char *name, const char *value) {
    return strncmp(name, "num", 3) == 0 && (strstr(name, "class") || strstr(name, "parallel")) &&
           strtod(value, NULL) > MOST_TREES_A_ROUND;
}

/* Returns whether the set is fit to train with. */
static bool set_each(gb_params *params, char *lines) {
    bool is_brief = true;
    gb_error error;
    for (char *value; (value = strsep(&lines, "\n"));) {
        const char *const name = strsep(&value, "=");
        if (value && accepted(gb_params_set(params, name, value, &error), &error))
            is_brief &= !takes_long(name, value);
    }
    /* The input must not choose a plugin to load. Either fails if an alias has said otherwise. */
    return is_brief && gb_params_set(params, "backend", "omp", &error) == GB_OK &&
           gb_params_set(params, "threads", "1", &error) == GB_OK;
}

static bool stop_soon(void *calls, const gb_progress *progress) {
    (void)progress;
    return ++*(int *)calls < MOST_CALLS;
}

static gb_dataset *make_dataset(uint8_t kind, const gb_params *params) {
    double values[ROWS][FEATURES], labels[ROWS], weights[ROWS], bounds[ROWS];
    int64_t groups[ROWS];
    for (int row = 0; row < ROWS; row++) {
        values[row][0] = row * 7 % ROWS;
        values[row][1] = row % 5 ? (double)row / 4 - 2 : NAN;
        values[row][2] = row % 6;
        labels[row] = kind % 4 == 3 ? 0.5 + row : row % (2 + kind % 4);
        weights[row] = row % 3;
        bounds[row] = row % 2 ? labels[row] + 1 : INFINITY;
        groups[row] = row / 8;
    }
    const gb_matrix matrix = gb_matrix_dense(values, GB_FLOAT64, ROWS, FEATURES);
    const gb_names names = {.size = sizeof names,
                            .features = (const char *const[]){"a", "b", "c"},
                            .levels = (const gb_levels[]){{0}, {0}, {6}}};
    const gb_dataset_source source = {.size = sizeof source,
                                      .matrix = &matrix,
                                      .labels = labels,
                                      .names = &names,
                                      .weights = kind & 4 ? weights : NULL,
                                      .groups = kind & 8 ? groups : NULL,
                                      .upper_bounds = kind & 16 ? bounds : NULL};
    gb_dataset *dataset;
    gb_error error;
    return accepted(gb_dataset_create(&source, params, &dataset, &error), &error) ? dataset : NULL;
}

static void train(uint8_t kind, const gb_params *params) {
    gb_dataset *const dataset = make_dataset(kind, params);
    if (!dataset) return;
    int calls = 0;
    const gb_train_options options = {.size = sizeof options,
                                      .progress = stop_soon,
                                      .context = &calls,
                                      .validation_count = 1,
                                      .validation = &(gb_validation){NULL, dataset}};
    gb_model *model;
    gb_error error;
    if (accepted(gb_train(dataset, params, &options, &model, &error), &error)) {
        exercise(model);
        gb_model_destroy(model);
    }
    gb_dataset_destroy(dataset);
}

void fuzz_parameters(const uint8_t *bytes, size_t count) {
    if (count == 0) return;
    char *const lines = strndup((const char *)bytes + 1, count - 1);
    gb_params *params = NULL;
    gb_error error;
    require(lines && gb_params_create(&params, &error) == GB_OK, "there is memory");
    if (set_each(params, lines)) train(bytes[0], params);
    gb_params_destroy(params);
    free(lines);
}
