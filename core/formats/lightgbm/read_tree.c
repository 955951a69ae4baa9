/* A tree has lists for its splits and lists for its leaves; a child below zero is the complement of
 * a leaf's index. In the sketch the leaves follow the splits. */
#include "formats/lightgbm/read.h"

#include "formats/lightgbm/decision.h"
#include "gb_support.h"

#include <math.h>

enum {
    LEAVES,
    IS_LINEAR,
    FEATURE,
    GAIN,
    THRESHOLD,
    DECISION,
    LEFT,
    RIGHT,
    SPLIT_COVER,
    LEAF_VALUE,
    LEAF_COVER,
    SET_BOUNDS,
    SET_WORDS,
    ENTRIES
};

static double optional_number(gb_entry *entry) {
    return entry->text ? gb_entry_number(entry) : 0;
}

static uint32_t read_child(gb_entry *children, int64_t splits) {
    const int64_t child = gb_entry_integer(children, ~splits, splits - 1);
    return (uint32_t)(child < 0 ? splits + ~child : child);
}

/* LightGBM reads all of the band around zero as zero, so a threshold in it moves to its edge. */
static double outside_zero_band(double threshold) {
    if (!(fabs(threshold) <= GB_ZERO_BAND)) return threshold;
    return threshold >= 0 ? GB_ZERO_BAND : nextafter(-GB_ZERO_BAND, -INFINITY);
}

static void read_threshold(double threshold, int64_t decision, gb_node *split) {
    const bool has_default = decision & (GB_LIGHTGBM_ZERO_IS_MISSING | GB_LIGHTGBM_NAN_IS_MISSING);
    split->threshold = outside_zero_band(threshold);
    if (has_default ? decision & GB_LIGHTGBM_DEFAULT_LEFT : threshold >= 0)
        split->flags |= GB_NODE_MISSING_LEFT;
    if (decision & GB_LIGHTGBM_ZERO_IS_MISSING) split->flags |= GB_NODE_ZERO_IS_MISSING;
}

typedef struct set_progress {
    int64_t sets, words;
} set_progress;

/* A categorical split has the number of its set for a threshold. Sets come in the order of their
 * splits, as bits in words. */
static gb_status read_set(gb_entry *entries, set_progress *done, gb_node *split, gb_draft *draft,
                          gb_error *error) {
    gb_entry_integer(&entries[THRESHOLD], done->sets, done->sets);
    if (done->sets++ == 0) gb_entry_integer(&entries[SET_BOUNDS], 0, 0);
    const int64_t start = done->words;
    done->words = gb_entry_integer(&entries[SET_BOUNDS], start, INT32_MAX);
    GB_TRY(gb_draft_open_set(draft, split, error));
    for (int64_t word = 0; word < done->words - start && !entries[SET_WORDS].is_wrong; word++)
        for (int64_t bits = gb_entry_integer(&entries[SET_WORDS], 0, UINT32_MAX); bits;
             bits &= bits - 1)
            GB_TRY(gb_draft_include(draft, split, 32 * word + __builtin_ctzll(bits), error));
    return GB_OK;
}

static gb_status read_splits(gb_entry *entries, int64_t count, gb_draft *draft, gb_error *error) {
    enum { LAST_DECISION = GB_LIGHTGBM_NAN_IS_MISSING + GB_LIGHTGBM_ZERO_IS_MISSING - 1 };
    set_progress done = {0};
    for (gb_sketch_node *each = draft->sketch; each < draft->sketch + count; each++) {
        gb_node *const split = &each->node;
        split->feature = (int32_t)gb_entry_integer(&entries[FEATURE], 0, INT32_MAX);
        split->left = read_child(&entries[LEFT], count);
        each->right = read_child(&entries[RIGHT], count);
        split->cover = optional_number(&entries[SPLIT_COVER]);
        const float gain = (float)optional_number(&entries[GAIN]);
        split->gain = isfinite(gain) ? gain : 0;
        const int64_t decision = gb_entry_integer(&entries[DECISION], 0, LAST_DECISION);
        if (decision & GB_LIGHTGBM_CATEGORICAL)
            GB_TRY(read_set(entries, &done, split, draft, error));
        else
            read_threshold(gb_entry_number(&entries[THRESHOLD]), decision, split);
    }
    return GB_OK;
}

static void read_leaves(gb_entry *entries, uint32_t count, gb_sketch_node *leaves) {
    const bool has_covers = gb_entry_count_words(&entries[LEAF_COVER]) > 0;
    for (uint32_t i = 0; i < count; i++) {
        leaves[i].node.set = i;
        leaves[i].node.cover = has_covers ? gb_entry_number(&entries[LEAF_COVER]) : 0;
        leaves[i].value = gb_entry_number(&entries[LEAF_VALUE]);
    }
}

gb_status gb_lightgbm_read_tree(gb_lines *lines, gb_draft *draft, gb_error *error) {
    gb_entry entries[ENTRIES] = {
        [LEAVES] = {"num_leaves"},
        [IS_LINEAR] = {"is_linear"},
        [FEATURE] = {"split_feature"},
        [GAIN] = {"split_gain"},
        [THRESHOLD] = {"threshold"},
        [DECISION] = {"decision_type"},
        [LEFT] = {"left_child"},
        [RIGHT] = {"right_child"},
        [SPLIT_COVER] = {"internal_count"},
        [LEAF_VALUE] = {"leaf_value"},
        [LEAF_COVER] = {"leaf_count"},
        [SET_BOUNDS] = {"cat_boundaries"},
        [SET_WORDS] = {"cat_threshold"},
    };
    gb_lines_read_section(lines, entries, ENTRIES);
    if (!lines->line) return GB_FAIL(error, GB_ERROR_FORMAT, "it is cut short");
    if (optional_number(&entries[IS_LINEAR]) != 0)
        return GB_FAIL(error, GB_ERROR_FORMAT,
                       "its leaves are linear models, not constants; score it with LightGBM, or "
                       "train with linear_tree=false");

    const int64_t values = (int64_t)gb_entry_count_words(&entries[LEAF_VALUE]);
    const int64_t leaves = gb_entry_integer(&entries[LEAVES], GB_MAX(values, 1), values);
    GB_TRY(gb_entries_check(entries, ENTRIES, error));
    GB_TRY(gb_draft_sketch(draft, 2 * leaves - 1, error));
    GB_TRY(read_splits(entries, leaves - 1, draft, error));
    read_leaves(entries, (uint32_t)leaves, draft->sketch + leaves - 1);
    GB_TRY(gb_entries_check(entries, ENTRIES, error));
    return gb_draft_add_tree(draft, draft->forest.tree_count % draft->forest.outputs, error);
}
