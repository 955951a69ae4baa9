#include "model/validate.h"

#include "base/limits.h"
#include "base/memory.h"
#include "gb_link.h"

#include <math.h>

/* The functions that end in _fault return what is wrong, or NULL. */

static const char *summary_fault(const gb_model_info *info) {
    const gb_forest *const forest = info->forest;
    if (forest->features < 1 || forest->features > GB_MOST_FEATURES)
        return "its number of features is out of range";
    if (forest->outputs < 1 || forest->outputs > GB_MOST_OUTPUTS)
        return "its number of outputs is out of range";
    if (forest->node_count > GB_MOST_NODES) return "it has too many nodes";
    if ((uint32_t)forest->link > GB_LAST_LINK) return "its link is unknown";
    if (info->trees_per_round == 0 || forest->tree_count % info->trees_per_round != 0)
        return "its trees do not make whole rounds";
    if (info->best_rounds > forest->tree_count / info->trees_per_round)
        return "its best round is past its last";
    for (uint32_t output = 0; output < forest->outputs; output++)
        if (!isfinite(forest->intercepts[output])) return "an intercept is not finite";
    return NULL;
}

static const char *classes_fault(const gb_model_info *info) {
    const uint32_t classes = info->class_count, named = info->names->class_count;
    if (classes != 0 && classes != GB_MAX(info->forest->outputs, 2))
        return "its classes do not match its outputs";
    if (named != 0 && named != classes) return "its classes do not match their names";
    for (uint32_t i = 0; i < classes; i++)
        if (!isfinite(info->class_labels[i]) ||
            (i > 0 && info->class_labels[i] <= info->class_labels[i - 1]))
            return "its class labels are not finite and rising";
    return NULL;
}

static const char *set_fault(const gb_forest *forest, uint32_t set) {
    if (set >= forest->set_words || forest->sets[set] >= forest->set_words - set)
        return "has a set of categories that does not exist";
    return forest->sets[set] > GB_MOST_LEVELS / 32 ? "has more categories than the limit" : NULL;
}

static const char *node_fault(const gb_forest *forest, const gb_node *node) {
    const uint32_t known = GB_NODE_MISSING_LEFT | GB_NODE_ZERO_IS_MISSING | GB_NODE_CATEGORICAL;
    if (!(node->cover >= 0 && node->cover <= 1e300)) return "has a cover that is out of range";
    if (!isfinite(node->value) || !isfinite(node->gain)) return "has a value that is not finite";
    if (node->flags & ~known) return "has flags that are unknown";
    if (node->feature == GB_LEAF) return NULL;

    if ((uint32_t)node->feature >= forest->features) return "tests a feature that does not exist";
    if (isnan(node->threshold)) return "has NaN as its threshold";
    return node->flags & GB_NODE_CATEGORICAL ? set_fault(forest, node->set) : NULL;
}

/* `levels` holds one more than the depth of each node that has been named as a child, and zero for
 * the others. Children come after their parent, so there is no cycle. */
static const char *link_fault(const gb_node *node, uint32_t index, uint32_t count,
                              uint16_t *levels) {
    if (levels[index] == 0) return "has no parent";
    if (node->feature == GB_LEAF) return NULL;
    if (node->left <= index || node->left >= count - 1) return "has a child that is out of place";
    if (levels[node->left] || levels[node->left + 1]) return "shares a child with another node";
    if (levels[index] > GB_MOST_DEPTH) return "is deeper than the limit";
    levels[node->left] = levels[node->left + 1] = levels[index] + 1;
    return NULL;
}

static gb_status validate_tree(gb_model *model, uint32_t number, uint16_t *levels,
                               gb_error *error) {
    gb_tree *const tree = (gb_tree *)&model->forest.trees[number];
    tree->depth = 0;
    levels[0] = 1;
    for (uint32_t i = 0; i < tree->count; i++) {
        const gb_node *const node = &model->forest.nodes[tree->first + i];
        const char *fault = node_fault(&model->forest, node);
        if (!fault) fault = link_fault(node, i, tree->count, levels);
        if (fault)
            return GB_FAIL(error, GB_ERROR_ARGUMENT, "node %u of tree %u %s", i, number, fault);

        tree->depth = GB_MAX(tree->depth, levels[i] - 1U);
        if (node->feature == GB_LEAF) continue;
        if (node->flags & GB_NODE_CATEGORICAL) model->options |= GB_OPTION_CATEGORICAL;
        if (node->flags & GB_NODE_ZERO_IS_MISSING) model->options |= GB_OPTION_ZERO_IS_MISSING;
    }
    return GB_OK;
}

static const char *trees_fault(const gb_forest *forest) {
    uint64_t next = 0;
    for (const gb_tree *tree = forest->trees; tree < forest->trees + forest->tree_count; tree++) {
        if (tree->first != next || tree->count == 0) return "its trees do not follow each other";
        if (tree->output >= forest->outputs) return "a tree adds to an output that does not exist";
        next += tree->count;
    }
    return next == forest->node_count ? NULL : "its trees do not match its nodes";
}

gb_status gb_model_validate(gb_model *model, gb_error *error) {
    const gb_forest *const forest = &model->forest;
    const char *fault = summary_fault(&model->info);
    if (!fault) fault = classes_fault(&model->info);
    if (!fault) fault = trees_fault(forest);
    if (fault) return GB_FAIL(error, GB_ERROR_ARGUMENT, "%s", fault);

    uint16_t *const levels = gb_allocate(forest->node_count, sizeof *levels);
    if (!levels) return GB_OUT_OF_MEMORY(error);
    gb_status status = GB_OK;
    for (uint32_t i = 0; i < forest->tree_count && status == GB_OK; i++)
        status = validate_tree(model, i, levels + forest->trees[i].first, error);
    gb_release(levels);
    return status;
}
