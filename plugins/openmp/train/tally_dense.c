/* A block's scattered bins and derivatives are first gathered. Then each stack takes the whole
 * block, so that its cells stay in the first-level cache, while the next block is fetched from
 * memory. */
#include "train/tally.h"

typedef uint64_t quartet __attribute__((vector_size(32), aligned(8), may_alias));

/* Stores are what this loop and the additions are short of, so four rows go at once. Returns how
 * many rows it took. */
static size_t gather_quartets(tally *self, size_t count) {
    const quartet *const bins = self->panel->rows;
    const uint32_t *const rows = self->rows[self->turn];
    const narrow_cell *const values = self->all_values;
    size_t i = 0;
    for (; i + 4 <= count; i += 4) {
        const size_t a = rows[i], b = rows[i + 1], c = rows[i + 2], d = rows[i + 3];
        const quartet even[2] = {__builtin_shufflevector(bins[a], bins[b], 0, 4, 2, 6),
                                 __builtin_shufflevector(bins[c], bins[d], 0, 4, 2, 6)};
        const quartet odd[2] = {__builtin_shufflevector(bins[a], bins[b], 1, 5, 3, 7),
                                __builtin_shufflevector(bins[c], bins[d], 1, 5, 3, 7)};
        const quartet gathered = {values[a], values[b], values[c], values[d]};
        *(quartet *)&self->stacks[0][i] = __builtin_shufflevector(even[0], even[1], 0, 1, 4, 5);
        *(quartet *)&self->stacks[1][i] = __builtin_shufflevector(odd[0], odd[1], 0, 1, 4, 5);
        *(quartet *)&self->stacks[2][i] = __builtin_shufflevector(even[0], even[1], 2, 3, 6, 7);
        *(quartet *)&self->stacks[3][i] = __builtin_shufflevector(odd[0], odd[1], 2, 3, 6, 7);
        *(quartet *)&self->values[i] = gathered;
    }
    return i;
}

/* `stacks` and `bytes` are constants. */
GB_INLINE void gather_stacks(tally *self, size_t count, size_t stacks, size_t bytes) {
    const uint64_t *const bins = self->panel->rows;
    const uint32_t *const rows = self->rows[self->turn];
    const narrow_cell *const values = self->all_values;
    const bool by_quartets = GB_VECTOR_BYTES >= 32 && stacks == PANEL_STACKS && bytes == 1;
    for (size_t i = by_quartets ? gather_quartets(self, count) : 0; i < count; i++) {
        const size_t row = rows[i];
        for (size_t k = 0; k < stacks; k++)
            memcpy(&self->stacks[k][i * bytes], bins + (row * stacks + k) * bytes,
                   TILE_LANES * bytes);
        self->values[i] = values[row];
    }
}

GB_INLINE void gather_bytes(tally *self, size_t count, size_t bytes) {
    switch (self->panel->stack_count) {
    case 1: gather_stacks(self, count, 1, bytes); break;
    case 2: gather_stacks(self, count, 2, bytes); break;
    default: gather_stacks(self, count, PANEL_STACKS, bytes); break;
    }
}

void dense_gather(tally *self, size_t count) {
    if (self->bins->bin_bytes == 1)
        gather_bytes(self, count, 1);
    else
        gather_bytes(self, count, 2);
}

/* One stack's view of a block. */
typedef struct pass {
    narrow_bin *cells;
    const uint64_t *bins;
    const narrow_cell *values;
    const uint32_t *upcoming; /* This stack's share of the next block. */
    const uint8_t *all_bins;
    size_t width;
    const narrow_cell *all_values;
    size_t picks[TILE_LANES]; /* The lanes to sum, if they are not all. */
} pass;

/* In place of the bytes of a bin: one, in only the lanes that are picked. */
enum { PICKED = 0 };

GB_INLINE void add_row(const pass *own, size_t i, int lanes, int bytes) {
    const narrow_cell value = own->values[i];
    if (bytes == PICKED) {
        const uint8_t *const bins = (const uint8_t *)&own->bins[i];
#pragma GCC unroll 8
        for (int pick = 0; pick < lanes; pick++)
            own->cells[bins[own->picks[pick]]].cells[own->picks[pick]] += value;
        return;
    }
    const uint64_t words[2] = {own->bins[i * bytes], own->bins[i * bytes + bytes - 1]};
    const size_t mask = ((1 << 8 * bytes) - 1) * sizeof(narrow_bin);
#pragma GCC unroll 8
    for (int lane = 0; lane < lanes; lane++) {
        const uint64_t bins = words[lane * bytes / 8];
        const int turn = (8 * bytes * lane + 58) % 64; /* Leaves the lane's bin times 64. */
        const size_t offset = (bins >> turn | bins << (64 - turn)) & mask;
        ((narrow_bin *)((char *)own->cells + offset))->cells[lane] += value;
    }
}

