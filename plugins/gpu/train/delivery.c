/* Bringing trees to the host, and the split group. A finished tree's last kernel writes it to a
 * ring in pinned memory, and the host looks only when it needs that place again. */
#include "slots.h"
#include "train/grower.h"

static bool fits_parcel(const gb_grower *self) {
    return gpu_parcel_bytes(self, self->count_bound) <= self->parcel_bytes;
}

static gpu_parcel *parcel_at(const gb_grower *self, size_t place) {
    return (gpu_parcel *)(self->ring->pinned + place * self->parcel_bytes);
}

static gpu_parcel *parcel_of(const gb_grower *self, uint64_t tree) {
    return parcel_at(self, tree % GPU_RING_TREES);
}

static gb_growth unpack(const gpu_parcel *parcel) {
    const gb_growth_node *const nodes = (const gb_growth_node *)(parcel + 1);
    return (gb_growth){sizeof(gb_growth), nodes,         parcel->count,
                       parcel->open,      parcel->scale, (const uint32_t *)(nodes + parcel->count)};
}

static gb_status read_parcel(gb_grower *self, gb_growth *found, gb_error *error) {
    gpu_parcel *const parcel = parcel_at(self, GPU_RING_TREES);
    GB_TRY(gpu_send_table(self, parcel, error));
    GB_TRY(gpu_wait(self->queue, error));
    *found = unpack(parcel);
    return GB_OK;
}

static gb_status read_copy(gb_grower *self, gb_growth *found, gb_error *error) {
    gpu_state state;
    GB_TRY(gpu_download(self->queue, &state, self->tree.state, sizeof state, error));
    const size_t first = self->copied, count = state.count - first, room = self->tree.level_room;
    GB_TRY(gpu_download(self->queue, self->copy + first, self->tree.nodes + first,
                        count * sizeof *self->copy, error));
    if (room > 0)
        GB_TRY(gpu_download(self->queue, self->copied_levels + first * room,
                            self->tree.levels + first * room, count * room * sizeof(uint32_t),
                            error));
    self->copied = self->chooses_nodes ? 0 : state.first_open;
    *found =
        (gb_growth){sizeof *found, self->copy,         state.count, state.count - state.first_open,
                    state.scale,   self->copied_levels};
    return GB_OK;
}

static gb_status read_table(gb_grower *self, gb_growth *growth, gb_error *error) {
    if (self->unchosen > 0) GB_TRY(gpu_choose(self, false, NULL, error));
    gb_growth found;
    GB_TRY(fits_parcel(self) ? read_parcel(self, &found, error) : read_copy(self, &found, error));
    self->count_bound = found.count;
    self->first_open = found.count - found.open;
    gb_sized_copy(growth, &found);
    return GB_OK;
}

static gb_status deliver_oldest(gb_grower *self, gb_error *error) {
    const uint64_t tree = self->delivered++;
    GB_TRY(gpu_event_wait(self->queue, self->arrivals[tree % GPU_RING_TREES], error));
    const gb_growth growth = unpack(parcel_of(self, tree));
    return self->sink(self->sink_context, &growth, error);
}

static gb_status flush(gb_grower *self, gb_error *error) {
    while (self->delivered < self->sent)
        GB_TRY(deliver_oldest(self, error));
    return GB_OK;
}

/* For a tree that might not fit the ring. It is so deep that the core has been waiting anyway. */
static gb_status finish_at_once(gb_grower *self, const gb_finish_job *job, gb_error *error) {
    gb_growth growth = {.size = sizeof growth};
    GB_TRY(flush(self, error));
    GB_TRY(read_table(self, &growth, error));
    GB_TRY(gpu_add_leaves(self, job, NULL, error));
    return self->sink(self->sink_context, &growth, error);
}

static gb_status finish(gb_grower *self, const gb_finish_job *job, gb_error *error) {
    if (!fits_parcel(self)) return finish_at_once(self, job, error);
    if (self->sent - self->delivered == GPU_RING_TREES) GB_TRY(deliver_oldest(self, error));
    const uint64_t tree = self->sent++;
    GB_TRY(gpu_add_leaves(self, job, parcel_of(self, tree), error));
    return gpu_event_record(self->queue, &self->arrivals[tree % GPU_RING_TREES], error);
}

const gb_split_slots *gpu_split_slots(void) {
    static const gb_split_slots slots = {sizeof slots, gpu_find, read_table,
                                         finish,       flush,    gpu_search_batch};
    return &slots;
}
