#include "train/rows.h"

#include "gb_host_memory.h"

enum { LARGEST_SHARD = 1 << 14, SMALLEST_SHARD = 1 << 11, SEGMENTS_A_LINE = 64 / sizeof(segment) };

/* A cache line holds one shard's segments, and room for more nodes is added at the end. */
static segment *segment_of(const row_lists *lists, uint32_t node, uint32_t shard) {
    const size_t line = (size_t)(node / SEGMENTS_A_LINE) * lists->shards + shard;
    return &lists->segments[line * SEGMENTS_A_LINE + node % SEGMENTS_A_LINE];
}

static uint16_t *list_of(const row_lists *lists, uint32_t shard) {
    return lists->lists + (size_t)shard * 2 * lists->shard_rows;
}

static size_t first_row(const row_lists *lists, uint32_t shard) {
    return (size_t)shard * lists->shard_rows;
}

static void make_shuffles(row_lists *lists) {
    for (int set = 0; set < 1 << BUNCH; set++) {
        int next[2] = {0, BUNCH - __builtin_popcount(set)};
        for (int row = 0; row < BUNCH; row++) {
            const int place = next[set >> row & 1]++;
            lists->shuffles[set][2 * place] = (uint8_t)(2 * row);
            lists->shuffles[set][2 * place + 1] = (uint8_t)(2 * row + 1);
        }
    }
}

bool rows_create(row_lists *lists, uint32_t rows, int32_t threads) {
    const uint32_t shards = GB_ROUND_UP(GB_DIVIDE_UP(rows, LARGEST_SHARD), (uint32_t)threads);
    const uint32_t even = GB_ROUND_UP(GB_DIVIDE_UP(rows, shards), 64);
    *lists = (row_lists){.rows = rows, .shard_rows = GB_MAX(even, SMALLEST_SHARD)};
    make_shuffles(lists);
    lists->shards = GB_DIVIDE_UP(rows, lists->shard_rows);
    lists->lists = gb_plugin_host->allocate(2 * first_row(lists, lists->shards), sizeof(uint16_t));
    return lists->lists && rows_reserve(lists, 1);
}

bool rows_reserve(row_lists *lists, uint32_t nodes) {
    if (nodes <= lists->node_room) return true;
    const size_t room = GB_ROUND_UP((size_t)nodes + nodes / 2, SEGMENTS_A_LINE);
    segment *const segments = gb_plugin_host->allocate(room * lists->shards, sizeof *segments);
    if (!segments) return false;
    if (lists->segments)
        memcpy(segments, lists->segments, sizeof *segments * lists->node_room * lists->shards);
    gb_plugin_host->release(lists->segments);
    lists->segments = segments;
    lists->node_room = (uint32_t)GB_MIN(room, UINT32_MAX);
    return true;
}

void rows_destroy(row_lists *lists) {
    gb_plugin_host->release(lists->lists);
    gb_plugin_host->release(lists->segments);
}

void rows_reset(row_lists *lists, uint32_t shard) {
    const uint32_t count =
        (uint32_t)GB_MIN(lists->shard_rows, lists->rows - first_row(lists, shard));
    uint16_t *const list = list_of(lists, shard);
    for (uint32_t i = 0; i < count; i++)
        list[i] = (uint16_t)i;
    *segment_of(lists, 0, shard) = (segment){0, count};
}

uint32_t rows_count(const row_lists *lists, uint32_t node) {
    uint32_t count = 0;
    for (uint32_t shard = 0; shard < lists->shards; shard++)
        count += segment_of(lists, node, shard)->end - segment_of(lists, node, shard)->begin;
    return count;
}

uint32_t rows_take(row_cursor *cursor, uint32_t *rows, uint32_t most) {
    const uint32_t wanted = GB_MIN(most, cursor->left);
    for (uint32_t taken = 0; taken < wanted;) {
        const segment part = *segment_of(cursor->lists, cursor->node, cursor->shard);
        if (cursor->passed >= part.end - part.begin) {
            cursor->passed -= part.end - part.begin;
            cursor->shard++;
            continue;
        }
        const uint16_t *const list =
            list_of(cursor->lists, cursor->shard) + part.begin + cursor->passed;
        const uint32_t count = GB_MIN(wanted - taken, part.end - part.begin - cursor->passed);
        const uint32_t first = (uint32_t)first_row(cursor->lists, cursor->shard);
        uint32_t *const next = rows + taken;
        for (size_t i = 0; i < count; i++)
            next[i] = first + list[i];
        cursor->passed += count;
        taken += count;
    }
    cursor->left -= wanted;
    return wanted;
}

