/* Each rank makes its own run of a table's rows, and all train one model. */
#include <gb_mpi.h>

#include <stdio.h>
#include <stdlib.h>

enum { ALL_ROWS = 1200 };

static gb_status train(const gb_workers *workers, gb_model **model, gb_error *error) {
    const uint32_t first = ALL_ROWS * workers->rank / workers->count;
    const uint32_t rows = ALL_ROWS * (workers->rank + 1) / workers->count - first;
    double values[ALL_ROWS], labels[ALL_ROWS];
    for (uint32_t row = 0; row < rows; row++) {
        values[row] = (first + row) % 97;
        labels[row] = values[row] > 40;
    }
    const gb_matrix matrix = gb_matrix_dense(values, GB_FLOAT64, rows, 1);
    const gb_dataset_source source = {sizeof source, &matrix, labels, .workers = workers};
    gb_dataset *dataset;
    gb_status status = gb_dataset_create(&source, NULL, &dataset, error);
    if (status == GB_OK) status = gb_train(dataset, NULL, NULL, model, error);
    gb_dataset_destroy(dataset);
    return status;
}

int main(void) {
    gb_workers *workers;
    gb_model *model = NULL;
    gb_error error;
    gb_status status = gb_mpi_join(NULL, &workers, &error);
    if (status == GB_OK) status = train(workers, &model, &error);
    if (status == GB_OK && workers->rank == 0) status = gb_model_save(model, "example.gb", &error);
    if (status != GB_OK) fprintf(stderr, "%s\n", error.message);
    gb_model_destroy(model);
    gb_mpi_leave(workers);
    return status == GB_OK ? EXIT_SUCCESS : EXIT_FAILURE;
}
