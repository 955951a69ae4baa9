#include "data/residence.h"

#include "base/memory.h"
#include "data/matrix.h"

gb_status gb_residence_admit(gb_residence *residence, gb_rows *rows, gb_error *error) {
    const gb_matrix *const matrix = &rows->matrix;
    if (matrix->space == GB_SPACE_HOST || matrix->rows == 0) return GB_OK;
    if (!residence->device) {
        const gb_need need = {.job = GB_JOB_TRAIN,
                              .options = GB_OPTION_RESIDENT,
                              .space = matrix->space,
                              .ordinal = matrix->ordinal};
        GB_TRY(gb_backend_select(residence->request, &need, &residence->backend, error));
        GB_TRY(gb_backend_open(residence->backend, &residence->device, error));
    }
    rows->residence = residence;
    return gb_matrix_check_resident(matrix, residence->backend->table, residence->device, error);
}

void gb_residence_close(gb_residence *residence) {
    if (residence->device) residence->backend->table->device->close(residence->device);
    residence->device = NULL;
}

void gb_need_residence(gb_need *need, const gb_backend *backend) {
    need->options |= GB_OPTION_RESIDENT;
    need->space = backend->table->space;
    need->ordinal = backend->ordinal;
}

gb_status gb_fetch(const gb_rows *rows, gb_selection selection, gb_matrix *copy, gb_error *error) {
    const gb_residence *const residence = rows->residence;
    *copy = (gb_matrix){.size = sizeof *copy};
    return residence->backend->table->resident->fetch(residence->device, &rows->matrix, &selection,
                                                      copy, error);
}

void gb_fetched_clear(const gb_matrix *copy) {
    gb_release((void *)copy->values);
    gb_release((void *)copy->row_starts);
    gb_release((void *)copy->indices);
}

gb_status gb_rows_on_host(const gb_rows *rows, gb_rows_task *task, void *context, gb_error *error) {
    if (!rows->residence) return task(context, rows, error);
    const uint32_t count = (uint32_t)rows->matrix.rows;
    uint32_t *const all = gb_allocate(count, sizeof *all);
    if (!all) return GB_OUT_OF_MEMORY(error);
    for (uint32_t row = 0; row < count; row++)
        all[row] = row;
    gb_rows copy = *rows;
    copy.residence = NULL;
    gb_status status = gb_fetch(rows, (gb_selection){all, count}, &copy.matrix, error);
    gb_release(all);
    if (status == GB_OK) status = task(context, &copy, error);
    gb_fetched_clear(&copy.matrix);
    return status;
}

gb_rows gb_rows_without_values(const gb_rows *rows) {
    gb_rows bare = *rows;
    bare.matrix = gb_matrix_dense(rows->labels, GB_FLOAT64, rows->matrix.rows, 0);
    bare.residence = NULL;
    return bare;
}
