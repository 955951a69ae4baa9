/* ranks TABLE ROWS COLUMNS MODEL [NAME VALUE]...
 *
 * Fits a table on MPI ranks, and prints the seconds that binning and training took. TABLE holds
 * float64 labels and then float32 rows, and each rank takes an equal run of both. */
#include "gb_mpi.h"
#include "gb_support.h"

#include <mpi.h>
#include <stdlib.h>

typedef struct fit {
    gb_workers *workers;
    gb_params *params;
    double *labels;
    float *values;
    gb_dataset *dataset;
    gb_model *model;
} fit;

static bool read_at(FILE *file, size_t offset, void *target, size_t bytes) {
    return target && fseek(file, (long)offset, SEEK_SET) == 0 &&
           fread(target, 1, bytes, file) == bytes;
}

static gb_status read_share(fit *self, char **arguments, gb_matrix *matrix, gb_error *error) {
    const size_t rows = strtoul(arguments[2], NULL, 10), columns = strtoul(arguments[3], NULL, 10);
    const size_t first = rows * self->workers->rank / self->workers->count;
    const size_t count = rows * (self->workers->rank + 1) / self->workers->count - first;
    const size_t row_bytes = columns * sizeof(float);
    self->labels = malloc(count * sizeof(double));
    self->values = malloc(count * row_bytes);
    *matrix = gb_matrix_dense(self->values, GB_FLOAT32, (int64_t)count, (int64_t)columns);
    FILE *const file = fopen(arguments[1], "rb");
    const bool whole =
        file && read_at(file, first * sizeof(double), self->labels, count * sizeof(double)) &&
        read_at(file, rows * sizeof(double) + first * row_bytes, self->values, count * row_bytes);
    if (file) fclose(file);
    return whole ? GB_OK : GB_FAIL(error, GB_ERROR_IO, "cannot read %.900s", arguments[1]);
}

static gb_status run(fit *self, int count, char **arguments, gb_error *error) {
    if (count < 5 || count % 2 == 0)
        return GB_FAIL(error, GB_ERROR_ARGUMENT,
                       "usage: ranks TABLE ROWS COLUMNS MODEL [NAME VALUE]...");
    GB_TRY(gb_mpi_join(&(MPI_Comm){MPI_COMM_WORLD}, &self->workers, error));
    GB_TRY(gb_params_create(&self->params, error));
    for (int i = 5; i < count; i += 2)
        GB_TRY(gb_params_set(self->params, arguments[i], arguments[i + 1], error));
    gb_matrix matrix;
    GB_TRY(read_share(self, arguments, &matrix, error));

    MPI_Barrier(MPI_COMM_WORLD);
    const double began = MPI_Wtime();
    const gb_dataset_source source = {sizeof source, &matrix, self->labels,
                                      .workers = self->workers};
    GB_TRY(gb_dataset_create(&source, self->params, &self->dataset, error));
    const double binned = MPI_Wtime();
    GB_TRY(gb_train(self->dataset, self->params, NULL, &self->model, error));
    if (self->workers->rank > 0) return GB_OK;
    printf("%f %f\n", binned - began, MPI_Wtime() - binned);
    return gb_model_save(self->model, arguments[4], error);
}

int main(int count, char **arguments) {
    MPI_Init_thread(&count, &arguments, MPI_THREAD_FUNNELED, &(int){0});
    fit self = {0};
    gb_error error;
    if (run(&self, count, arguments, &error) != GB_OK) {
        fprintf(stderr, "ranks: %s\n", error.message);
        MPI_Abort(MPI_COMM_WORLD, EXIT_FAILURE);
    }
    gb_model_destroy(self.model);
    gb_dataset_destroy(self.dataset);
    gb_params_destroy(self.params);
    gb_mpi_leave(self.workers);
    free(self.labels);
    free(self.values);
    return MPI_Finalize();
}
