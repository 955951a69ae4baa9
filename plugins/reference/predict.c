#include "gb_link.h"
#include "gb_route.h"
#include "reference.h"

/* There is nothing to prepare, so a predictor is the forest itself. */
static gb_status create(gb_device *device, const gb_forest *forest, const gb_plan *plan,
                        gb_predictor **predictor, gb_error *error) {
    (void)device, (void)plan, (void)error;
    *predictor = (gb_predictor *)forest;
    return GB_OK;
}

static void destroy(gb_predictor *predictor) {
    (void)predictor;
}

static gb_status run(gb_predictor *predictor, const gb_rows_job *job, gb_link link,
                     double *predictions, gb_error *error) {
    (void)error;
    const gb_forest *const forest = (const gb_forest *)predictor;
    const double marker = gb_missing_marker(forest->missing, job->matrix->type);
    for (int64_t row = 0; row < job->matrix->rows; row++) {
        double *const sums = predictions + row * forest->outputs; /* Each holds a float32. */
        memset(sums, 0, forest->outputs * sizeof *sums);
        for (uint32_t i = job->first_tree; i < job->end_tree; i++) {
            const gb_tree *const tree = &forest->trees[i];
            sums[tree->output] = (float)sums[tree->output] +
                                 gb_leaf_reached(forest, tree, job->matrix, row, marker)->value;
        }
        for (uint32_t output = 0; output < forest->outputs; output++)
            sums[output] = gb_margin(forest->intercepts[output], (float)sums[output]);
        gb_link_apply(link, sums, forest->outputs);
    }
    return GB_OK;
}

const gb_predict_slots predict_slots = {sizeof predict_slots, create, destroy, run, leaves_run};
