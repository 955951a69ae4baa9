#include "train/exchange.h"

#include "base/memory.h"
#include "gb_backends.h"
#include "gb_route.h"
#include "gb_split.h"
#include "workers/team.h"

#define NO_SLOT UINT32_MAX

/* These decide what travels, so they cannot depend on the host. */
static const size_t batch_bytes = (size_t)256 << 20, pool_bytes = (size_t)600 << 20;

typedef enum origin { UNNEEDED, SENT, SUBTRACTED } origin;

/* What is known of a node. A subtracted one has its parent's slot. */
typedef struct gb_account {
    gb_sum sum;
    int64_t magnitude;
    uint32_t parent, slot;
    origin origin;
    bool packed; /* In its slot, and so on their way for its children. */
} account;

gb_status gb_exchange_open(gb_exchange *exchange, const gb_workers *team, const gb_plugin *table,
                           gb_grower *grower, const gb_grower_job *job, const gb_cuts *cuts,
                           gb_error *error) {
    const size_t cells = gb_first_cell(cuts, cuts->features), bytes = cells * sizeof(gb_sum);
    const size_t leaves = job->most_nodes / 2 + 1;
    const size_t slots = GB_MIN(pool_bytes / bytes, leaves);
    const size_t batch = 2 * GB_MAX(GB_MIN(batch_bytes / bytes, leaves) / 2, 1);
    *exchange = (gb_exchange){
        .team = team,
        .table = table,
        .grower = grower,
        .rules = job->rules,
        .threads = job->threads,
        .cell_count = cells,
        .first_bins = gb_bin_count(cuts, 0),
        .accounts = gb_allocate(job->most_nodes, sizeof(account)),
        .pool = gb_allocate(slots, bytes),
        .free_slots = gb_allocate(slots, sizeof(uint32_t)),
        .slot_count = (uint32_t)slots,
        .batch_nodes = (uint32_t)batch,
        .histograms = gb_allocate(batch, sizeof(gb_histogram)),
        .message = gb_allocate(batch, bytes + sizeof(int64_t)),
    };
    const bool made = exchange->accounts && exchange->pool && exchange->free_slots &&
                      exchange->histograms && exchange->message;
    return made ? GB_OK : GB_OUT_OF_MEMORY(error);
}

void gb_exchange_close(gb_exchange *exchange) {
    void *const arrays[] = {exchange->accounts, exchange->pool, exchange->free_slots,
                            exchange->histograms, exchange->message};
    for (size_t i = 0; i < GB_COUNT_OF(arrays); i++)
        gb_release(arrays[i]);
    *exchange = (gb_exchange){0};
}

/* ---- Deciding what travels ------------------------------------------------------------------ */

static void begin_tree(gb_exchange *self) {
    self->reviewed = 0;
    self->free_count = self->slot_count;
    for (uint32_t i = 0; i < self->slot_count; i++)
        self->free_slots[i] = self->slot_count - 1 - i;
    self->accounts[0] = (account){.slot = NO_SLOT, .origin = SENT};
}

static void give_back(gb_exchange *self, uint32_t slot) {
    if (slot != NO_SLOT) self->free_slots[self->free_count++] = slot;
}

static void plan_siblings(gb_exchange *self, const gb_criteria *criteria,
                          const gb_growth_node *nodes, uint32_t left) {
    const uint32_t parent = nodes[left].parent, slot = self->accounts[parent].slot;
    account *const pair = &self->accounts[left];
    for (uint32_t side = 0; side < 2; side++) {
        const gb_sum sum = nodes[left + side].sum;
        pair[side] = (account){sum,
                               0,
                               parent,
                               NO_SLOT,
                               gb_may_split(criteria, sum) ? SENT : UNNEEDED,
                               self->accounts[parent].packed};
    }
    const bool heavier = pair[1].sum.hessian > pair[0].sum.hessian;
    if (slot == NO_SLOT || pair[heavier].origin == UNNEEDED) {
        give_back(self, slot);
        return;
    }
    pair[!heavier].origin = SENT;
    pair[heavier].origin = SUBTRACTED;
    pair[heavier].slot = slot;
}

static void plan(gb_exchange *self, const gb_step *step, const gb_growth *growth) {
    const gb_criteria criteria = gb_criteria_make(self->rules, &growth->scale);
    const uint32_t first = growth->count - growth->open;
    if (first == 0) begin_tree(self);
    for (; self->reviewed < first; self->reviewed++)
        if (growth->nodes[self->reviewed].split.feature == GB_LEAF)
            give_back(self, self->accounts[self->reviewed].slot);
    for (uint32_t left = first; left + 1 < growth->count; left += 2)
        plan_siblings(self, &criteria, growth->nodes, left);
    for (uint32_t node = first; node < growth->count && !step->last; node++)
        if (self->accounts[node].origin == SENT && self->free_count > 0)
            self->accounts[node].slot = self->free_slots[--self->free_count];
}

