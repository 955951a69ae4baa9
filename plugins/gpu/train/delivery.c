/* Bringing trees to the host, and the split group. A finished tree's last kernel writes it to a
 * ring in pinned memory, and the host looks only when it needs that place again. */
#include "slots.h"
#include "train/grower.h"

enum { MOST_PARCEL_NODES = (GPU_RING_TREE_BYTES - sizeof(gpu_parcel)) / sizeof(gb_growth_node) };

static void describe(const gpu_parcel *parcel, const gb_growth_node *nodes, gb_growth *growth) {
    const gb_growth found = {sizeof found, nodes, parcel->count, parcel->open, parcel->scale};
    gb_sized_copy(growth, &found);
}

static gb_status read_table(gb_grower *self, gb_growth *growth, gb_error *error) {
    if (self->unchosen > 0) GB_TRY(gpu_choose(self, self->unchosen, false, error));
    gpu_state state;
    GB_TRY(gpu_download(self->queue, &state, self->tree.state, sizeof state, error));
    GB_TRY(gpu_download(self->queue, self->copy + self->copied, self->tree.nodes + self->copied,
                        (state.count - self->copied) * sizeof *self->copy, error));
    self->copied = state.first_open;
    self->count_bound = state.count;
    const gpu_parcel header = {state.count, state.count - state.first_open, state.scale};
    describe(&header, self->copy, growth);
    return GB_OK;
}

static gpu_parcel *parcel_of(const gb_grower *self, uint64_t tree) {
    return (gpu_parcel *)(self->ring->pinned + tree % GPU_RING_TREES * GPU_RING_TREE_BYTES);
}

static gb_status deliver_oldest(gb_grower *self, gb_error *error) {
    const uint64_t tree = self->delivered++;
    GB_TRY(gpu_event_wait(self->queue, self->arrivals[tree % GPU_RING_TREES], error));
    const gpu_parcel *const parcel = parcel_of(self, tree);
    gb_growth growth = {.size = sizeof growth};
    describe(parcel, (const gb_growth_node *)(parcel + 1), &growth);
    return self->sink(self->sink_context, &growth, error);
}

static gb_status flush(gb_grower *self, gb_error *error) {
    while (self->delivered < self->sent)
        GB_TRY(deliver_oldest(self, error));
    return GB_OK;
}

/* For a tree that might not fit the ring. It is so deep that the core has been waiting anyway. */
static gb_status finish_at_once(gb_grower *self, gb_error *error) {
    gb_growth growth = {.size = sizeof growth};
    GB_TRY(flush(self, error));
    GB_TRY(read_table(self, &growth, error));
    GB_TRY(gpu_add_leaves(self, NULL, error));
    return self->sink(self->sink_context, &growth, error);
}

static gb_status finish(gb_grower *self, const gb_finish_job *job, gb_error *error) {
    (void)job; /* All that it holds needs an option. */
    if (self->count_bound > MOST_PARCEL_NODES) return finish_at_once(self, error);
    if (self->sent - self->delivered == GPU_RING_TREES) GB_TRY(deliver_oldest(self, error));
    const uint64_t tree = self->sent++;
    GB_TRY(gpu_add_leaves(self, parcel_of(self, tree), error));
    return gpu_event_record(self->queue, &self->arrivals[tree % GPU_RING_TREES], error);
}

const gb_split_slots *gpu_split_slots(void) {
    static const gb_split_slots slots = {sizeof slots, gpu_find, read_table, finish, flush};
    return &slots;
}
