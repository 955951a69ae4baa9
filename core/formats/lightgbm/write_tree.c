#include "formats/lightgbm/write.h"

#include "base/memory.h"
#include "formats/lightgbm/decision.h"
#include "gb_route.h"

/* A node as LightGBM has it. Every number is exact in a double. */
typedef enum property {
    FEATURE,
    GAIN,
    THRESHOLD,
    DECISION,
    LEFT,
    RIGHT,
    VALUE,
    WEIGHT,
    COUNT
} property;

typedef struct record {
    double properties[COUNT + 1];
    int32_t number; /* Among the splits, or the complement of that among the leaves. */
} record;

/* LightGBM always sends a missing category right. To send it left, a split is turned round, and
 * tests for the feature's other categories. */
static bool is_turned(const gb_node *node) {
    return node->feature != GB_LEAF && node->flags & GB_NODE_CATEGORICAL &&
           node->flags & GB_NODE_MISSING_LEFT;
}

static bool zero_is_missing(const gb_forest *forest, const gb_node *split) {
    return forest->missing == 0 || split->flags & GB_NODE_ZERO_IS_MISSING;
}

static gb_status check_split(const gb_model_info *model, const gb_node *split, gb_error *error) {
    const double magnitude = fabs(split->threshold);
    if (is_turned(split) && gb_export_levels(model, split->feature).count == 0)
        return GB_FAIL(
            error, GB_ERROR_ARGUMENT,
            "missing values of column %d go with a set of categories, which LightGBM can "
            "express only if all the categories are known; export to XGBoost instead",
            split->feature + 1);
    if (!(split->flags & GB_NODE_CATEGORICAL) && magnitude >= FLT_TRUE_MIN &&
        magnitude < GB_ZERO_BAND)
        return GB_FAIL(error, GB_ERROR_ARGUMENT,
                       "the threshold %g of column %d is among the values that LightGBM reads as "
                       "zero; scale the column up and train again",
                       split->threshold, split->feature + 1);
    return GB_OK;
}

static uint32_t count_words(const gb_model_info *model, const gb_node *split) {
    const uint32_t words = model->forest->sets[split->set];
    const uint32_t levels = gb_export_levels(model, split->feature).count;
    return is_turned(split) ? GB_DIVIDE_UP(levels, 32) : GB_MAX(words, 1);
}

static uint32_t word_of(const gb_model_info *model, const gb_node *split, uint32_t word) {
    const uint32_t *const set = model->forest->sets + split->set;
    uint32_t bits = word < set[0] ? set[1 + word] : 0;
    if (is_turned(split)) {
        const uint32_t left = gb_export_levels(model, split->feature).count - 32 * word;
        bits = ~bits & (left < 32 ? (1U << left) - 1 : UINT32_MAX);
    }
    return word == 0 && zero_is_missing(model->forest, split) ? bits & ~1U : bits;
}

/* LightGBM's explanations weigh nodes by counts of rows. Other covers are scaled up to be rounded.
 */
static double count_scale(const gb_node *nodes, uint32_t count) {
    double largest = 0;
    bool are_whole = true;
    for (uint32_t i = 0; i < count; i++) {
        largest = fmax(largest, nodes[i].cover);
        are_whole &= nodes[i].cover == floor(nodes[i].cover);
    }
    return are_whole && largest <= INT32_MAX ? 1 : 0x1p30 / fmax(largest, DBL_EPSILON);
}

static void convert_split(const gb_forest *forest, const gb_node *split, const record *children,
                          uint32_t *sets, double *properties) {
    properties[FEATURE] = split->feature;
    properties[GAIN] = split->gain;
    properties[LEFT] = children[is_turned(split)].number;
    properties[RIGHT] = children[!is_turned(split)].number;
    if (split->flags & GB_NODE_CATEGORICAL) {
        properties[THRESHOLD] = (*sets)++;
        properties[DECISION] = GB_LIGHTGBM_CATEGORICAL | GB_LIGHTGBM_NAN_IS_MISSING;
        return;
    }
    properties[THRESHOLD] = split->threshold;
    properties[DECISION] = (zero_is_missing(forest, split) ? GB_LIGHTGBM_ZERO_IS_MISSING
                                                           : GB_LIGHTGBM_NAN_IS_MISSING) |
                           (split->flags & GB_NODE_MISSING_LEFT ? GB_LIGHTGBM_DEFAULT_LEFT : 0);
}

