#include "gb_shap.h"
#include "infer/shap_job.h"
#include "runtime/kernel.h"

enum {
    THREADS = SHAP_TILE_ROWS,
    HOT_SLOTS = 32, /* The most used features gather their credits in shared memory first. */
    /* Twigs need no frame. The next rungs, which are the busiest, have theirs in shared memory. */
    SHARED_RUNGS = 3,
    FIRST_OWN_RUNG = 1 + SHARED_RUNGS,
    FORK_VISITS = 4,
};

/* ---- Deciding the tests --------------------------------------------------------------------- */

/* The usual case stays clear of float64, at which most GPUs are slow. */
GPU_INLINE uint32_t decide_plain(const shap_job &job, const gb_node *test, int64_t first,
                                 uint32_t rows) {
    const float bound = gb_threshold_narrow(test->threshold);
    const bool missing_left = test->flags & GB_NODE_MISSING_LEFT;
    const float *value = (const float *)job.matrix.values + first * job.matrix.row_stride +
                         test->feature * job.matrix.column_stride;
    uint32_t word = 0;
    for (uint32_t row = 0; row < rows; row++, value += job.matrix.row_stride)
        word |= (uint32_t)((*value <= bound) | (missing_left & (*value != *value))) << row;
    return word;
}

GPU_INLINE uint32_t decide(const shap_job &job, const gb_node *test, int64_t first, uint32_t rows) {
    if (job.matrix.type == GB_FLOAT32 && job.marker != job.marker &&
        !(test->flags & ~GB_NODE_MISSING_LEFT))
        return decide_plain(job, test, first, rows);
    uint32_t word = 0;
    for (uint32_t row = 0; row < rows; row++) {
        const double value = gb_matrix_at(&job.matrix, first + row, test->feature, job.marker);
        word |= (uint32_t)gb_node_goes_left(test, job.tables.sets, value) << row;
    }
    return word;
}

/* A thread for each word. Neighbouring tests are on the same feature, and so read the same values.
 */
GPU_KERNEL(THREADS) void decide_tests(shap_job job) {
    const uint32_t word = gpu_block() % SHAP_TILE_WORDS;
    const uint32_t tile = gpu_block() / SHAP_TILE_WORDS % job.tiles;
    const uint32_t test = gpu_block() / SHAP_TILE_WORDS / job.tiles * THREADS + gpu_thread();
    if (test >= job.tables.test_count) return;
    const gb_node node = job.tables.tests[test];
    const int64_t first = (int64_t)tile * SHAP_TILE_ROWS + 32 * word,
                  rest = job.matrix.rows - first;
    job.lefts[(size_t)tile * job.tables.test_count + test].words[word] =
        rest > 0 ? decide(job, &node, first, (uint32_t)GB_MIN(rest, 32)) : 0;
}

/* ---- Preparing visits -------------------------------------------------------------------------
 *
 * Everything about a visit that is the same for all rows, or can be had for 32 rows at once, is
 * worked out by one thread. So a block's threads prepare a visit each, and then all make them. */

enum {
    BRIEF_LEAVE = GB_VISIT_LEAVE << 8,
    BRIEF_SETTLE = GB_VISIT_SETTLE << 8,
    BRIEF_FORK = 4 << 8
};

struct alignas(16) brief_head {
    uint32_t flags; /* GB_SHAP_* and BRIEF_* */
    uint32_t slot;
    uint16_t rung, parent_rung;
    float share;
};

/* The rows that take each edge and agree with the earlier ones on its feature. */
struct alignas(8) row_ways {
    uint32_t light, heavy;
};

struct alignas(8) leaf_pair {
    float light, heavy;
};

struct brief {
    brief_head head;
    point_values known, slope;
    row_ways ways[SHAP_TILE_WORDS];
    leaf_pair leaves;
    uint32_t pass;
};

struct block_memory {
    brief briefs[THREADS];
    tile_frames frames[SHARED_RUNGS];
    float credits[HOT_SLOTS][THREADS];
};

GPU_INLINE tile_bits rows_taking(const gb_shap_split *split, uint32_t side,
                                 const tile_bits *lefts) {
    tile_bits rows = lefts[split->test];
    const bool right = (side == GB_LIGHT) == !!(split->flags & GB_SHAP_LIGHT_RIGHT);
    GPU_UNROLL
    for (uint32_t &word : rows.words)
        word = right ? ~word : word;
    return rows;
}

