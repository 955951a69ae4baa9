/* Decides which histograms a step sums, which it subtracts and keeps, and how threads share them.
 */
#include "gb_host_memory.h"
#include "train/grower.h"

#include <stdlib.h>

enum {
    SMALLEST_PIECE = 4096, /* Rows. Fewer would not repay adding their cells to the others'. */
    FEWEST_TO_KEEP = 256,  /* Rows. With fewer, summing both children beats keeping a histogram. */
};

static bool make_room(gb_grower *self) {
    const size_t open = self->growth.open;
    if (open <= self->open_room) return true;
    gb_plugin_host->release(self->families);
    gb_plugin_host->release(self->bests);
    gb_plugin_host->release(self->best_levels);
    self->families = gb_plugin_host->allocate(open, sizeof *self->families);
    self->bests = gb_plugin_host->allocate(open * self->job.threads, sizeof *self->bests);
    self->best_levels = gb_plugin_host->allocate(
        open * self->job.threads, gb_level_room(&self->rules) * sizeof *self->best_levels);
    self->open_room = open;
    return self->families && self->bests && self->best_levels;
}

static bool worth_keeping(const gb_grower *self, const gb_step *step, uint32_t node,
                          uint32_t rows) {
    return !step->last && rows >= FEWEST_TO_KEEP && may_split(self, node);
}

static void add_family(gb_grower *self, const gb_step *step, family added) {
    if (worth_keeping(self, step, added.built, added.rows))
        self->slots[added.built] = pool_take(&self->pool);
    self->families[self->family_count++] = added;
}

static void add_alone(gb_grower *self, const gb_step *step, uint32_t node) {
    if (may_split(self, node))
        add_family(self, step, (family){node, rows_count(&self->lists, node), 0, NO_SLOT});
}

/* The larger child's histogram takes the place of its parent's. */
static void add_siblings(gb_grower *self, const gb_step *step, uint32_t left) {
    const uint32_t parent_slot = self->slots[self->nodes[left].parent];
    const uint32_t rows[2] = {rows_count(&self->lists, left), rows_count(&self->lists, left + 1)};
    const bool larger = rows[1] > rows[0];
    if (parent_slot == NO_SLOT || !may_split(self, left + larger)) {
        pool_return(&self->pool, parent_slot);
        add_alone(self, step, left);
        add_alone(self, step, left + 1);
        return;
    }
    if (worth_keeping(self, step, left + larger, rows[larger]))
        self->slots[left + larger] = parent_slot;
    add_family(self, step, (family){left + !larger, rows[!larger], left + larger, parent_slot});
}

static int larger_first(const void *a, const void *b) {
    const uint32_t first = ((const family *)a)->rows, second = ((const family *)b)->rows;
    return (first < second) - (first > second);
}

/* A panel in pieces has more than `most` rows, so rounding up at most doubles their number. */
uint32_t schedule_most_pieces(int32_t threads) {
    return threads > 1 ? 2 * (uint32_t)threads : 0;
}

static void cut_pieces(gb_grower *self) {
    const uint32_t panels = self->bins->panel_count;
    uint64_t work = 0;
    for (uint32_t i = 0; i < self->family_count; i++)
        work += (uint64_t)self->families[i].rows * panels;
    const uint64_t share = GB_DIVIDE_UP(work, (uint64_t)self->job.threads);
    const uint64_t most = GB_MAX(share, GB_MAX(SMALLEST_PIECE, self->panel_room));

    qsort(self->families, self->family_count, sizeof *self->families, larger_first);
    for (uint32_t i = 0; i < self->family_count && self->families[i].rows > most; i++) {
        const uint32_t count = (uint32_t)GB_DIVIDE_UP(self->families[i].rows, most);
        for (uint32_t k = 0; k < panels * count; k++)
            self->pieces[self->piece_count++] = (piece){i, k / count, k % count, count};
        self->pieced_count++;
    }
}

static void add_batch(gb_grower *self) {
    for (uint32_t node = self->batch->first; node < self->batch->first + self->batch->count; node++)
        if (shared_histogram(self, node)->cells)
            self->families[self->family_count++] =
                (family){node, rows_count(&self->lists, node), 0, NO_SLOT};
}

gb_status schedule_step(gb_grower *self, const gb_step *step, gb_error *error) {
    if (!make_room(self)) return GB_OUT_OF_MEMORY(error);
    self->family_count = self->pieced_count = self->piece_count = 0;
    if (self->job.shared) {
        add_batch(self);
    } else if (first_open(self) == 0) {
        add_alone(self, step, 0);
    } else {
        for (uint32_t left = first_open(self); left < self->growth.count; left += 2)
            add_siblings(self, step, left);
    }
    if (self->job.threads > 1) cut_pieces(self);
    return GB_OK;
}