/* `lanes` and `bytes` are constants. A full panel's four stacks fetch the next block at an even
 * pace. */
GB_INLINE void add_lanes(pass own, size_t begin, size_t end, int lanes, int bytes) {
    size_t i = begin;
    for (; i + PANEL_STACKS <= end; i += PANEL_STACKS) {
        const size_t ahead = own.upcoming[i / PANEL_STACKS];
        __builtin_prefetch(own.all_bins + ahead * own.width, 0, 2);
        add_row(&own, i, lanes, bytes);
        add_row(&own, i + 1, lanes, bytes);
        __builtin_prefetch(own.all_values + ahead, 0, 2);
        add_row(&own, i + 2, lanes, bytes);
        add_row(&own, i + 3, lanes, bytes);
    }
    for (; i < end; i++)
        add_row(&own, i, lanes, bytes);
}

GB_INLINE void add_stack(const pass *own, size_t begin, size_t end, uint32_t lanes, int bytes) {
    switch (lanes) {
    case 1: add_lanes(*own, begin, end, 1, bytes); break;
    case 2: add_lanes(*own, begin, end, 2, bytes); break;
    case 3: add_lanes(*own, begin, end, 3, bytes); break;
    case 4: add_lanes(*own, begin, end, 4, bytes); break;
    case 5: add_lanes(*own, begin, end, 5, bytes); break;
    case 6: add_lanes(*own, begin, end, 6, bytes); break;
    case 7: add_lanes(*own, begin, end, 7, bytes); break;
    default: add_lanes(*own, begin, end, TILE_LANES, bytes); break;
    }
}

__attribute__((noinline)) static void add_bytes(const pass *own, size_t begin, size_t end,
                                                uint32_t lanes) {
    add_stack(own, begin, end, lanes, 1);
}

__attribute__((noinline)) static void add_pairs(const pass *own, size_t begin, size_t end,
                                                uint32_t lanes) {
    add_stack(own, begin, end, lanes, 2);
}

__attribute__((noinline)) static void add_picked(pass *own, size_t begin, size_t end,
                                                 uint32_t wanted) {
    uint32_t lanes = 0;
    for (; wanted; wanted &= wanted - 1)
        own->picks[lanes++] = (size_t)__builtin_ctz(wanted);
    if (lanes > 0) add_stack(own, begin, end, lanes, PICKED);
}

static narrow_bin *narrow_cells(const tally *self, uint32_t tile) {
    return self->narrow +
           panel_bins_before(self->bins, self->panel, tile - self->panel->first_tile);
}

void dense_add(tally *self, size_t begin, size_t end) {
    for (size_t i = 0; i < self->panel->stack_count; i++) {
        const stack pile = self->panel->stacks[i];
        pass own = {
            .cells = pile.tiles > 1 ? self->stacked[i] : narrow_cells(self, pile.first_tile),
            .bins = self->stacks[i],
            .all_bins = self->panel->rows,
            .width = self->panel->width,
            .values = self->values,
            .upcoming = self->rows[!self->turn] + i * (BLOCK_ROWS / PANEL_STACKS),
            .all_values = self->all_values,
        };
        const uint32_t lanes = self->bins->dense - pile.first_tile * TILE_LANES;
        if (self->bins->bin_bytes == 2)
            add_pairs(&own, begin, end, lanes);
        else if (self->lanes[i] == EVERY_LANE)
            add_bytes(&own, begin, end, lanes);
        else
            add_picked(&own, begin, end, self->lanes[i]);
    }
}

static inline void add_bin(narrow_bin *restrict to, const narrow_bin *restrict from) {
#pragma omp simd
    for (int lane = 0; lane < TILE_LANES; lane++)
        to->cells[lane] += from->cells[lane];
}

/* Each tile's digit in turn, from the highest, is summed out of the cells. */
static void unstack(const tally *self, stack pile, narrow_bin *stacked) {
    size_t unit = pile.bins;
    for (uint32_t tile = pile.first_tile + pile.tiles; tile-- > pile.first_tile;) {
        narrow_bin *const own = narrow_cells(self, tile);
        const size_t digits = tile_bins(self->bins, tile);
        unit /= digits;
        for (size_t digit = 0; digit < digits; digit++) {
            narrow_bin sum = own[digit];
            for (size_t rest = 0; rest < unit; rest++) {
                add_bin(&sum, &stacked[digit * unit + rest]);
                if (digit > 0) add_bin(&stacked[rest], &stacked[digit * unit + rest]);
            }
            own[digit] = sum;
        }
    }
    memset(stacked, 0, pile.bins * sizeof *stacked);
}

void dense_unstack(tally *self) {
    for (size_t i = 0; i < self->panel->stack_count; i++)
        if (self->panel->stacks[i].tiles > 1)
            unstack(self, self->panel->stacks[i], self->stacked[i]);
}
