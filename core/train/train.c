/* gb_train: one run on all rows, after any rehearsal. */
#include "gb_float_mode.h"
#include "train/defaults.h"
#include "train/loop.h"
#include "train/rehearsal.h"

static gb_status train(const gb_session *session, gb_model **model, gb_error *error) {
    gb_run run;
    gb_extent extent;
    gb_status status = gb_run_open(&run, session, NULL, error);
    if (status == GB_OK) status = gb_loop(&run, 1, gb_course_of(&session->params), &extent, error);
    if (status == GB_OK) status = gb_assemble(&run, extent, NULL, model, error);
    gb_run_close(&run);
    return status;
}

gb_status gb_train(const gb_dataset *dataset, const gb_params *params,
                   const gb_train_options *options, gb_model **model, gb_error *error) {
    *model = NULL;
    const gb_float_mode mode = gb_float_mode_enter();
    gb_session session;
    gb_status status = gb_session_open(&session, dataset, params, options, 0, error);
    if (status == GB_OK && gb_defaults_need_rehearsal(&session))
        status = gb_rehearse(&session, error);
    if (status == GB_OK) status = train(&session, model, error);
    gb_session_close(&session);
    gb_float_mode_leave(mode);
    return status;
}
