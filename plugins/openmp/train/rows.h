/* Which rows each node has.
 *
 * The table is cut into *shards* of consecutive rows, and a node has a *segment* of each shard's
 * list of rows. Shards are thus divided on their own, with no merging between threads, with 16-bit
 * row numbers, and within the second-level cache. */
#ifndef GB_OPENMP_TRAIN_ROWS_H
#define GB_OPENMP_TRAIN_ROWS_H

#include "train/bins.h"

enum { LARGEST_SHARD = 1 << 14 };

/* A shard has two lists, end to end. Children go to the one that their parent is not in, at the
 * same offset. */
typedef uint16_t shard_lists[2 * LARGEST_SHARD];

typedef struct segment {
    uint16_t begin, end;
} segment;

typedef struct row_lists {
    uint32_t shards, shard_rows;
    shard_lists *lists;
    segment *segments;
    uint32_t node_room;
} row_lists;

/* A cache line holds one shard's segments, and room for more nodes is added at the end. */
enum { SEGMENTS_A_LINE = 64 / sizeof(segment) };

static inline segment *segment_of(const row_lists *lists, uint32_t node, size_t shard) {
    const size_t line = (size_t)(node / SEGMENTS_A_LINE) * lists->shards + shard;
    return &lists->segments[line * SEGMENTS_A_LINE + node % SEGMENTS_A_LINE];
}

/* A place in the rows of a node. */
typedef struct row_cursor {
    const row_lists *lists;
    uint32_t node, shard;
    uint32_t passed; /* Rows from the start of the shard's segment; may reach past it. */
    uint32_t left;   /* Rows still to be taken. */
} row_cursor;

#define rows_a_shard PER_ISA(rows_a_shard)
#define rows_create PER_ISA(rows_create)
#define rows_destroy PER_ISA(rows_destroy)
#define rows_reserve PER_ISA(rows_reserve)
#define rows_count PER_ISA(rows_count)
#define rows_take PER_ISA(rows_take)

/* The size of shard that shares `rows` evenly between the threads. */
uint32_t rows_a_shard(uint32_t rows, int32_t threads);

/* These two return false if memory ran out. */
bool rows_create(row_lists *lists, uint32_t rows, int32_t threads);
bool rows_reserve(row_lists *lists, uint32_t nodes);
void rows_destroy(row_lists *lists);

uint32_t rows_count(const row_lists *lists, uint32_t node);

/* Writes the numbers of up to `most` more rows, and returns how many. */
uint32_t rows_take(row_cursor *cursor, uint32_t *rows, uint32_t most);

#endif
