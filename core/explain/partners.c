#include "explain/partners.h"

#include "base/memory.h"
#include "explain/lineage.h"

/* The cells so far, with a hash table that finds those of two different slots. */
typedef struct cell_index {
    gb_cell *cells;
    uint32_t count;
    uint32_t *buckets; /* Zero, which is no such cell, where empty. */
    uint64_t bucket_count;
} cell_index;

static uint32_t find_cell(cell_index *index, uint32_t one, uint32_t other) {
    const gb_cell cell = {{GB_MIN(one, other), GB_MAX(one, other)}};
    const uint64_t hash = ((uint64_t)cell.slots[0] << 32 | cell.slots[1]) * 0x9e3779b97f4a7c15;
    uint64_t at = (hash >> 32) * index->bucket_count >> 32;
    while (index->buckets[at] && memcmp(&index->cells[index->buckets[at]], &cell, sizeof cell) != 0)
        at = at + 1 < index->bucket_count ? at + 1 : 0;
    if (!index->buckets[at]) {
        index->buckets[at] = index->count;
        index->cells[index->count++] = cell;
    }
    return index->buckets[at];
}

/* `seen` holds, for each position on a path, one more than the last split to have listed it. */
static void list_partners(const gb_shap_split *splits, const gb_lineage *lineages, uint32_t split,
                          uint32_t *seen, cell_index *index, gb_partner *partners) {
    seen[lineages[split].position] = split + 1;
    for (uint32_t below = split; lineages[below].depth > 0; below = lineages[below].parent) {
        const uint32_t above = lineages[below].parent;
        if (seen[lineages[above].position] == split + 1) continue;
        seen[lineages[above].position] = split + 1;
        *partners++ = (gb_partner){find_cell(index, splits[split].slot, splits[above].slot),
                                   splits[below].source};
    }
}

static bool fill(const gb_method_plan *plans, const gb_lineage *lineages,
                 gb_interaction_plan *made) {
    const uint32_t splits = gb_split_count(plans), slots = plans->shap_plan->slot_count;
    uint64_t *const starts = gb_allocate((size_t)splits + 1, sizeof *starts);
    made->starts = starts;
    if (!starts) return false;
    for (uint32_t split = 0; split < splits; split++)
        starts[split + 1] = starts[split] + lineages[split].features - 1;
    const uint64_t most_cells = slots + GB_MIN(starts[splits], (uint64_t)slots * slots / 2);
    if (most_cells > INT32_MAX) return false;

    gb_partner *const partners = gb_allocate(starts[splits], sizeof *partners);
    uint32_t *const seen = gb_allocate(plans->shap_plan->rungs, sizeof *seen);
    cell_index index = {.cells = gb_allocate(most_cells, sizeof *index.cells),
                        .buckets = gb_allocate(2 * most_cells, sizeof *index.buckets),
                        .bucket_count = 2 * most_cells};
    const bool room = partners && seen && index.cells && index.buckets;
    for (; room && index.count < slots; index.count++)
        index.cells[index.count] = (gb_cell){{index.count, index.count}};
    for (uint32_t split = 0; room && split < splits; split++)
        list_partners(plans->shap_plan->splits, lineages, split, seen, &index,
                      partners + starts[split]);
    *made = (gb_interaction_plan){sizeof *made, starts, partners, index.cells, index.count};
    gb_release(seen);
    gb_release(index.buckets);
    return room;
}

gb_interaction_plan *gb_interaction_plan_create(const gb_method_plan *plans) {
    gb_interaction_plan *const made = gb_allocate(1, sizeof *made);
    gb_lineage *const lineages = gb_lineages_create(plans);
    const bool done = made && lineages && fill(plans, lineages, made);
    gb_release(lineages);
    if (!done) gb_interaction_plan_destroy(made);
    return done ? made : NULL;
}

void gb_interaction_plan_destroy(gb_interaction_plan *plan) {
    if (!plan) return;
    gb_release((void *)plan->starts);
    gb_release((void *)plan->partners);
    gb_release((void *)plan->cells);
    gb_release(plan);
}
