#include "explain/background_plan.h"

#include "base/memory.h"
#include "explain/tabulate.h"

enum {
    /* A table that is much larger than the background takes longer to make than it usually saves.
     */
    PATTERNS_PER_ROW = 16,
    MOST_TABLE_BYTES = 512 << 20,
};

typedef struct builder {
    gb_tabulation job;
    gb_background_plan *made;
    gb_pair_split *pairs;
    const double *centres;
} builder;

static bool counts(const builder *build, uint32_t rank) {
    const uint32_t tree = build->job.plans->plan->order[rank];
    return tree >= build->made->first_tree && tree < build->made->end_tree;
}

static uint32_t first_split(const builder *build, uint32_t rank) {
    return build->job.plans->shap_plan->trees[rank].first_split;
}

/* ---- Tables --------------------------------------------------------------------------------- */

/* Where the table after that of `split` begins. */
static gb_table table_after(gb_table table, const gb_shap_split *split, const gb_lineage *line) {
    const uint32_t above = line->features - !(split->flags & GB_SHAP_REPEAT);
    return (gb_table){.rests = table.rests + (2U << line->features) + (2U << above),
                      .first_question = table.first_question + line->depth + 1,
                      .first_slot = table.first_slot + line->features};
}

/* The most features on the path of a split that gets a table. */
static uint32_t choose_limit(const builder *build) {
    if (build->made->quantity != GB_QUANTITY_MARGIN) return 0;
    const gb_shap_split *const splits = build->job.plans->shap_plan->splits;
    uint64_t bytes[GB_MOST_TABLE_FEATURES + 1] = {0};
    for (uint32_t rank = 0; rank < build->job.plans->forest->tree_count; rank++) {
        if (!counts(build, rank)) continue;
        for (uint32_t at = first_split(build, rank); at < first_split(build, rank + 1); at++) {
            const gb_lineage *const line = &build->job.lineages[at];
            if (!gb_has_table(&splits[at], line, GB_MOST_TABLE_FEATURES)) continue;
            const gb_table size = table_after((gb_table){0}, &splits[at], line);
            bytes[line->features] += sizeof size + size.rests * sizeof(float) +
                                     size.first_question * sizeof(gb_question) +
                                     size.first_slot * sizeof(uint32_t);
        }
    }
    uint32_t limit = 0;
    for (uint64_t total = 0; limit < GB_MOST_TABLE_FEATURES; limit++) {
        total += bytes[limit + 1];
        if (total > MOST_TABLE_BYTES || 2 << limit > PATTERNS_PER_ROW * build->made->rows->rows)
            break;
    }
    return limit;
}

/* Returns the number of tables, which are written unless `tables` is NULL. */
static uint32_t place_tables(const builder *build, uint32_t *starts, gb_table *tables) {
    const gb_shap_split *const splits = build->job.plans->shap_plan->splits;
    uint32_t count = 0;
    for (uint32_t rank = 0; rank < build->job.plans->forest->tree_count; starts[++rank] = count) {
        if (!counts(build, rank)) continue;
        for (uint32_t at = first_split(build, rank); at < first_split(build, rank + 1); at++) {
            const gb_lineage *const line = &build->job.lineages[at];
            if (!gb_has_table(&splits[at], line, build->job.limit)) continue;
            if (tables) {
                tables[count].totals = tables[count].rests + (2U << line->features);
                tables[count + 1] = table_after(tables[count], &splits[at], line);
            }
            count++;
        }
    }
    return count;
}

static bool make_tables(builder *build) {
    gb_background_plan *const made = build->made;
    gb_tabulation *const job = &build->job;
    uint32_t *const starts =
        gb_allocate((size_t)job->plans->forest->tree_count + 1, sizeof *starts);
    made->table_starts = starts;
    if (!starts) return false;
    const uint32_t count = place_tables(build, starts, NULL);
    gb_table *const tables = gb_allocate((size_t)count + 1, sizeof *tables);
    made->tables = tables;
    if (!tables) return false;
    place_tables(build, starts, tables);

    const gb_table end = tables[count];
    made->entry_count = end.rests + GB_SPARE_TABLE_ENTRIES;
    made->entries = job->entries = gb_allocate(made->entry_count, sizeof *made->entries);
    made->questions = job->questions = gb_allocate(end.first_question, sizeof *made->questions);
    made->slots = job->slots = gb_allocate(end.first_slot, sizeof *made->slots);
    return made->entries && made->questions && made->slots && (count == 0 || gb_tabulate(job));
}

