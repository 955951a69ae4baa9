/* Times libgb, or a peer's compiled trees, from C. It prints the seconds for one call.
 *
 *   gb-through-c ROWS COLUMNS train LABELS [NAME VALUE]...
 *   gb-through-c ROWS COLUMNS predict|shap libgb|lleaves|tl2cgen MODEL BATCH SECONDS BACKEND
 * THREADS
 *
 * ROWS is a file of bare float32 values, and LABELS one of float64. Models have one output, and
 * compiled trees take a batch of one row, in which nothing is missing. */
#include "gb.h"

#include <dlfcn.h>
#include <err.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <time.h>

enum { PASSES = 5, MOST_CALLS = 10000, FITS = 2, SCORING_ARGUMENTS = 7 };

typedef struct scorer scorer;
struct scorer {
    void (*score)(const scorer *self, const float *rows);
    int64_t batch, columns;
    void *results;
    gb_model *model;
    gb_run_options options;
    void (*lleaves)(const float *rows, float *results, int32_t first, int32_t end);
    void (*tl2cgen)(float *row, int margin, float *result);
};

static gb_error failure;

static void require(gb_status status) {
    if (status != GB_OK) errx(EXIT_FAILURE, "%s", failure.message);
}

static double now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

static int64_t positive(const char *text) {
    const int64_t value = strtoll(text, NULL, 10);
    if (value < 1 || value > INT32_MAX) errx(EXIT_FAILURE, "'%s' is not a count", text);
    return value;
}

static void *read_rows(const char *path, size_t row_bytes, int64_t *rows) {
    FILE *const file = fopen(path, "rb");
    struct stat status;
    if (!file || fstat(fileno(file), &status)) err(EXIT_FAILURE, "%s", path);
    const size_t count = (size_t)status.st_size / row_bytes;
    void *const values = count ? calloc(count, row_bytes) : NULL;
    if (!values || fread(values, row_bytes, count, file) != count || fclose(file))
        errx(EXIT_FAILURE, "%s: cannot read any rows", path);
    *rows = (int64_t)count;
    return values;
}

static double time_training(const gb_matrix *matrix, char *const *arguments, int count) {
    int64_t rows;
    double *const labels = read_rows(arguments[0], sizeof *labels, &rows);
    if (rows != matrix->rows) errx(EXIT_FAILURE, "each row needs one label");
    gb_params *params;
    require(gb_params_create(&params, &failure));
    for (int i = 1; i + 1 < count; i += 2)
        require(gb_params_set(params, arguments[i], arguments[i + 1], &failure));

    const gb_dataset_source source = {.size = sizeof source, .matrix = matrix, .labels = labels};
    double best = INFINITY;
    for (int fit = 0; fit < FITS; fit++) {
        gb_dataset *dataset;
        gb_model *model;
        const double start = now();
        require(gb_dataset_create(&source, params, &dataset, &failure));
        require(gb_train(dataset, params, NULL, &model, &failure));
        best = fmin(best, now() - start);
        gb_model_destroy(model);
        gb_dataset_destroy(dataset);
    }
    gb_params_destroy(params);
    free(labels);
    return best;
}

static void predict(const scorer *self, const float *rows) {
    const gb_matrix matrix = gb_matrix_dense(rows, GB_FLOAT32, self->batch, self->columns);
    require(gb_predict(self->model, &matrix, &self->options, self->results, &failure));
}

static void explain(const scorer *self, const float *rows) {
    const gb_matrix matrix = gb_matrix_dense(rows, GB_FLOAT32, self->batch, self->columns);
    require(gb_explain(self->model, &matrix, &self->options, self->results, &failure));
}

static void predict_by_lleaves(const scorer *self, const float *row) {
    self->lleaves(row, self->results, 0, 1);
}

/* It overwrites the row with ranks, and adds to the result. */
static void predict_by_tl2cgen(const scorer *self, const float *row) {
    float result = 0;
    memcpy(self->results, row, (size_t)self->columns * sizeof *row);
    self->tl2cgen(self->results, 0, &result);
}

static void *function_in(const char *path, const char *name) {
    void *const library = dlopen(path, RTLD_NOW);
    void *const function = library ? dlsym(library, name) : NULL;
    if (!function) errx(EXIT_FAILURE, "%s", dlerror());
    return function;
}

static void load(scorer *self, const char *job, const char *kind, const char *path) {
    if (!strcmp(kind, "lleaves")) {
        self->lleaves = function_in(path, "forest_root");
        self->score = predict_by_lleaves;
    } else if (!strcmp(kind, "tl2cgen")) {
        self->tl2cgen = function_in(path, "predict");
        self->score = predict_by_tl2cgen;
    } else {
        require(gb_model_load(path, &self->model, &failure));
        if (gb_model_describe(self->model)->forest->outputs != 1)
            errx(EXIT_FAILURE, "%s has several outputs", path);
        self->score = strcmp(job, "shap") ? predict : explain;
    }
}

/* Gives the mean for a call. The calls take different rows, so that no cache holds just theirs. */
static double time_pass(const scorer *self, const float *x, int64_t calls) {
    const double start = now();
    for (int64_t call = 0; call < calls; call++)
        self->score(self, x + call * self->batch * self->columns);
    return (now() - start) / (double)calls;
}

static double time_scoring(const gb_matrix *matrix, char *const *arguments) {
    scorer self = {
        .batch = positive(arguments[3]),
        .columns = matrix->columns,
        .options = {.size = sizeof self.options,
                    .backend = arguments[5],
                    .threads = (int32_t)positive(arguments[6])},
    };
    if (self.batch > matrix->rows) errx(EXIT_FAILURE, "the batch is larger than the table");
    load(&self, arguments[0], arguments[1], arguments[2]);
    self.results = calloc((size_t)(self.batch * self.columns), sizeof(double));
    if (!self.results) err(EXIT_FAILURE, "the results");

    time_pass(&self, matrix->values, 1);
    const int64_t batches = matrix->rows / self.batch;
    const int64_t calls = batches < MOST_CALLS ? batches : MOST_CALLS;
    const double end = now() + strtod(arguments[4], NULL);
    double best = INFINITY;
    for (int pass = 0; pass < PASSES && (pass == 0 || now() < end); pass++)
        best = fmin(best, time_pass(&self, matrix->values, calls));
    gb_model_destroy(self.model);
    free(self.results);
    return best;
}

int main(int count, char **arguments) {
    const bool trains = count >= 5 && !strcmp(arguments[3], "train");
    if (!trains && count != 3 + SCORING_ARGUMENTS) errx(2, "tools/bench runs this; see its source");
    const int64_t columns = positive(arguments[2]);
    int64_t rows;
    float *const x = read_rows(arguments[1], (size_t)columns * sizeof *x, &rows);
    const gb_matrix matrix = gb_matrix_dense(x, GB_FLOAT32, rows, columns);
    printf("%.6g\n", trains ? time_training(&matrix, arguments + 4, count - 4)
                            : time_scoring(&matrix, arguments + 3));
    free(x);
    return EXIT_SUCCESS;
}