/* Returns the number of sets. */
static uint32_t convert(const gb_forest *forest, const gb_tree *tree, double offset,
                        record *records) {
    const gb_node *const nodes = forest->nodes + tree->first;
    const double scale = count_scale(nodes, tree->count);
    int32_t splits = 0, leaves = 0;
    for (uint32_t i = 0; i < tree->count; i++)
        records[i].number = nodes[i].feature == GB_LEAF ? ~leaves++ : splits++;
    uint32_t sets = 0;
    for (uint32_t i = 0; i < tree->count; i++) {
        double *const properties = records[i].properties;
        properties[WEIGHT] = nodes[i].cover;
        properties[COUNT] = round(nodes[i].cover * scale);
        if (nodes[i].feature == GB_LEAF)
            properties[VALUE] = nodes[i].value + offset;
        else
            convert_split(forest, &nodes[i], records + nodes[i].left, &sets, properties);
    }
    return sets;
}

static void write_lists(const record *records, uint32_t count, FILE *stream) {
    static const struct {
        const char *key;
        property property;
        bool of_leaves;
    } lists[] = {
        {"split_feature", FEATURE},  {"split_gain", GAIN},          {"threshold", THRESHOLD},
        {"decision_type", DECISION}, {"left_child", LEFT},          {"right_child", RIGHT},
        {"leaf_value", VALUE, true}, {"leaf_weight", WEIGHT, true}, {"leaf_count", COUNT, true},
        {"internal_weight", WEIGHT}, {"internal_count", COUNT},
    };
    for (size_t list = 0; list < GB_COUNT_OF(lists); list++) {
        const char *separator = "";
        fprintf(stream, "%s=", lists[list].key);
        for (const record *each = records; each < records + count; each++) {
            if ((each->number < 0) != lists[list].of_leaves) continue;
            fprintf(stream, "%s%.17g", separator, each->properties[lists[list].property]);
            separator = " ";
        }
        fputc('\n', stream);
    }
}

static bool has_set(const gb_node *node) {
    return node->feature != GB_LEAF && node->flags & GB_NODE_CATEGORICAL;
}

static void write_sets(const gb_model_info *model, const gb_node *nodes, uint32_t count,
                       FILE *stream) {
    size_t words = 0;
    fputs("cat_boundaries=0", stream);
    for (const gb_node *node = nodes; node < nodes + count; node++)
        if (has_set(node)) fprintf(stream, " %zu", words += count_words(model, node));
    words = 0;
    fputs("\ncat_threshold=", stream);
    for (const gb_node *node = nodes; node < nodes + count; node++)
        for (uint32_t word = 0; has_set(node) && word < count_words(model, node); word++)
            fprintf(stream, words++ ? " %u" : "%u", word_of(model, node, word));
    fputc('\n', stream);
}

gb_status gb_lightgbm_write_tree(const gb_model_info *model, const gb_tree *tree, double offset,
                                 FILE *stream, gb_error *error) {
    const gb_node *const nodes = model->forest->nodes + tree->first;
    for (uint32_t i = 0; i < tree->count; i++)
        if (nodes[i].feature != GB_LEAF) GB_TRY(check_split(model, &nodes[i], error));
    record *const records = gb_allocate(tree->count, sizeof *records);
    if (!records) return GB_OUT_OF_MEMORY(error);
    const uint32_t sets = convert(model->forest, tree, offset, records);
    fprintf(stream, "num_leaves=%u\nnum_cat=%u\n", (tree->count + 1) / 2, sets);
    write_lists(records, tree->count, stream);
    if (sets > 0) write_sets(model, nodes, tree->count, stream);
    fputs("shrinkage=1\n\n\n", stream);
    gb_release(records);
    return GB_OK;
}
