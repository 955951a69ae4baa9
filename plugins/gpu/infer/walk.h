/* How a thread takes a row down some trees: through their crowns, and where those do not reach the
 * leaves, on by hops. `Key` is as wide as the matrix's values. */
#ifndef GPU_INFER_WALK_H
#define GPU_INFER_WALK_H

#include "infer/crowns.h"
#include "runtime/kernel.h"

/* Trees walked at once, so that their loads overlap. */
enum { PATHS = 4, RANKED_PATHS = CROWN_SPARE_TREES + 1 };

/* All of its pointers are to the device. */
struct walk_job {
    gb_forest forest;
    gb_plan plan;
    forest_crowns crowns;
    gb_matrix matrix;
    double marker;
    float marker_32;       /* NaN, unless it equals `marker`. */
    uint32_t column_bytes; /* Of the tile. */
};

/* A row, and where its first column is: a key in a tile, or else a value in the matrix. */
template <typename Key, bool TILED> struct row_source {
    static constexpr uint32_t paths = PATHS;
    int64_t row;
    const Key *first;
};

template <typename Key> GPU_INLINE const Key *row_values(const walk_job &job, int64_t row) {
    return (const Key *)job.matrix.values + row * job.matrix.row_stride;
}

GPU_INLINE uint32_t key_of(const walk_job &job, uint32_t bits) {
    const float value = gb_bits_float(bits);
    const bool missing = value != value || value == job.marker_32;
    return missing ? uint32_t{0} - CROWN_MISSING_FIRST : gb_key_32(bits);
}

GPU_INLINE uint64_t key_of(const walk_job &job, uint64_t bits) {
    const double value = gb_bits_double(bits);
    const bool missing = value != value || value == job.marker;
    return missing ? uint64_t{0} - CROWN_MISSING_FIRST : gb_key_64(bits);
}

template <typename Key, bool TILED>
GPU_INLINE Key key_at(const walk_job &job, row_source<Key, TILED> source, uint32_t column) {
    if constexpr (TILED) {
        const uint32_t offset = column * job.column_bytes;
        return *(const Key *)((const char *)source.first + offset);
    } else {
        return key_of(job, source.first[column * job.matrix.column_stride]);
    }
}

/* Moves each of the places in the crowns to the child that the row goes to. */
template <typename Key, bool TILED>
GPU_INLINE void descend(const walk_job &job, row_source<Key, TILED> source, uint32_t *places) {
    crown_split splits[PATHS];
    Key keys[PATHS];
    GPU_UNROLL
    for (uint32_t path = 0; path < PATHS; path++)
        splits[path] = gpu_load_pair(&job.crowns.splits[places[path]]);
    GPU_UNROLL
    for (uint32_t path = 0; path < PATHS; path++)
        keys[path] = key_at(job, source, splits[path].question % CROWN_MISSING_FIRST);
    GPU_UNROLL
    for (uint32_t path = 0; path < PATHS; path++) {
        const Key sum = keys[path] + splits[path].question;
        if constexpr (sizeof(Key) == sizeof(float)) {
            /* One long addition doubles the place, and carries the comparison into it. */
            const uint64_t high = (uint64_t)places[path] << 32;
            places[path] = (uint32_t)(((high | sum) + (high | splits[path].minus_limit)) >> 32);
        } else {
            places[path] = 2 * places[path] + (sum >= job.crowns.limits[places[path]]);
        }
    }
}

/* A row of a tile of ranks, which begins the shared memory. */
struct ranked_source {
    static constexpr uint32_t paths = RANKED_PATHS;
    uint32_t offset;
};

GPU_INLINE void descend(const walk_job &job, ranked_source source, uint32_t *places) {
    uint32_t splits[RANKED_PATHS], ranks[RANKED_PATHS];
    GPU_UNROLL
    for (uint32_t path = 0; path < RANKED_PATHS; path++)
        splits[path] = job.crowns.ranked_splits[places[path]];
    GPU_UNROLL
    for (uint32_t path = 0; path < RANKED_PATHS; path++)
        ranks[path] = ((const uint8_t *)gpu_shared())[(splits[path] & UINT16_MAX) | source.offset];
    GPU_UNROLL
    for (uint32_t path = 0; path < RANKED_PATHS; path++) {
        /* The rank is also added to the low byte, harmlessly: a plain shift would be made a long
         * one. */
        const uint64_t high = (uint64_t)places[path] << 32;
        const uint32_t key = ranks[path] * ((1U << RANK_SHIFT) + 1);
        places[path] = (uint32_t)(((high | key) + (high | splits[path])) >> 32);
    }
}

/* Ranked crowns are whole. */
GPU_INLINE void hop_to_leaves(const walk_job &, ranked_source, uint32_t *) {}

/* How far a row moves from a hop. */
template <typename Key, bool TILED>
GPU_INLINE uint32_t follow(const walk_job &job, row_source<Key, TILED> source, uint32_t place) {
    const gb_hop hop = gpu_load_pair(&job.plan.hops[place]);
    const uint32_t question = hop.question;
    if (question & GB_HOP_ESCAPE) {
        const gb_node *const node = &job.forest.nodes[hop.node];
        return gb_hop_escape(hop, node, job.forest.sets,
                             gb_matrix_at(&job.matrix, source.row, node->feature, job.marker));
    }
    const Key key = key_at(job, source, question / 2);
    const bool negate = question & GB_HOP_NEGATE;
    if constexpr (sizeof(Key) == sizeof(float))
        return hop.jump + ((negate ? GB_KEY_32_INFINITY - key : key) < hop.limit);
    else
        return hop.jump + ((negate ? GB_KEY_64_INFINITY - key : key) < job.plan.limits[place]);
}

template <typename Key, bool TILED>
GPU_INLINE void hop_to_leaves(const walk_job &job, row_source<Key, TILED> source,
                              uint32_t *places) {
    for (uint32_t moved = 1; moved;) {
        moved = 0;
        GPU_UNROLL
        for (uint32_t path = 0; path < PATHS; path++) {
            const uint32_t move = follow(job, source, places[path]);
            places[path] += move;
            moved |= move;
        }
    }
}

/* Finds the row's leaves in as many trees as it has paths, from `rank` on. */
template <typename Source>
GPU_INLINE void walk(const walk_job &job, Source source, uint32_t rank, float *leaves) {
    const forest_crowns &crowns = job.crowns;
    const uint32_t first_end = crowns.width << crowns.depth;
    uint32_t places[Source::paths];
    GPU_UNROLL
    for (uint32_t path = 0; path < Source::paths; path++)
        places[path] = crowns.width + rank + path;
    while (places[0] < first_end)
        descend(job, source, places);
    GPU_UNROLL
    for (uint32_t path = 0; path < Source::paths; path++)
        places[path] = crowns.ends[places[path] - first_end];
    if (!crowns.whole) hop_to_leaves(job, source, places);
    GPU_UNROLL
    for (uint32_t path = 0; path < Source::paths; path++)
        leaves[path] = crowns.whole ? gb_bits_float(places[path]) : job.plan.leaves[places[path]];
}

#endif
