#include "formats/by_value.h"

#include "base/error.h"
#include "base/limits.h"
#include "base/memory.h"
#include "gb_route.h"

#include <stdlib.h>
#include <string.h>

#define TRAIN_OTHERWISE "; number them from 0, or train on them as text or pandas categories"

/* NaN if the name is not a number. The empty name only holds the place of the missing value. */
static double value_of(const char *name) {
    char *end;
    const double value = strtod(name, &end);
    return end > name && !*end ? value : NAN;
}

/* The command reads text, so its columns held numbers wherever all the names spell them. */
static bool held_numbers(const gb_names *names, uint32_t feature) {
    const gb_levels levels = names->levels[feature];
    if (!levels.count || !levels.names) return false;
    if (gb_names_attribute(names, "table.columns")) {
        for (uint32_t i = 0; i < levels.count; i++)
            if (*levels.names[i] && isnan(value_of(levels.names[i]))) return false;
        return true;
    }
    const char *list = gb_names_attribute(names, GB_NUMBER_CATEGORIES);
    for (char *end; list; list = end) {
        const unsigned long listed = strtoul(list, &end, 10);
        if (end == list) break;
        if (listed == feature) return true;
    }
    return false;
}

static gb_status check_values(gb_levels levels, uint32_t feature, gb_error *error) {
    uint8_t *const seen = gb_allocate(GB_MOST_LEVELS / 8, 1);
    if (!seen) return GB_OUT_OF_MEMORY(error);
    const char *unfit = NULL;
    for (uint32_t i = 0; i < levels.count && !unfit; i++) {
        if (!*levels.names[i]) continue;
        const double value = value_of(levels.names[i]);
        const uint32_t whole = value >= 0 && value < GB_MOST_LEVELS ? (uint32_t)value : 0;
        if (whole != value || seen[whole / 8] >> whole % 8 & 1) unfit = levels.names[i];
        seen[whole / 8] |= 1U << whole % 8;
    }
    gb_release(seen);
    if (!unfit) return GB_OK;
    return GB_FAIL(error, GB_ERROR_ARGUMENT,
                   "column %u has the category %.100s, but categories that are numbers must be "
                   "different whole numbers from 0 to %d" TRAIN_OTHERWISE,
                   feature + 1, unfit, GB_MOST_LEVELS - 1);
}

/* Lengthens the sets with zeros. */
static gb_status extend_sets(gb_by_value *copy, size_t words, gb_error *error) {
    const size_t used = copy->forest.set_words;
    if (words <= used) return GB_OK;
    if (words > GB_MOST_IMPORTED_SET_BYTES / sizeof *copy->sets)
        return GB_FAIL(error, GB_ERROR_ARGUMENT,
                       "the categories are such large numbers that their sets would take over "
                       "256 MiB" TRAIN_OTHERWISE);
    if (!gb_reserve(&copy->sets, &copy->set_capacity, words, sizeof *copy->sets))
        return GB_OUT_OF_MEMORY(error);
    memset(copy->sets + used, 0, (words - used) * sizeof *copy->sets);
    copy->forest.set_words = (uint32_t)words;
    return GB_OK;
}

/* The new set holds the values that part from the missing ones, and those go right. */
static gb_status rewrite_split(gb_by_value *copy, gb_levels levels, gb_node *root, gb_node *split,
                               gb_error *error) {
    const bool missing_left = split->flags & GB_NODE_MISSING_LEFT;
    const uint32_t start = copy->forest.set_words;
    GB_TRY(extend_sets(copy, (size_t)start + 2, error));
    for (uint32_t i = 0; i < levels.count; i++) {
        if (!*levels.names[i] || gb_node_goes_left(split, copy->sets, i) == missing_left) continue;
        const uint32_t value = (uint32_t)value_of(levels.names[i]);
        const size_t word = (size_t)start + 1 + value / 32;
        GB_TRY(extend_sets(copy, word + 1, error));
        copy->sets[word] |= 1U << value % 32;
    }
    copy->sets[start] = copy->forest.set_words - start - 1;
    split->set = start;
    split->flags &= ~GB_NODE_MISSING_LEFT;
    if (missing_left) {
        const gb_node left = root[split->left];
        root[split->left] = root[split->left + 1];
        root[split->left + 1] = left;
    }
    return GB_OK;
}

static gb_status rewrite_trees(gb_by_value *copy, const gb_model_info *model, gb_error *error) {
    const gb_forest *const forest = model->forest;
    copy->forest = *forest;
    copy->nodes = gb_allocate(forest->node_count, sizeof *copy->nodes);
    copy->set_capacity = (size_t)forest->set_words + 1;
    copy->sets = gb_allocate(copy->set_capacity, sizeof *copy->sets);
    if (!copy->nodes || !copy->sets) return GB_OUT_OF_MEMORY(error);
    memcpy(copy->nodes, forest->nodes, forest->node_count * sizeof *copy->nodes);
    if (forest->set_words) memcpy(copy->sets, forest->sets, forest->set_words * sizeof *copy->sets);

    for (const gb_tree *tree = forest->trees; tree < forest->trees + forest->tree_count; tree++) {
        gb_node *const root = copy->nodes + tree->first;
        for (gb_node *node = root; node < root + tree->count; node++) {
            if (node->feature == GB_LEAF || !(node->flags & GB_NODE_CATEGORICAL)) continue;
            const gb_levels levels = model->names->levels[node->feature];
            if (levels.count && !copy->levels[node->feature].count)
                GB_TRY(rewrite_split(copy, levels, root, node, error));
        }
    }
    copy->forest.nodes = copy->nodes;
    copy->forest.sets = copy->sets;
    return GB_OK;
}

gb_status gb_by_value_rewrite(gb_by_value *copy, gb_model_info *model, gb_error *error) {
    const gb_levels *const levels = model->names->levels;
    if (!levels) return GB_OK;
    copy->levels = gb_allocate(model->forest->features, sizeof *copy->levels);
    if (!copy->levels) return GB_OUT_OF_MEMORY(error);
    bool any_rewritten = false, any_kept = false;
    for (uint32_t feature = 0; feature < model->forest->features; feature++) {
        if (held_numbers(model->names, feature)) {
            GB_TRY(check_values(levels[feature], feature, error));
            any_rewritten = true;
        } else {
            copy->levels[feature] = levels[feature];
            any_kept |= levels[feature].count > 0;
        }
    }
    if (!any_rewritten) return GB_OK;
    GB_TRY(rewrite_trees(copy, model, error));
    copy->names = *model->names;
    copy->names.levels = any_kept ? copy->levels : NULL;
    model->forest = &copy->forest;
    model->names = &copy->names;
    return GB_OK;
}

void gb_by_value_clear(gb_by_value *copy) {
    gb_release(copy->sets);
    gb_release(copy->nodes);
    gb_release(copy->levels);
}
