#include "train/rows.h"

#include "gb_host_memory.h"

enum { SMALLEST_SHARD = 1 << 11 };

uint32_t rows_a_shard(uint32_t rows, int32_t threads) {
    const uint32_t shards = GB_ROUND_UP(GB_DIVIDE_UP(rows, LARGEST_SHARD), (uint32_t)threads);
    return GB_MAX(GB_ROUND_UP(GB_DIVIDE_UP(rows, shards), 64), SMALLEST_SHARD);
}

bool rows_create(row_lists *lists, uint32_t rows, int32_t threads) {
    *lists = (row_lists){.shard_rows = rows_a_shard(rows, threads)};
    lists->shards = GB_DIVIDE_UP(rows, lists->shard_rows);
    lists->lists = gb_plugin_host->allocate(lists->shards, sizeof *lists->lists);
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
        const uint32_t length = part.end - part.begin;
        if (cursor->passed >= length) {
            cursor->passed -= length;
            cursor->shard++;
            continue;
        }
        const uint16_t *const list =
            cursor->lists->lists[cursor->shard] + part.begin + cursor->passed;
        const uint32_t count = GB_MIN(wanted - taken, length - cursor->passed);
        const uint32_t first = cursor->shard * cursor->lists->shard_rows;
        uint32_t *const next = rows + taken;
        for (size_t i = 0; i < count; i++)
            next[i] = first + list[i];
        cursor->passed += count;
        taken += count;
    }
    cursor->left -= wanted;
    return wanted;
}
