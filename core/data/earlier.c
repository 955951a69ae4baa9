#include "data/earlier.h"

#include "base/memory.h"
#include "gb_support.h"
#include "model/model.h"

/* With intercepts of zero, a margin is the float32 sum itself. */
static gb_status predict_sums(const gb_model *model, const gb_matrix *matrix,
                              const gb_params *params, double *sums, gb_error *error) {
    gb_forest forest = model->forest;
    forest.intercepts = sums; /* Still zeros, and only read by gb_model_create. */
    gb_model_info info = model->info;
    info.forest = &forest;
    gb_model *bare;
    GB_TRY(gb_model_create(&info, &bare, error));

    /* A backend that trains need not predict, and all give the same bits. */
    const gb_run_options options = {.size = sizeof options,
                                    .backend = "cpu",
                                    .threads = (int32_t)params->threads,
                                    .margin = true};
    const gb_status status = gb_predict(bare, matrix, &options, sums, error);
    gb_model_destroy(bare);
    return status;
}

gb_status gb_earlier_make(gb_earlier *earlier, const gb_model *model, const gb_matrix *matrix,
                          const gb_params *params, gb_error *error) {
    if (matrix->row_starts && model->info.absent_is_missing)
        return GB_FAIL(error, GB_ERROR_ARGUMENT,
                       "the earlier model takes absent entries as missing, and training takes them "
                       "as zero; continue it on a dense table with NaN in their place");
    GB_TRY(gb_model_from_bytes(model->image, model->image_bytes, &earlier->model, error));
    const uint32_t all_rounds = model->forest.tree_count / model->info.trees_per_round;
    earlier->rounds = model->info.best_rounds ? model->info.best_rounds : all_rounds;

    const size_t rows = (size_t)matrix->rows, outputs = model->forest.outputs;
    double *const sums = gb_allocate(rows * outputs, sizeof *sums);
    earlier->sums = gb_allocate(rows * outputs, sizeof *earlier->sums);
    const gb_status status = sums && earlier->sums
                                 ? predict_sums(model, matrix, params, sums, error)
                                 : GB_OUT_OF_MEMORY(error);
    for (size_t row = 0; status == GB_OK && row < rows; row++)
        for (size_t output = 0; output < outputs; output++)
            earlier->sums[output * rows + row] = (float)sums[row * outputs + output];
    gb_release(sums);
    return status;
}

bool gb_earlier_is_same(const gb_earlier *a, const gb_earlier *b) {
    if (!a->model || !b->model) return a->model == b->model;
    return a->model->image_bytes == b->model->image_bytes &&
           memcmp(a->model->image, b->model->image, a->model->image_bytes) == 0;
}

void gb_earlier_clear(gb_earlier *earlier) {
    gb_model_destroy(earlier->model);
    gb_release(earlier->sums);
    *earlier = (gb_earlier){0};
}