/* ---- Pairs ---------------------------------------------------------------------------------- */

/* Returns the most features on the path to one of the tree's leaves that have no table. */
static uint32_t lay_pairs(const builder *build, uint32_t rank) {
    const gb_method_plan *const plans = build->job.plans;
    const gb_node *const nodes = plans->forest->nodes;
    const gb_node *const root = nodes + plans->forest->trees[plans->plan->order[rank]].first;
    uint32_t most_features = 0;
    for (uint32_t at = first_split(build, rank + 1); at-- > first_split(build, rank);) {
        const gb_shap_split *const split = &plans->shap_plan->splits[at];
        const gb_lineage *const line = &build->job.lineages[at];
        gb_pair_split *const pair = &build->pairs[at];
        pair->node = line->node;
        for (uint32_t side = GB_LIGHT; side <= GB_HEAVY; side++) {
            const gb_node *const child =
                root + nodes[line->node].left + gb_side_is_right(split, side);
            if (child->feature == GB_LEAF) {
                pair->leaves[side] = child->value - build->centres[rank];
                pair->wanted[side] = !gb_has_table(split, line, build->job.limit);
            } else {
                pair->wanted[side] =
                    gb_pair_split_is_wanted(&build->pairs[split->children[side].split]);
            }
            if (pair->wanted[side]) most_features = GB_MAX(most_features, line->features);
        }
    }
    return most_features;
}

/* ---- The plan ------------------------------------------------------------------------------- */

static gb_stakes *make_stakes(uint32_t width) {
    gb_stakes *const stakes = gb_allocate((size_t)width * width, sizeof *stakes);
    for (size_t m = 1; stakes && m < width; m++) {
        double gain = 1.0 / (double)m;
        for (size_t k = 0; m + k < width; k++) {
            stakes[m * width + k].gain = stakes[k * width + m].loss = gain;
            gain *= (double)(k + 1) / (double)(m + k + 1);
        }
    }
    return stakes;
}

static bool fill(builder *build) {
    gb_background_plan *const made = build->made;
    build->job.limit = choose_limit(build);
    uint32_t paired_features = 0;
    for (uint32_t rank = 0; rank < build->job.plans->forest->tree_count; rank++) {
        const uint32_t features = counts(build, rank) ? lay_pairs(build, rank) : 0;
        paired_features = GB_MAX(paired_features, features);
    }
    made->stakes_width = GB_MAX(paired_features, build->job.limit) + 1;
    made->stakes = make_stakes(made->stakes_width);
    if (!made->stakes || !make_tables(build)) return false;
    if (paired_features == 0) {
        gb_release(build->pairs);
        made->pairs = NULL;
    }
    return true;
}

bool gb_background_plan_fill(const gb_method_plan *plans, const double *centres, int32_t threads,
                             gb_background_plan *plan) {
    gb_lineage *const lineages = gb_lineages_create(plans);
    builder build = {.job = {plans, plan, lineages, threads},
                     .made = plan,
                     .pairs = gb_allocate(gb_split_count(plans), sizeof *build.pairs),
                     .centres = centres};
    plan->pairs = build.pairs;
    const bool done = lineages && build.pairs && fill(&build);
    gb_release(lineages);
    return done;
}

void gb_background_plan_empty(gb_background_plan *plan) {
    const void *const parts[] = {plan->table_starts, plan->tables, plan->questions, plan->slots,
                                 plan->entries,      plan->pairs,  plan->stakes};
    for (size_t part = 0; part < GB_COUNT_OF(parts); part++)
        gb_release((void *)parts[part]);
}
