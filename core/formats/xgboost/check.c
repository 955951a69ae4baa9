#include "formats/xgboost/write.h"

#include "base/memory.h"
#include "gb_route.h"

#include <stdlib.h>

#define TRY_LIGHTGBM "; export to LightGBM instead"

/* The part of all that the trees can add that rounding the intercept may cost. */
#define INTERCEPT_TOLERANCE 1e-3

static bool zero_goes_its_own_way(const gb_node *split, const uint32_t *sets) {
    gb_node plain = *split;
    plain.flags &= ~GB_NODE_ZERO_IS_MISSING;
    return gb_node_goes_left(split, sets, 0) != gb_node_goes_left(&plain, sets, 0) ||
           gb_node_goes_left(split, sets, GB_ZERO_BAND) !=
               gb_node_goes_left(&plain, sets, GB_ZERO_BAND) ||
           gb_node_goes_left(split, sets, -GB_ZERO_BAND) !=
               gb_node_goes_left(&plain, sets, -GB_ZERO_BAND);
}

static gb_status check_missing(const gb_forest *forest, gb_error *error) {
    if (!isnan(forest->missing))
        return GB_FAIL(error, GB_ERROR_ARGUMENT,
                       "the model takes %g as missing, which XGBoost's file cannot say; train with "
                       "NaN in its place",
                       forest->missing);
    for (const gb_node *node = forest->nodes; node < forest->nodes + forest->node_count; node++)
        if (node->feature != GB_LEAF && zero_goes_its_own_way(node, forest->sets))
            return GB_FAIL(error, GB_ERROR_ARGUMENT,
                           "the model takes zero as missing in column %d" TRY_LIGHTGBM,
                           node->feature + 1);
    return GB_OK;
}

typedef struct cut {
    int32_t feature;
    double threshold;
} cut;

static int compare_cuts(const void *first, const void *second) {
    const cut *const a = first, *const b = second;
    if (a->feature != b->feature) return a->feature < b->feature ? -1 : 1;
    return (a->threshold > b->threshold) - (a->threshold < b->threshold);
}

/* Two thresholds with no float32 between them show that the model tells apart values that XGBoost
 * reads as one, as it does with timestamps. */
static gb_status check_thresholds(const gb_forest *forest, gb_error *error) {
    cut *const cuts = gb_allocate(forest->node_count, sizeof *cuts);
    if (!cuts) return GB_OUT_OF_MEMORY(error);
    size_t count = 0;
    for (const gb_node *node = forest->nodes; node < forest->nodes + forest->node_count; node++)
        if (node->feature != GB_LEAF && !(node->flags & GB_NODE_CATEGORICAL))
            cuts[count++] = (cut){node->feature, node->threshold};
    qsort(cuts, count, sizeof *cuts, compare_cuts);

    gb_status status = GB_OK;
    for (size_t i = 1; i < count && status == GB_OK; i++) {
        const cut low = cuts[i - 1], high = cuts[i];
        if (low.feature == high.feature && low.threshold != high.threshold &&
            gb_threshold_narrow(low.threshold) == gb_threshold_narrow(high.threshold))
            status =
                GB_FAIL(error, GB_ERROR_ARGUMENT,
                        "the thresholds %.17g and %.17g of column %d are the same in XGBoost's "
                        "float32" TRY_LIGHTGBM,
                        low.threshold, high.threshold, low.feature + 1);
    }
    gb_release(cuts);
    return status;
}

static double largest_leaf(const gb_forest *forest, const gb_tree *tree) {
    double largest = 0;
    for (uint32_t i = tree->first; i < tree->first + tree->count; i++)
        if (forest->nodes[i].feature == GB_LEAF)
            largest = fmax(largest, fabsf(forest->nodes[i].value));
    return largest;
}

/* XGBoost adds the trees to the intercept in float32, so a large one swallows them. */
static gb_status check_intercepts(const gb_forest *forest, gb_error *error) {
    double *const reach = gb_allocate(forest->outputs, sizeof *reach);
    if (!reach) return GB_OUT_OF_MEMORY(error);
    for (const gb_tree *tree = forest->trees; tree < forest->trees + forest->tree_count; tree++)
        reach[tree->output] += largest_leaf(forest, tree);

    gb_status status = GB_OK;
    for (uint32_t output = 0; output < forest->outputs && status == GB_OK; output++) {
        const double intercept = forest->intercepts[output];
        const double lost = fabs((float)intercept - intercept);
        if (isinf(lost) || (reach[output] > 0 && lost > INTERCEPT_TOLERANCE * reach[output]))
            status = GB_FAIL(error, GB_ERROR_ARGUMENT,
                             "beside the intercept %.17g, XGBoost's float32 would lose what the "
                             "trees add" TRY_LIGHTGBM,
                             intercept);
    }
    gb_release(reach);
    return status;
}

gb_status gb_xgboost_check(const gb_model_info *model, gb_error *error) {
    GB_TRY(check_missing(model->forest, error));
    GB_TRY(check_thresholds(model->forest, error));
    return check_intercepts(model->forest, error);
}
