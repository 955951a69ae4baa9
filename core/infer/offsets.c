#include "infer/offsets.h"

#include "data/columns.h"
#include "gb_float_mode.h"
#include "gb_link.h"
#include "infer/range.h"
#include "model/model.h"

#include <inttypes.h>

static gb_status check_offsets(const double *offsets, const gb_matrix *matrix, uint32_t outputs,
                               gb_error *error) {
    if (matrix->space != GB_SPACE_HOST)
        return GB_FAIL(
            error, GB_ERROR_UNSUPPORTED,
            "offsets need a matrix in host memory; on a device, add them to the margins");
    for (int64_t cell = 0; cell < matrix->rows * outputs; cell++)
        if (!isfinite(offsets[cell]))
            return GB_FAIL(error, GB_ERROR_ARGUMENT,
                           "the offset of row %" PRId64 " (counting from 1) is not finite",
                           cell / outputs + 1);
    return GB_OK;
}

gb_status gb_predict_with_offsets(const gb_model *model, const gb_matrix *matrix,
                                  const gb_run_options *options, double *predictions,
                                  gb_error *error) {
    gb_run_options margins;
    gb_tree_range trees;
    gb_matrix own;
    GB_TRY(gb_range_accept(model, options, &margins, &trees, error));
    GB_TRY(gb_columns_accept(&own, matrix, error));
    const uint32_t outputs = model->forest.outputs;
    GB_TRY(check_offsets(options->offsets, &own, outputs, error));
    margins.margin = true;
    margins.offsets = NULL;
    GB_TRY(gb_predict(model, matrix, &margins, predictions, error));

    const gb_float_mode mode = gb_float_mode_enter();
    for (int64_t cell = 0; cell < own.rows * outputs; cell++)
        predictions[cell] += options->offsets[cell];
    if (!options->margin) gb_link_rows(model->forest.link, predictions, (size_t)own.rows, outputs);
    gb_float_mode_leave(mode);
    return GB_OK;
}
