#include "gb_float_mode.h"
#include "gb_support.h"
#include "infer/range.h"
#include "model/model.h"

static void add_splits(const gb_forest *forest, const gb_tree *tree, gb_importance *importances) {
    for (const gb_node *node = forest->nodes + tree->first;
         node < forest->nodes + tree->first + tree->count; node++) {
        if (node->feature == GB_LEAF) continue;
        importances[node->feature].gain += node->gain;
        importances[node->feature].cover += node->cover;
        importances[node->feature].splits++;
    }
}

gb_status gb_importances(const gb_model *model, const gb_run_options *options,
                         gb_importance *importances, gb_error *error) {
    gb_run_options accepted;
    gb_tree_range trees;
    GB_TRY(gb_range_accept(model, options, &accepted, &trees, error));
    if (!importances) return GB_FAIL(error, GB_ERROR_ARGUMENT, "the array for the result is NULL");

    memset(importances, 0, model->forest.features * sizeof *importances);
    const gb_float_mode mode = gb_float_mode_enter();
    for (uint32_t tree = trees.first; tree < trees.end; tree++)
        add_splits(&model->forest, &model->forest.trees[tree], importances);
    gb_float_mode_leave(mode);
    return GB_OK;
}
