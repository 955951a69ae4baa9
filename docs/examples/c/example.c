/* Trains on a small table, then predicts and explains one row. */
#include <gb.h>

#include <stdio.h>
#include <stdlib.h>

enum { ROWS = 400, COLUMNS = 2 };

static gb_error error;

static void check(gb_status status) {
    if (status == GB_OK) return;
    fprintf(stderr, "example: %s\n", error.message);
    exit(EXIT_FAILURE);
}

int main(void) {
    float values[ROWS][COLUMNS];
    double labels[ROWS];
    for (int row = 0; row < ROWS; row++) {
        values[row][0] = (float)(row % 5);
        values[row][1] = (float)(row % 4);
        labels[row] = 10 * values[row][0] + values[row][1];
    }

    gb_params *params;
    check(gb_params_create(&params, &error));
    check(gb_params_set(params, "rounds", "200", &error));

    const gb_matrix table = gb_matrix_dense(values, GB_FLOAT32, ROWS, COLUMNS);
    const gb_dataset_source source = {.size = sizeof source, .matrix = &table, .labels = labels};
    gb_dataset *dataset;
    gb_model *model;
    check(gb_dataset_create(&source, params, &dataset, &error));
    check(gb_train(dataset, params, NULL, &model, &error));

    const gb_matrix row = gb_matrix_dense((const float[]){4, 0}, GB_FLOAT32, 1, COLUMNS);
    double prediction, base;
    float shares[COLUMNS];
    check(gb_predict(model, &row, NULL, &prediction, &error));
    check(gb_explain(model, &row, NULL, shares, &error));
    check(gb_base_values(model, NULL, &base, &error));
    printf("%.1f = %.1f %+.1f %+.1f\n", prediction, base, shares[0], shares[1]);

    gb_model_destroy(model);
    gb_dataset_destroy(dataset);
    gb_params_destroy(params);
    return EXIT_SUCCESS;
}
