#include "infer/offsets.h"

#include "gb_float_mode.h"
#include "gb_link.h"
#include "model/model.h"

#include <inttypes.h>

gb_status gb_offsets_add(const double *offsets, int64_t rows, uint32_t outputs, double *margins,
                         gb_error *error) {
    for (int64_t cell = 0; cell < rows * outputs; cell++) {
        if (!isfinite(offsets[cell]))
            return GB_FAIL(error, GB_ERROR_ARGUMENT,
                           "the offset of row %" PRId64 " (counting from 1) is not finite",
                           cell / outputs + 1);
        margins[cell] += offsets[cell];
    }
    return GB_OK;
}

gb_status gb_predict_with_offsets(gb_call *call, double *predictions, gb_error *error) {
    const int64_t rows = call->matrix.rows;
    GB_TRY(gb_call_run(call, predictions, error));
    const gb_float_mode mode = gb_float_mode_enter();
    const gb_status status =
        gb_offsets_add(call->options.offsets, rows, call->results, predictions, error);
    if (status == GB_OK && !call->options.margin)
        gb_link_rows(call->model->forest.link, predictions, (size_t)rows, call->results);
    gb_float_mode_leave(mode);
    return status;
}
