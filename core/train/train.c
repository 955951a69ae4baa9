/* gb_train: one run on all rows, after any rehearsal. */
#include "base/log.h"
#include "gb_support.h"
#include "train/attempt.h"
#include "train/defaults.h"
#include "train/loop.h"
#include "train/rehearsal.h"

static void mention_stumps(const gb_session *session, const gb_model *model) {
    const gb_forest *const forest = gb_model_describe(model)->forest;
    const gb_labels *const labels = &session->training.dataset->labels;
    if (labels->team.rank == 0 && forest->tree_count > 0 &&
        forest->node_count == forest->tree_count && labels->lowest != labels->highest)
        gb_say(GB_LOG_NOTICE,
               "no tree found a split, so the model is a constant. If the features do tell rows "
               "apart, "
               "lower min_child_weight and reg_lambda: they are large beside this loss's hessians");
}

static gb_status train(gb_session *session, void *context, gb_error *error) {
    gb_model **const model = context;
    gb_model_destroy(*model);
    *model = NULL;
    if (gb_defaults_need_rehearsal(session)) GB_TRY(gb_rehearse(session, error));
    gb_run run;
    gb_extent extent;
    gb_status status = gb_run_open(&run, session, NULL, error);
    if (status == GB_OK) status = gb_loop(&run, 1, gb_course_of(&session->params), &extent, error);
    if (status == GB_OK) status = gb_assemble(&run, extent, NULL, model, error);
    if (status == GB_OK && !gb_params_given(&session->params, &session->params.rounds))
        mention_stumps(session, *model);
    gb_run_close(&run);
    return status;
}

gb_status gb_train(const gb_dataset *dataset, const gb_params *params,
                   const gb_train_options *options, gb_model **model, gb_error *error) {
    *model = NULL;
    if (!dataset) return GB_FAIL(error, GB_ERROR_ARGUMENT, "the dataset is NULL");
    const gb_session_request request = {dataset, params, options};
    const gb_status status = gb_attempt(&request, train, model, error);
    if (status != GB_OK) {
        gb_model_destroy(*model);
        *model = NULL;
    }
    return status;
}
