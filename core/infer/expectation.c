#include "infer/expectation.h"

#include "base/memory.h"
#include "explain/background.h"
#include "gb_float_mode.h"
#include "gb_route.h"
#include "infer/range.h"
#include "model/model.h"

double gb_tree_expectation(const gb_forest *forest, const gb_tree *tree, double *reach) {
    const gb_node *const nodes = forest->nodes + tree->first;
    double expectation = 0;
    reach[0] = 1;
    for (uint32_t i = 0; i < tree->count; i++) {
        if (nodes[i].feature == GB_LEAF) {
            expectation += reach[i] * nodes[i].value;
        } else {
            const double share = gb_left_share(nodes, &nodes[i]);
            reach[nodes[i].left] = reach[i] * share;
            reach[nodes[i].left + 1] = reach[i] * (1 - share);
        }
    }
    return expectation;
}

gb_status gb_base_values(const gb_model *model, const gb_run_options *options, double *values,
                         gb_error *error) {
    gb_run_options accepted;
    gb_tree_range range;
    GB_TRY(gb_range_accept(model, options, &accepted, &range, error));
    if (!values) return GB_FAIL(error, GB_ERROR_ARGUMENT, "the array for the result is NULL");
    if (accepted.background) {
        GB_TRY(gb_background_accept(model, &accepted, range, error));
        return gb_background_bases(accepted.background, values, error);
    }
    GB_TRY(gb_model_check_covers(model, error));
    const gb_forest *const forest = &model->forest;
    uint32_t largest = 0;
    for (uint32_t i = range.first; i < range.end; i++)
        largest = GB_MAX(largest, forest->trees[i].count);
    double *const reach = gb_allocate(largest, sizeof *reach);
    if (!reach) return GB_OUT_OF_MEMORY(error);

    const gb_float_mode mode = gb_float_mode_enter();
    memcpy(values, forest->intercepts, forest->outputs * sizeof *values);
    for (const gb_tree *tree = forest->trees + range.first; tree < forest->trees + range.end;
         tree++)
        values[tree->output] += gb_tree_expectation(forest, tree, reach);
    gb_float_mode_leave(mode);
    gb_release(reach);
    return GB_OK;
}
