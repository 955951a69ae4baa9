#include "train/divide.h"

#include "gb_split.h"

void divider_prepare(divider *self) {
    for (int set = 0; set < 1 << BUNCH; set++) {
        int next[2] = {0, BUNCH - __builtin_popcount(set)};
        for (int row = 0; row < BUNCH; row++) {
            const int place = next[set >> row & 1]++;
            self->shuffles[set][2 * place] = (uint8_t)(2 * row);
            self->shuffles[set][2 * place + 1] = (uint8_t)(2 * row + 1);
        }
    }
}

void divider_enter(divider *self, const gb_bins *bins, uint32_t first_row, uint32_t shard_rows,
                   uint16_t *lists) {
    self->bins = bins;
    self->first_row = first_row;
    self->end_row = GB_MIN(first_row + shard_rows, bins->job.rows);
    self->lists = lists;
    self->spread_feature = NO_FEATURE;
}

/* The shard's bins of one feature. */
typedef struct column {
    const void *bins;
    uint32_t width;
} column;

static void spread_entries(divider *self, uint32_t feature, uint32_t width) {
    const gb_listing listing = *self->bins->job.listing;
    const uint32_t first_row = self->first_row, rows = self->end_row - first_row;
    const uint64_t first = gb_listed_from(&listing, feature, first_row);
    const uint64_t end = gb_listed_from(&listing, feature, self->end_row);
    const uint32_t usual = listing.usual_bins[feature];
    if (width == 1) {
        memset(self->spread.bytes, (int)usual, rows);
        for (uint64_t entry = first; entry < end; entry++)
            self->spread.bytes[listing.rows[entry] - first_row] =
                (uint8_t)gb_listed_bin(&listing, entry);
    } else {
        for (uint32_t row = 0; row < rows; row++)
            self->spread.words[row] = usual;
        for (uint64_t entry = first; entry < end; entry++)
            self->spread.words[listing.rows[entry] - first_row] = gb_listed_bin(&listing, entry);
    }
    self->spread_feature = feature;
}

static column column_of(divider *self, uint32_t feature) {
    const gb_bins_job *const job = &self->bins->job;
    const gb_listing *const listing = job->listing;
    const uint32_t bytes = self->bins->bin_bytes;
    if (!gb_is_listed(listing, feature))
        return (column){dense_column(self->bins, feature) + (size_t)self->first_row * bytes, bytes};
    if (listing->starts[feature + 1] - listing->starts[feature] == job->rows) {
        const size_t entry = listing->starts[feature] + self->first_row;
        return (column){(const char *)listing->bins + entry * listing->bin_bytes,
                        listing->bin_bytes};
    }
    const uint32_t width = gb_bin_count(job->cuts, feature) <= 256 ? 1 : 4;
    if (self->spread_feature != feature) spread_entries(self, feature, width);
    return (column){&self->spread, width};
}

/* Rows that will touch most of a column get it sooner if it is asked for in order. */
static void fetch_column(divider *self, column bins, segment rows) {
    const size_t bytes = (size_t)(self->end_row - self->first_row) * bins.width;
    if (bins.bins == self->fetched || (size_t)(rows.end - rows.begin) * 128 < bytes) return;
    for (size_t byte = 0; byte < bytes; byte += 64)
        __builtin_prefetch((const char *)bins.bins + byte);
    self->fetched = bins.bins;
}

/* gb_split_goes_left as one comparison of bytes: to send missing values right, their bin 0 wraps
 * round to the top. */
typedef struct byte_test {
    const uint8_t *bins;
    uint8_t shift, last_left;
} byte_test;

GB_INLINE bool goes_right(byte_test test, uint16_t row) {
    return (uint8_t)(test.bins[row] - test.shift) > test.last_left;
}

static void mark_levels(divider *self, rule test, uint8_t mark) {
    for (uint32_t i = 0; i < test.split->bin; i++)
        self->level_sides[test.levels[i]] = mark;
}