GPU_INLINE void find_ways(const shap_tables &tables, uint32_t index, const tile_bits *lefts,
                          row_ways *ways) {
    const gb_shap_split *const splits = tables.shap.splits;
    const tile_bits light = rows_taking(&splits[index], GB_LIGHT, lefts);
    tile_bits dissent = {};
    for (; splits[index].flags & GB_SHAP_REPEAT; index = tables.earlier[index]) {
        const uint32_t other_side = 1 - splits[index].earlier % 2;
        const tile_bits away = rows_taking(&splits[tables.earlier[index]], other_side, lefts);
        GPU_UNROLL
        for (uint32_t word = 0; word < SHAP_TILE_WORDS; word++)
            dissent.words[word] |= away.words[word];
    }
    GPU_UNROLL
    for (uint32_t word = 0; word < SHAP_TILE_WORDS; word++)
        ways[word] = {light.words[word] & ~dissent.words[word],
                      ~light.words[word] & ~dissent.words[word]};
}

/* `room` is the number of visits from this one to the last that is prepared with it. */
GPU_INLINE void prepare(const shap_tables &tables, gb_shap_visit visit, uint32_t room,
                        const tile_bits *lefts, brief *made) {
    const gb_shap_split split = tables.shap.splits[visit.split];
    const uint32_t action = visit.action & (GB_VISIT_LEAVE | GB_VISIT_SETTLE);
    const bool fork =
        !action && split.rung == 1 && !(split.flags & GB_SHAP_TWIG) && room >= FORK_VISITS;
    made->head = {split.flags | action << 8 | (fork ? BRIEF_FORK : 0), split.slot, split.rung,
                  (uint16_t)(split.source / 2), split.share};
    made->leaves = {split.children[GB_LIGHT].leaf, split.children[GB_HEAVY].leaf};
    made->pass = visit.action >> GB_VISIT_PASS_SHIFT;
    GPU_UNROLL
    for (int point = 0; point < GB_SHAP_POINTS; point++) {
        const gb_shap_factors factors =
            gb_shap_factors_at(tables.shap.passes[made->pass].points[point], split.kept);
        made->known.at[point] = factors.known;
        made->slope.at[point] = factors.slope;
    }
    find_ways(tables, visit.split, lefts, made->ways);
}

/* ---- Making visits -------------------------------------------------------------------------- */

/* A thread's state. Its pointers are to its own row's entries. */
struct tourist {
    point_values carry; /* Reach on the way down, and value on the way up. */
    point_values (*own_frames)[FRAME_PARTS];
    tile_frames *spilled_frames; /* The block's. */
    float *credits;
    uint64_t *totals;
    float scale;
};

/* A frame's address is never taken, so that the compiler knows which memory each access is to. */
GPU_INLINE point_values load_frame(const tourist *self, uint32_t rung, int part) {
    const block_memory *const shared = (const block_memory *)gpu_shared();
    if (rung < FIRST_OWN_RUNG) return shared->frames[rung - 1].parts[part][gpu_thread()];
    if (rung < SHAP_NEAR_RUNGS) return self->own_frames[rung - FIRST_OWN_RUNG][part];
    return self->spilled_frames[rung - SHAP_NEAR_RUNGS].parts[part][gpu_thread()];
}

GPU_INLINE void store_frame(const tourist *self, uint32_t rung, int part, point_values values) {
    block_memory *const shared = (block_memory *)gpu_shared();
    if (rung < FIRST_OWN_RUNG)
        shared->frames[rung - 1].parts[part][gpu_thread()] = values;
    else if (rung < SHAP_NEAR_RUNGS)
        self->own_frames[rung - FIRST_OWN_RUNG][part] = values;
    else
        self->spilled_frames[rung - SHAP_NEAR_RUNGS].parts[part][gpu_thread()] = values;
}

/* Sets a light child's value aside, and takes up its sibling's reach. */
GPU_INLINE void turn(tourist *self, uint32_t parent_rung) {
    const point_values reach = load_frame(self, parent_rung, FRAME_ASIDE);
    store_frame(self, parent_rung, FRAME_ASIDE, self->carry);
    self->carry = reach;
}

GPU_INLINE float surprise_at(const brief *visit, float share) {
    const row_ways ways = visit->ways[gpu_thread() / 32];
    const uint32_t bit = 1U << gpu_thread() % 32;
    return ways.light & bit ? 1 - share : ways.heavy & bit ? -share : 0;
}

GPU_INLINE void add_to_total(const tourist *self, uint32_t slot, float amount) {
    gpu_atomic_add(&self->totals[(size_t)slot * THREADS],
                   (uint64_t)(int64_t)(amount * self->scale));
}

