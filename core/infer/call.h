/* What the functions that run a model on rows have in common: checking the arguments, selecting a
 * backend, and handing it dense batches. */
#ifndef GB_INFER_CALL_H
#define GB_INFER_CALL_H

#include "infer/engines.h"

/* It points into itself, and so is not to be copied. */
typedef struct gb_call {
    const gb_model *model;
    gb_run_options options;
    gb_matrix matrix;
    gb_rows_job rows;
    gb_slot slot;
    gb_link link;              /* For GB_SLOT_PREDICT. */
    uint32_t results;          /* The outputs of the result. */
    const double *labels;      /* NULL unless a loss is explained. */
    bool needs_residence;      /* The backend must have GB_OPTION_RESIDENT. */
    const gb_backend *backend; /* Once it is selected. */
    const gb_engine *engine;
} gb_call;

/* Checks the arguments, and makes a call for margins. */
GB_MUST_USE gb_status gb_call_accept(gb_call *call, const gb_model *model, const gb_matrix *matrix,
                                     const gb_run_options *options, const void *result,
                                     gb_error *error);

/* Turns it into a call for the values that its options describe. */
GB_MUST_USE gb_status gb_call_choose_method(gb_call *call, gb_error *error);

/* Selects the backend and, if there are rows, prepares it. This and the next two expect the
 * default floating-point mode. */
GB_MUST_USE gb_status gb_call_start(gb_call *call, gb_error *error);

typedef gb_status gb_batch_task(void *context, const gb_matrix *batch, int64_t first_row,
                                gb_error *error);

/* Passes the rows to `task` in order, as dense batches that are not empty. */
GB_MUST_USE gb_status gb_call_each_batch(const gb_call *call, gb_batch_task *task, void *context,
                                         gb_error *error);

/* Has the backend write the results of one batch to `result`. */
GB_MUST_USE gb_status gb_call_compute(const gb_call *call, const gb_matrix *batch,
                                      int64_t first_row, void *result, gb_error *error);

/* Starts the call and passes each batch to `task`, in any floating-point mode. If a GPU gives way,
 * the batches begin again from the first. */
GB_MUST_USE gb_status gb_call_perform(gb_call *call, gb_batch_task *task, void *context,
                                      gb_error *error);

/* Performs the call, with the backend's results as they are. */
GB_MUST_USE gb_status gb_call_run(gb_call *call, void *result, gb_error *error);

#endif