/* `width` is a constant. */
GB_INLINE void find_sides(divider *self, segment rows, rule test, const void *bins, size_t width) {
    const bool categorical = test.split->flags & GB_NODE_CATEGORICAL;
    const uint32_t shift = !(test.split->flags & GB_NODE_MISSING_LEFT);
    const uint32_t last_left = test.split->bin - shift;
    const uint8_t *const level_sides = self->level_sides;
    const uint16_t *const list = self->lists;
    if (categorical) mark_levels(self, test, 1);
    for (size_t i = rows.begin; i < rows.end; i++) {
        const uint16_t row = list[i];
        uint32_t bin = 0;
        memcpy(&bin, (const char *)bins + row * width, width);
        self->sides[row] = categorical ? !level_sides[bin] : bin - shift > last_left;
    }
    if (categorical) mark_levels(self, test, 0);
}

/* Any other kind of split first has each row's side written out, as a column of its own. */
static byte_test byte_test_for(divider *self, segment rows, rule test) {
    const column bins = column_of(self, (uint32_t)test.split->feature);
    fetch_column(self, bins, rows);
    const uint8_t shift = !(test.split->flags & GB_NODE_MISSING_LEFT);
    if (bins.width == 1 && !(test.split->flags & GB_NODE_CATEGORICAL))
        return (byte_test){bins.bins, shift, (uint8_t)(test.split->bin - shift)};
    switch (bins.width) {
    case 1: find_sides(self, rows, test, bins.bins, 1); break;
    case 2: find_sides(self, rows, test, bins.bins, 2); break;
    default: find_sides(self, rows, test, bins.bins, 4); break;
    }
    return (byte_test){self->sides, 0, 0};
}

/* The set of the next BUNCH rows that go right. */
GB_INLINE uint32_t bunch_goes_right(byte_test test, const uint16_t *rows) {
    const uint8_t *const bins = test.bins;
    const byte_vector values = {bins[rows[0]], bins[rows[1]], bins[rows[2]], bins[rows[3]],
                                bins[rows[4]], bins[rows[5]], bins[rows[6]], bins[rows[7]]};
    return (uint8_t)first_signs((byte_vector)(values - test.shift > test.last_left));
}

/* Left rows fill the children's space from the front and right rows from the back. Each row, or
 * each sorted bunch, is written to both ends, so that nothing depends on a branch. */
void divide_rows(divider *self, segment whole, rule test, segment *left, segment *right) {
    const size_t count = whole.end - whole.begin, begin = whole.begin ^ LARGEST_SHARD;
    *left = *right = (segment){0, 0};
    if (count == 0) return;
    const uint16_t *const from = self->lists + whole.begin;
    uint16_t *const to = self->lists + begin;
    const byte_test bytes = byte_test_for(self, whole, test);

    size_t i = 0, rights = 0;
    const size_t bunches = HAS_SHUFFLE && count >= BUNCH ? count / BUNCH - 1 : 0;
    for (size_t bunch = 0; bunch < bunches; bunch++)
        self->sets[bunch] = (uint8_t)bunch_goes_right(bytes, from + bunch * BUNCH);
    for (; i < bunches * BUNCH; i += BUNCH) {
        const uint32_t set = self->sets[i / BUNCH];
        byte_vector rows;
        memcpy(&rows, from + i, sizeof rows);
        rows = shuffle_bytes(rows, self->shuffles[set]);
        memcpy(to + i - rights, &rows, sizeof rows);
        memcpy(to + count - rights - BUNCH, &rows, sizeof rows);
        rights += (size_t)__builtin_popcount(set);
    }
    for (; i < count; i++) {
        const uint16_t row = from[i];
        const bool side = goes_right(bytes, row);
        to[i - rights] = to[count - 1 - rights] = row;
        rights += side;
    }
    *left = (segment){(uint16_t)begin, (uint16_t)(begin + count - rights)};
    *right = (segment){left->end, (uint16_t)(begin + count)};
}

void add_to_rows(const divider *self, segment rows, float value, float *sums) {
    sums += self->first_row;
    for (size_t i = rows.begin; i < rows.end; i++)
        sums[self->lists[i]] += value;
}

void add_by_side(divider *self, segment rows, rule test, const float values[2], float *sums) {
    if (rows.begin == rows.end) return;
    const byte_test bytes = byte_test_for(self, rows, test);
    const uint16_t *const list = self->lists;
    sums += self->first_row;
#pragma GCC unroll 4
    for (size_t i = rows.begin; i < rows.end; i++)
        sums[list[i]] += values[goes_right(bytes, list[i])];
}