GPU_INLINE void pay(const tourist *self, brief_head head, float surprise, float credit) {
    if (head.slot >= HOT_SLOTS) {
        add_to_total(self, head.slot, surprise * credit);
        return;
    }
    float *const account = &self->credits[head.slot * THREADS];
    const float sum = fmaf(surprise, credit, *account);
    *account = head.flags & BRIEF_SETTLE ? 0 : sum;
    if (head.flags & BRIEF_SETTLE) add_to_total(self, head.slot, sum);
}

GPU_INLINE void descend(const brief *visit, float share, point_values reach, point_values *light,
                        point_values *heavy) {
    const float surprise = surprise_at(visit, share);
    const point_values known = visit->known;
    GPU_UNROLL
    for (int point = 0; point < GB_SHAP_POINTS; point++) {
        const gb_shap_pair children =
            gb_shap_descend(reach.at[point], gb_shap_chance(share, surprise, known.at[point]));
        light->at[point] = children.light;
        heavy->at[point] = children.heavy;
    }
}

/* Pays a split's credit and returns its value. */
GPU_INLINE point_values ascend(const tourist *self, const brief *visit, brief_head head,
                               point_values reach, point_values light, point_values heavy) {
    const float surprise = surprise_at(visit, head.share);
    const point_values known = visit->known, slope = visit->slope;
    point_values value;
    float credit = 0;
    GPU_UNROLL
    for (int point = 0; point < GB_SHAP_POINTS; point++) {
        const gb_shap_pair values = {light.at[point], heavy.at[point]};
        credit = gb_shap_credit(credit, values, reach.at[point], slope.at[point]);
        value.at[point] =
            gb_shap_ascend(values, gb_shap_chance(head.share, surprise, known.at[point]));
    }
    pay(self, head, surprise, credit);
    return value;
}

GPU_INLINE point_values everywhere(float value) {
    return {{value, value, value, value}};
}

GPU_INLINE point_values cross_twig(const tourist *self, const brief *visit, point_values reach) {
    const leaf_pair leaves = visit->leaves;
    return ascend(self, visit, visit->head, reach, everywhere(leaves.light),
                  everywhere(leaves.heavy));
}

/* A split with two twigs needs no frame. */
GPU_INLINE void cross_fork(tourist *self, const brief *visit, brief_head head) {
    point_values light, heavy;
    descend(visit, head.share, self->carry, &light, &heavy);
    light = cross_twig(self, visit + 1, light);
    heavy = cross_twig(self, visit + 2, heavy);
    head.flags = visit[3].head.flags;
    self->carry = ascend(self, visit, head, self->carry, light, heavy);
}

GPU_INLINE void enter(tourist *self, const brief *visit, brief_head head) {
    point_values light, heavy;
    descend(visit, head.share, self->carry, &light, &heavy);
    store_frame(self, head.rung, FRAME_REACH, self->carry);
    if (!(head.flags & GB_SHAP_TWIG)) store_frame(self, head.rung, FRAME_ASIDE, heavy);
    self->carry = light;
    if (head.flags & GB_SHAP_LIGHT_LEAF) self->carry = heavy;
}

GPU_INLINE void leave(tourist *self, const brief *visit, brief_head head) {
    const point_values reach = load_frame(self, head.rung, FRAME_REACH);
    point_values light = self->carry, heavy = self->carry;
    if (head.flags & GB_SHAP_LIGHT_LEAF)
        light = everywhere(visit->leaves.light);
    else if (head.flags & GB_SHAP_HEAVY_LEAF)
        heavy = everywhere(visit->leaves.heavy);
    else
        light = load_frame(self, head.rung, FRAME_ASIDE);
    self->carry = ascend(self, visit, head, reach, light, heavy);
}

GPU_INLINE void make_visits(tourist *self, const gb_shap_pass *passes, const brief *visit,
                            const brief *end) {
    for (; visit < end; visit++) {
        const brief_head head = visit->head;
        if (head.flags & GB_SHAP_ROOT && (head.rung == 0 || !(head.flags & BRIEF_LEAVE))) {
            GPU_UNROLL
            for (int point = 0; point < GB_SHAP_POINTS; point++)
                self->carry.at[point] = passes[visit->pass].weights[point];
        }
        if (head.flags & BRIEF_FORK) {
            cross_fork(self, visit, head);
            visit += FORK_VISITS - 1;
        } else if (!(head.flags & BRIEF_LEAVE)) {
            enter(self, visit, head);
            continue;
        } else if (head.rung == 0) {
            self->carry = cross_twig(self, visit, self->carry);
        } else {
            leave(self, visit, head);
        }
        if (head.flags & GB_SHAP_SIBLING_NEXT) turn(self, head.parent_rung);
    }
}