/* gb_split_goes_left as one comparison: to send missing values right, their bin 0 wraps to 255. */
typedef struct byte_test {
    uint8_t shift, last_left;
} byte_test;

static byte_test byte_test_of(const gb_split *split) {
    const uint8_t shift = !(split->flags & GB_NODE_MISSING_LEFT);
    return (byte_test){shift, (uint8_t)(split->bin - shift)};
}

GB_INLINE bool goes_right(byte_test test, uint8_t bin) {
    return (uint8_t)(bin - test.shift) > test.last_left;
}

/* The set of the next BUNCH rows that go right. The product gathers a bit of each byte. */
GB_INLINE uint32_t bunch_goes_right(byte_test test, const uint8_t *bins, const uint16_t *rows) {
    const byte_vector values = {bins[rows[0]], bins[rows[1]], bins[rows[2]], bins[rows[3]],
                                bins[rows[4]], bins[rows[5]], bins[rows[6]], bins[rows[7]]};
    const byte_vector right = (byte_vector)(values - test.shift > test.last_left);
    uint64_t flags;
    memcpy(&flags, &right, sizeof flags);
    return (uint32_t)((flags & 0x0101010101010101) * 0x0102040810204080 >> 56);
}

/* Left rows fill the children's space from the front and right rows from the back. Each row, or
 * each sorted bunch, is written to both ends, so that nothing depends on a branch. */
void rows_divide(row_lists *lists, uint32_t shard, uint32_t node, uint32_t left,
                 const gb_split *split, const uint8_t *column) {
    const segment whole = *segment_of(lists, node, shard);
    const uint32_t count = whole.end - whole.begin;
    const uint32_t begin = (whole.begin + lists->shard_rows) % (2 * lists->shard_rows);
    const uint16_t *const from = list_of(lists, shard) + whole.begin;
    uint16_t *const to = list_of(lists, shard) + begin;
    const uint8_t *const bins = column + first_row(lists, shard);
    const byte_test test = byte_test_of(split);

    size_t i = 0, rights = 0;
    for (; HAS_SHUFFLE && i + 2 * BUNCH <= count; i += BUNCH) {
        const uint32_t set = bunch_goes_right(test, bins, from + i);
        byte_vector rows;
        memcpy(&rows, from + i, sizeof rows);
        rows = shuffle_bytes(rows, lists->shuffles[set]);
        memcpy(to + i - rights, &rows, sizeof rows);
        memcpy(to + count - rights - BUNCH, &rows, sizeof rows);
        rights += (size_t)__builtin_popcount(set);
    }
    for (; i < count; i++) {
        const uint16_t row = from[i];
        const bool right = goes_right(test, bins[row]);
        to[i - rights] = to[count - 1 - rights] = row;
        rights += right;
    }
    const uint32_t middle = begin + count - (uint32_t)rights;
    *segment_of(lists, left, shard) = (segment){begin, middle};
    *segment_of(lists, left + 1, shard) = (segment){middle, begin + count};
}

void rows_add(const row_lists *lists, uint32_t shard, uint32_t node, float value, float *sums) {
    const segment part = *segment_of(lists, node, shard);
    const uint16_t *const list = list_of(lists, shard);
    sums += first_row(lists, shard);
    for (size_t i = part.begin; i < part.end; i++)
        sums[list[i]] += value;
}

void rows_add_divided(const row_lists *lists, uint32_t shard, uint32_t node, const gb_split *split,
                      const uint8_t *column, const float values[2], float *sums) {
    const segment part = *segment_of(lists, node, shard);
    const uint16_t *const list = list_of(lists, shard);
    const uint8_t *const bins = column + first_row(lists, shard);
    const byte_test test = byte_test_of(split);
    sums += first_row(lists, shard);
#pragma GCC unroll 4
    for (size_t i = part.begin; i < part.end; i++)
        sums[list[i]] += values[goes_right(test, bins[list[i]])];
}
