/* XGBoost needs the right child to follow the left, so where a split is turned round its children
 * change places, and the nodes are numbered anew. */
#include "formats/xgboost/write.h"

#include "base/memory.h"
#include "gb_route.h"

/* A node as XGBoost has it. */
typedef struct record {
    const gb_node *source;
    const uint32_t *set;
    int32_t left, right, parent, feature, default_left, categorical;
    float condition, weight, gain, cover;
} record;

static uint32_t count_members(const uint32_t *set) {
    uint32_t count = 0;
    for (uint32_t word = 1; word <= set[0]; word++)
        count += __builtin_popcount(set[word]);
    return count;
}

/* Returns whether the children change places. No value is below a condition of minus infinity. */
static bool convert_split(const gb_forest *forest, record *split) {
    const gb_node *const node = split->source;
    bool turned;
    split->condition = -INFINITY;
    if (node->flags & GB_NODE_CATEGORICAL) {
        turned = count_members(forest->sets + node->set) > 0;
        if (turned) {
            split->categorical = true;
            split->set = forest->sets + node->set;
            split->condition = 0;
        }
    } else {
        turned = node->threshold == INFINITY;
        if (!turned) split->condition = nextafterf(gb_threshold_narrow(node->threshold), INFINITY);
    }
    split->feature = node->feature;
    split->gain = node->gain;
    split->default_left = turned == !(node->flags & GB_NODE_MISSING_LEFT);
    return turned;
}

static void convert(const gb_forest *forest, const gb_tree *tree, double offset, record *records) {
    const gb_node *const nodes = forest->nodes + tree->first;
    records[0] = (record){.source = nodes, .parent = INT32_MAX};
    for (int32_t i = 0, count = 1; i < count; i++) {
        record *const each = &records[i];
        each->cover = (float)each->source->cover;
        each->left = each->right = -1;
        if (each->source->feature == GB_LEAF) {
            each->condition = each->weight = (float)(each->source->value + offset);
            continue;
        }
        const bool turned = convert_split(forest, each);
        const gb_node *const children = nodes + each->source->left;
        records[each->left = count++] = (record){.source = children + turned, .parent = i};
        records[each->right = count++] = (record){.source = children + !turned, .parent = i};
    }
}

/* Nine digits tell every float32, and XGBoost takes a number without a point for an integer. */
static void write_float(float value, FILE *stream) {
    if (isinf(value))
        fputs(value < 0 ? "-Infinity" : "Infinity", stream);
    else
        fprintf(stream, "%.8E", value);
}

static void write_columns(const record *records, uint32_t count, FILE *stream) {
    static const struct {
        const char *name;
        size_t offset;
        bool is_float;
    } columns[] = {
        {"left_children", offsetof(record, left)},
        {"right_children", offsetof(record, right)},
        {"parents", offsetof(record, parent)},
        {"split_indices", offsetof(record, feature)},
        {"default_left", offsetof(record, default_left)},
        {"split_type", offsetof(record, categorical)},
        {"split_conditions", offsetof(record, condition), true},
        {"base_weights", offsetof(record, weight), true},
        {"loss_changes", offsetof(record, gain), true},
        {"sum_hessian", offsetof(record, cover), true},
    };
    for (size_t column = 0; column < GB_COUNT_OF(columns); column++) {
        fprintf(stream, ",\"%s\":[", columns[column].name);
        for (uint32_t i = 0; i < count; i++) {
            const void *const field = (const char *)&records[i] + columns[column].offset;
            if (i > 0) fputc(',', stream);
            if (columns[column].is_float)
                write_float(*(const float *)field, stream);
            else
                fprintf(stream, "%d", *(const int32_t *)field);
        }
        fputc(']', stream);
    }
}

static void write_members(const uint32_t *set, const char *separator, FILE *stream) {
    for (uint32_t word = 0; word < set[0]; word++)
        for (uint32_t bits = set[1 + word]; bits; bits &= bits - 1, separator = ",")
            fprintf(stream, "%s%u", separator, 32 * word + __builtin_ctz(bits));
}

static void write_sets(const record *records, uint32_t count, FILE *stream) {
    enum { OWNERS, STARTS, SIZES, MEMBERS, LISTS };
    static const char *const names[LISTS] = {"categories_nodes", "categories_segments",
                                             "categories_sizes", "categories"};
    for (int list = 0; list < LISTS; list++) {
        fprintf(stream, ",\"%s\":[", names[list]);
        size_t start = 0;
        for (uint32_t i = 0; i < count; i++) {
            if (!records[i].set) continue;
            const char *const separator = start > 0 ? "," : "";
            const size_t numbers[] = {i, start, count_members(records[i].set)};
            if (list == MEMBERS)
                write_members(records[i].set, separator, stream);
            else
                fprintf(stream, "%s%zu", separator, numbers[list]);
            start += numbers[SIZES];
        }
        fputc(']', stream);
    }
}

gb_status gb_xgboost_write_tree(const gb_forest *forest, uint32_t number, double offset,
                                FILE *stream, gb_error *error) {
    const gb_tree *const tree = &forest->trees[number];
    record *const records = gb_allocate(tree->count, sizeof *records);
    if (!records) return GB_OUT_OF_MEMORY(error);
    convert(forest, tree, offset, records);
    fprintf(stream,
            "{\"id\":%u,\"tree_param\":{\"num_deleted\":\"0\",\"num_feature\":\"%u\","
            "\"num_nodes\":\"%u\",\"size_leaf_vector\":\"1\"}",
            number, forest->features, tree->count);
    write_columns(records, tree->count, stream);
    write_sets(records, tree->count, stream);
    fputc('}', stream);
    gb_release(records);
    return GB_OK;
}