GPU_INLINE void tour_ranks(tourist *self, const shap_tables &tables, gb_ranks ranks,
                           const tile_bits *lefts) {
    brief *const briefs = ((block_memory *)gpu_shared())->briefs;
    const uint32_t hot_slots = GB_MIN(tables.shap.slot_count, (uint32_t)HOT_SLOTS);
    for (uint32_t slot = 0; slot < hot_slots; slot++)
        self->credits[slot * THREADS] = 0;

    const uint64_t end = tables.shap.trees[ranks.end].first_visit;
    for (uint64_t first = tables.shap.trees[ranks.first].first_visit; first < end;
         first += THREADS) {
        const uint32_t count = (uint32_t)GB_MIN(end - first, (uint64_t)THREADS);
        if (gpu_thread() < count)
            prepare(tables, gpu_load_pair(&tables.shap.visits[first + gpu_thread()]),
                    count - gpu_thread(), lefts, &briefs[gpu_thread()]);
        gpu_barrier();
        make_visits(self, tables.shap.passes, briefs, briefs + count);
        gpu_barrier();
    }
    for (uint32_t slot = 0; slot < hot_slots; slot++)
        add_to_total(self, slot, self->credits[slot * THREADS]);
}

GPU_KERNEL_AT(THREADS, 5) void tour_trees(shap_job job) {
    const shap_tables &tables = job.tables;
    const size_t tile = gpu_block() / job.parts;
    const uint64_t part = gpu_block() % job.parts;
    const gb_ranks share = {(uint32_t)(tables.tree_count * part / job.parts),
                            (uint32_t)(tables.tree_count * (part + 1) / job.parts)};
    point_values frames[SHAP_NEAR_RUNGS - FIRST_OWN_RUNG][FRAME_PARTS];
    tourist self = {};
    self.own_frames = frames;
    self.spilled_frames = job.frames + (size_t)gpu_block() * shap_spilled_rungs(&tables);
    self.credits = &((block_memory *)gpu_shared())->credits[0][gpu_thread()];
    self.scale = job.scale;

    const uint32_t *const starts = tables.plan.output_starts;
    uint32_t output = gb_rank_find(starts, {0, tables.outputs}, share.first + 1) - 1;
    for (; starts[output] < share.end; output++) {
        const gb_ranks all = gb_plan_ranks(&tables.plan, output, job.first_tree, job.end_tree);
        const gb_ranks ranks = {GB_MAX(all.first, share.first), GB_MIN(all.end, share.end)};
        if (ranks.first >= ranks.end) continue;
        self.totals = job.totals +
                      (tile * tables.outputs + output) * tables.shap.slot_count * THREADS +
                      gpu_thread();
        tour_ranks(&self, tables, ranks, job.lefts + tile * tables.test_count);
    }
}

/* ---- Writing the values --------------------------------------------------------------------- */

GPU_KERNEL(THREADS) void write_values(shap_job job) {
    const shap_tables &tables = job.tables;
    const size_t tile = gpu_block() / tables.shap.slot_count,
                 slot = gpu_block() % tables.shap.slot_count;
    const size_t row = tile * THREADS + gpu_thread();
    if (row >= (size_t)job.matrix.rows) return;
    float *const values =
        job.values + (row * tables.features + tables.shap.features[slot]) * tables.outputs;
    for (size_t output = 0; output < tables.outputs; output++) {
        const size_t cell = (tile * tables.outputs + output) * tables.shap.slot_count + slot;
        values[output] = (float)(int64_t)job.totals[cell * THREADS + gpu_thread()] / job.scale;
    }
}

gb_status shap_decide(gpu_queue queue, const shap_job *job, gb_error *error) {
    const uint32_t test_blocks = SHAP_TILE_WORDS * gpu_blocks_for(job->tables.test_count, THREADS);
    return gpu_launch(queue, decide_tests, {job->tiles * test_blocks, THREADS, 0, false}, *job,
                      error);
}

gb_status shap_launch(gpu_queue queue, const shap_job *job, gb_error *error) {
    GB_TRY(shap_decide(queue, job, error));
    GB_TRY(gpu_launch(queue, tour_trees,
                      {job->tiles * job->parts, THREADS, sizeof(block_memory), false}, *job,
                      error));
    return gpu_launch(queue, write_values,
                      {job->tiles * job->tables.shap.slot_count, THREADS, 0, false}, *job, error);
}
