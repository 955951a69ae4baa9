#include "data/earlier.h"

#include "base/memory.h"
#include "data/residence.h"
#include "gb_support.h"
#include "infer/resident.h"
#include "model/model.h"

/* With intercepts of zero, a margin is the float32 sum itself. */
static gb_status make_bare(gb_earlier *self, gb_error *error) {
    gb_forest forest = self->model->forest;
    gb_model_info info = self->model->info;
    info.forest = &forest;
    double *const zeros = gb_allocate(forest.outputs, sizeof *zeros);
    forest.intercepts = zeros;
    const gb_status status =
        zeros ? gb_model_create(&info, &self->bare, error) : GB_OUT_OF_MEMORY(error);
    gb_release(zeros);
    return status;
}

gb_status gb_earlier_begin(gb_earlier *earlier, const gb_model *model, uint32_t rows,
                           gb_error *error) {
    const uint32_t all_rounds = model->forest.tree_count / model->info.trees_per_round;
    *earlier = (gb_earlier){
        .rounds = model->info.best_rounds ? model->info.best_rounds : all_rounds,
        .sums = gb_allocate((size_t)rows * model->forest.outputs, sizeof *earlier->sums),
        .rows = rows,
    };
    if (!earlier->sums) return GB_OUT_OF_MEMORY(error);
    GB_TRY(gb_model_from_bytes(model->image, model->image_bytes, &earlier->model, error));
    return make_bare(earlier, error);
}

gb_status gb_earlier_add(gb_earlier *earlier, const gb_rows *rows, int32_t threads,
                         gb_error *error) {
    if (rows->matrix.row_starts && earlier->model->info.absent_is_missing)
        return GB_FAIL(error, GB_ERROR_ARGUMENT,
                       "the earlier model takes absent entries as missing, and training takes them "
                       "as zero; continue it on a dense table with NaN in their place");
    const size_t count = (size_t)rows->matrix.rows, outputs = earlier->model->forest.outputs;
    double *const sums = gb_allocate(count * outputs, sizeof *sums);
    /* A backend that trains need not predict, and all give the same bits. */
    const gb_run_options options = {.size = sizeof options,
                                    .backend = rows->residence ? rows->residence->request : "cpu",
                                    .threads = threads};
    const gb_status status =
        sums ? gb_margins_on_host(earlier->bare, &rows->matrix, &options, sums, error)
             : GB_OUT_OF_MEMORY(error);
    float *const own = earlier->sums + rows->first;
    for (size_t row = 0; status == GB_OK && row < count; row++)
        for (size_t output = 0; output < outputs; output++)
            own[output * earlier->rows + row] = (float)sums[row * outputs + output];
    gb_release(sums);
    return status;
}

void gb_earlier_finish(gb_earlier *earlier) {
    gb_model_destroy(earlier->bare);
    earlier->bare = NULL;
}

bool gb_earlier_is_same(const gb_earlier *a, const gb_earlier *b) {
    if (!a->model || !b->model) return a->model == b->model;
    return a->model->image_bytes == b->model->image_bytes &&
           memcmp(a->model->image, b->model->image, a->model->image_bytes) == 0;
}

void gb_earlier_clear(gb_earlier *earlier) {
    gb_earlier_finish(earlier);
    gb_model_destroy(earlier->model);
    gb_release(earlier->sums);
    *earlier = (gb_earlier){0};
}