/* ---- A batch -------------------------------------------------------------------------------- */

static size_t words_of(const gb_exchange *self, bool packed) {
    return self->cell_count * gb_cell_bytes(packed) / sizeof(int64_t);
}

static gb_status add_up(const gb_exchange *self, const gb_step *step, const gb_node_batch *batch,
                        gb_error *error) {
    account *const accounts = self->accounts + batch->first;
    int64_t *end = self->message;
    for (uint32_t i = 0; i < batch->count; i++) {
        const bool sent = accounts[i].origin == SENT;
        batch->histograms[i] = (gb_histogram){sent ? end : NULL, accounts[i].packed};
        end += sent ? words_of(self, accounts[i].packed) : 0;
    }
    GB_TRY(self->table->histogram->sum(self->grower, step, batch, error));

    const int64_t *magnitudes = end;
    for (uint32_t i = 0; i < batch->count; i++)
        if (accounts[i].origin == SENT) *end++ = batch->histograms[i].magnitude;
    GB_TRY(gb_team_sum(self->team, self->message, (size_t)(end - self->message), error));
    for (uint32_t i = 0; i < batch->count; i++)
        if (accounts[i].origin == SENT) accounts[i].magnitude = *magnitudes++;
    return GB_OK;
}

static void *slot_cells(const gb_exchange *self, uint32_t slot) {
    return self->pool + slot * self->cell_count;
}

/* Packed or not, cells subtract word by word. */
static void subtract(uint64_t *restrict whole, const uint64_t *restrict part, size_t words) {
    for (size_t i = 0; i < words; i++)
        whole[i] -= part[i];
}

/* Moves a histogram into the node's slot, unless it is there, and packs it as soon as it fits. */
static void keep(const gb_exchange *self, account *node, gb_histogram *histogram) {
    node->packed = gb_rows_fit_packed(node->sum, node->magnitude);
    if (node->slot == NO_SLOT) return;
    const gb_histogram from = *histogram, to = {slot_cells(self, node->slot), node->packed};
    if (to.packed != from.packed)
        for (size_t cell = 0; cell < self->cell_count; cell++)
            gb_histogram_set(&to, cell, gb_histogram_get(&from, cell));
    else if (to.cells != from.cells)
        memcpy(to.cells, from.cells, self->cell_count * gb_cell_bytes(to.packed));
    *histogram = to;
}

typedef struct completing {
    const gb_exchange *exchange;
    const gb_node_batch *batch;
} completing;

/* Two siblings, or the root. */
static void complete_pair(void *context, int64_t index, int32_t worker) {
    (void)worker;
    const gb_exchange *const self = ((const completing *)context)->exchange;
    const gb_node_batch *const batch = ((const completing *)context)->batch;
    account *const pair = self->accounts + batch->first + 2 * index;
    gb_histogram *const histograms = batch->histograms + 2 * index;
    const uint32_t count = GB_MIN(batch->count, 2);
    for (uint32_t side = 0; side < count; side++) {
        if (pair[side].origin != SUBTRACTED) continue;
        histograms[side].cells = slot_cells(self, pair[side].slot);
        subtract(histograms[side].cells, histograms[!side].cells,
                 words_of(self, pair[side].packed));
        pair[side].magnitude = self->accounts[pair[side].parent].magnitude - pair[!side].magnitude;
    }
    for (uint32_t side = 0; side < count; side++)
        if (pair[side].origin != UNNEEDED) keep(self, &pair[side], &histograms[side]);
}

gb_status gb_exchange_step(gb_exchange *exchange, const gb_step *step, const gb_growth *growth,
                           gb_error *error) {
    plan(exchange, step, growth);
    gb_node_batch batch = {sizeof batch, growth->count - growth->open, 0, exchange->histograms};
    for (; batch.first < growth->count; batch.first += batch.count) {
        batch.count = GB_MIN(growth->count - batch.first, exchange->batch_nodes);
        GB_TRY(add_up(exchange, step, &batch, error));
        if (batch.first == 0)
            batch.root = exchange->accounts->sum =
                gb_sum_total(batch.histograms->cells, (uint32_t)exchange->first_bins);
        gb_parallel_for(exchange->threads, GB_DIVIDE_UP(batch.count, 2), complete_pair,
                        &(completing){exchange, &batch});
        GB_TRY(exchange->table->split->search(exchange->grower, step, &batch, error));
    }
    return GB_OK;
}
