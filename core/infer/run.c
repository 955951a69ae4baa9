/* The functions of gb.h that give a backend's results as they are. */
#include "gb_support.h"
#include "infer/call.h"
#include "infer/offsets.h"
#include "model/model.h"

gb_status gb_predict(const gb_model *model, const gb_matrix *matrix, const gb_run_options *options,
                     double *predictions, gb_error *error) {
    gb_call call;
    GB_TRY(gb_call_accept(&call, model, matrix, options, predictions, error));
    if (call.options.offsets && call.matrix.space != GB_SPACE_HOST)
        return GB_FAIL(
            error, GB_ERROR_UNSUPPORTED,
            "offsets need a matrix in host memory; on a device, add them to the margins");
    if (call.options.offsets) return gb_predict_with_offsets(&call, predictions, error);
    if (!call.options.margin) call.link = model->forest.link;
    return gb_call_run(&call, predictions, error);
}

gb_status gb_predict_leaves(const gb_model *model, const gb_matrix *matrix,
                            const gb_run_options *options, uint32_t *leaves, gb_error *error) {
    gb_call call;
    GB_TRY(gb_call_accept(&call, model, matrix, options, leaves, error));
    call.slot = GB_SLOT_LEAVES;
    return gb_call_run(&call, leaves, error);
}

gb_status gb_explain(const gb_model *model, const gb_matrix *matrix, const gb_run_options *options,
                     float *values, gb_error *error) {
    gb_call call;
    GB_TRY(gb_call_accept(&call, model, matrix, options, values, error));
    GB_TRY(gb_call_choose_method(&call, error));
    return gb_call_run(&call, values, error);
}

gb_status gb_explain_interactions(const gb_model *model, const gb_matrix *matrix,
                                  const gb_run_options *options, float *values, gb_error *error) {
    gb_call call;
    GB_TRY(gb_call_accept(&call, model, matrix, options, values, error));
    if (call.options.approximate || call.options.background)
        return GB_FAIL(error, GB_ERROR_UNSUPPORTED,
                       "interaction values are exact and path-dependent: they take neither a "
                       "background nor the approximate method");
    call.slot = GB_SLOT_INTERACTIONS;
    return gb_call_run(&call, values, error);
}
