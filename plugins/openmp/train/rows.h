/* Which rows each node has.
 *
 * The table is cut into *shards* of consecutive rows, and a node has a *segment* of each shard's
 * list of rows. Shards are thus divided on their own, with no merging between threads, with 16-bit
 * row numbers, and within the second-level cache. */
#ifndef GB_OPENMP_TRAIN_ROWS_H
#define GB_OPENMP_TRAIN_ROWS_H

#include "train/bins.h"
#include "vector/shuffle.h"

/* Positions in a shard's two lists, which lie end to end. Children go to the list that their parent
 * is not in, at the same offset. */
typedef struct segment {
    uint32_t begin, end;
} segment;

enum { BUNCH = 8 }; /* Rows that are divided at once. */

typedef struct row_lists {
    /* For each set of a bunch's rows, the shuffle that moves them behind the others. */
    byte_vector shuffles[1 << BUNCH];
    uint32_t rows, shards, shard_rows;
    uint16_t *lists;   /* [shard][2][shard_rows] */
    segment *segments; /* See segment_of. */
    uint32_t node_room;
} row_lists;

/* A place in the rows of a node. */
typedef struct row_cursor {
    const row_lists *lists;
    uint32_t node, shard;
    uint32_t passed; /* Rows from the start of the shard's segment; may reach past it. */
    uint32_t left;   /* Rows still to be taken. */
} row_cursor;

#define rows_create PER_ISA(rows_create)
#define rows_destroy PER_ISA(rows_destroy)
#define rows_reserve PER_ISA(rows_reserve)
#define rows_reset PER_ISA(rows_reset)
#define rows_count PER_ISA(rows_count)
#define rows_take PER_ISA(rows_take)
#define rows_divide PER_ISA(rows_divide)
#define rows_add PER_ISA(rows_add)
#define rows_add_divided PER_ISA(rows_add_divided)

/* These two return false if memory ran out. */
bool rows_create(row_lists *lists, uint32_t rows, int32_t threads);
bool rows_reserve(row_lists *lists, uint32_t nodes);
void rows_destroy(row_lists *lists);

uint32_t rows_count(const row_lists *lists, uint32_t node);

/* Writes the numbers of up to `most` more rows, and returns how many. */
uint32_t rows_take(row_cursor *cursor, uint32_t *rows, uint32_t most);

/* The rest work on one shard; `column` and `sums` are the whole table's. */

/* Gives every row to node 0. */
void rows_reset(row_lists *lists, uint32_t shard);

/* Gives the rows of `node` to `left` and `left + 1`. */
void rows_divide(row_lists *lists, uint32_t shard, uint32_t node, uint32_t left,
                 const gb_split *split, const uint8_t *column);

/* Adds to the sum of each row of `node` one value, or that of the side it would go to. */
void rows_add(const row_lists *lists, uint32_t shard, uint32_t node, float value, float *sums);
void rows_add_divided(const row_lists *lists, uint32_t shard, uint32_t node, const gb_split *split,
                      const uint8_t *column, const float values[2], float *sums);

#endif
