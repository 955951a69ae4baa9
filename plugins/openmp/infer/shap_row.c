#include "infer/shap_row.h"

#include "gb_host_memory.h"

enum {
    GROVE_SPLITS = 1024, /* Enough to fill the lanes, and few enough for the cache. */
    LEAF_LANE = 0x80,
    BUNDLE_SPLITS = 4,
};

typedef struct packet {
    ints tests;
    ints earlier;  /* An index in row_work.agreed. */
    floats shares; /* Negated where the light child is the right one. */
    floats kept;
    floats leaves[2];
    uint8_t packed[2][LANES];  /* The lanes whose child on each side is a split. */
    uint8_t origins[2][LANES]; /* Each lane's index among those, or LEAF_LANE. */
    uint32_t children[2];      /* Where they are in the queue. */
    bool twigs;                /* Whether there are none. */
} packet;

/* Splits of one slot, whose credits are added up before they go to its total. */
typedef struct bundle {
    uint32_t slot;
    uint32_t credits[BUNDLE_SPLITS]; /* Indices in row_work.credits, where the first is zero. */
} bundle;

typedef struct grove {
    const bundle *bundles;
    uint32_t bundle_count;
    const packet *packets;
    uint32_t packet_count;
    uint32_t end_rank;
    uint32_t points;
} grove;

/* ---- Building ------------------------------------------------------------------------------- */

enum { NO_SPLIT = -1 };

/* An entry of the queue. The first ones are the roots, in the order of their ranks. */
typedef struct queued {
    uint32_t split, parent;
} queued;

typedef struct grove_size {
    uint32_t end_rank, points, most_packets;
} grove_size;

/* A packet is short only when it empties the queue, which happens at most once a level. */
static grove_size measure_grove(const router *routes, const gb_shap_plan *plan, uint32_t rank) {
    const gb_tree *const trees = routes->forest->trees;
    const uint32_t *const order = routes->plan->order;
    const uint32_t end = routes->plan->output_starts[trees[order[rank]].output + 1];
    grove_size size = {.end_rank = rank};
    uint32_t entries = 0, depth = 1;
    for (; size.end_rank < end && entries < GROVE_SPLITS; size.end_rank++) {
        const gb_tree *const tree = &trees[order[size.end_rank]];
        entries += GB_MAX(tree->count / 2, 1);
        depth = GB_MAX(depth, tree->depth);
        size.points = GB_MAX(size.points, plan->trees[size.end_rank].points);
    }
    size.most_packets = entries / LANES + depth;
    return size;
}

/* Two vectors of agreement follow one that is always true for each packet. */
static int32_t find_earlier(const gb_shap_split *splits, const queued *queue, uint32_t at) {
    const gb_shap_split *const split = &splits[queue[at].split];
    if (!(split->flags & GB_SHAP_REPEAT)) return 0;
    while (splits[queue[at].split].rung != split->earlier / 2)
        at = queue[at].parent;
    return (int32_t)((1 + 2 * (at / LANES) + split->earlier % 2) * LANES + at % LANES);
}

static void fill_lanes(const gb_shap_plan *plan, const queued *queue, uint32_t head, packet *made) {
    for (uint32_t lane = 0; lane < LANES; lane++) {
        if (queue[head + lane].split == (uint32_t)NO_SPLIT) continue;
        const gb_shap_split *const split = &plan->splits[queue[head + lane].split];
        made->tests[lane] = (int32_t)split->test;
        made->earlier[lane] = find_earlier(plan->splits, queue, head + lane);
        made->shares[lane] = split->flags & GB_SHAP_LIGHT_RIGHT ? -split->share : split->share;
        made->kept[lane] = split->kept;
    }
}

/* Returns the new end of the queue. */
static uint32_t queue_children(const gb_shap_split *splits, queued *queue, uint32_t head,
                               uint32_t tail, packet *made) {
    for (uint32_t side = 0; side < 2; side++) {
        made->children[side] = tail;
        memset(made->origins[side], LEAF_LANE, LANES);
        for (uint32_t lane = 0; lane < LANES; lane++) {
            if (queue[head + lane].split == (uint32_t)NO_SPLIT) continue;
            const gb_shap_split *const split = &splits[queue[head + lane].split];
            if (split->flags & 1 << side) {
                made->leaves[side][lane] = split->children[side].leaf;
                continue;
            }
            made->origins[side][lane] = (uint8_t)(tail - made->children[side]);
            made->packed[side][made->origins[side][lane]] = (uint8_t)lane;
            queue[tail++] = (queued){split->children[side].split, head + lane};
        }
    }
    made->twigs = tail == made->children[GB_LIGHT];
    return tail;
}

/* Returns the number of packets. */
static uint32_t build(const gb_shap_plan *plan, gb_ranks ranks, queued *queue, packet *packets) {
    uint32_t head = 0, tail = 0;
    for (const gb_shap_tree *tree = plan->trees + ranks.first; tree < plan->trees + ranks.end;
         tree++)
        queue[tail++].split = tree->points > 0 ? tree->first_split : (uint32_t)NO_SPLIT;
    for (; head < tail; head += LANES, packets++) {
        while (tail < head + LANES)
            queue[tail++].split = NO_SPLIT;
        fill_lanes(plan, queue, head, packets);
        tail = queue_children(plan->splits, queue, head, tail, packets);
    }
    return head / LANES;
}

/* `open` holds the bundle that each slot last had, or NULL. Returns the number of bundles. */
static uint32_t tie_bundles(const gb_shap_plan *plan, const queued *queue, uint32_t entries,
                            bundle **open, bundle *bundles) {
    uint32_t count = 0;
    for (uint32_t entry = 0; entry < entries; entry++) {
        if (queue[entry].split == (uint32_t)NO_SPLIT) continue;
        const uint32_t slot = plan->splits[queue[entry].split].slot;
        if (!open[slot] || open[slot] < bundles || open[slot]->credits[BUNDLE_SPLITS - 1])
            *(open[slot] = &bundles[count++]) = (bundle){slot};
        uint32_t *const credits = open[slot]->credits;
        memmove(credits + 1, credits, (BUNDLE_SPLITS - 1) * sizeof *credits);
        *credits = LANES + entry;
    }
    return count;
}

bool groves_create(groves *self, const router *routes, const gb_shap_plan *plan) {
    const uint32_t trees = routes->forest->tree_count;
    size_t room = 0;
    for (uint32_t rank = 0; rank < trees;) {
        const grove_size size = measure_grove(routes, plan, rank);
        self->most_packets = GB_MAX(self->most_packets, size.most_packets);
        room += size.most_packets;
        rank = size.end_rank;
    }
    self->by_rank = gb_plugin_host->allocate(trees, sizeof *self->by_rank);
    self->packets = gb_plugin_host->allocate(room, sizeof *self->packets);
    queued *const queue = gb_plugin_host->allocate(self->most_packets, LANES * sizeof *queue);
    self->bundles = gb_plugin_host->allocate(plan->trees[trees].first_split, sizeof *self->bundles);
    bundle **const open = gb_plugin_host->allocate(plan->slot_count, sizeof(bundle *));
    const bool allocated = self->by_rank && self->packets && self->bundles && queue && open;

    packet *packets = self->packets;
    bundle *bundles = self->bundles;
    for (uint32_t rank = 0; allocated && rank < trees; rank = self->by_rank[rank].end_rank) {
        const grove_size size = measure_grove(routes, plan, rank);
        const uint32_t count = build(plan, (gb_ranks){rank, size.end_rank}, queue, packets);
        const uint32_t tied = tie_bundles(plan, queue, count * LANES, open, bundles);
        self->by_rank[rank] = (grove){bundles, tied, packets, count, size.end_rank, size.points};
        packets += count;
        bundles += tied;
    }
    gb_plugin_host->release(queue);
    gb_plugin_host->release((void *)open);
    return allocated;
}

void groves_destroy(groves *self) {
    gb_plugin_host->release(self->by_rank);
    gb_plugin_host->release(self->packets);
    gb_plugin_host->release(self->bundles);
}

/* ---- Explaining ----------------------------------------------------------------------------- */

/* What a packet keeps from the way down for the way up. */
typedef struct memo {
    floats surprise, chances[GB_SHAP_POINTS], slopes[GB_SHAP_POINTS];
} memo;

typedef struct row_work {
    floats *agreed;  /* Negative where the row takes an edge and agrees with the earlier ones. */
    floats *credits; /* Zeros, and then each packet's. */
    memo *memos;
    float *queues[GB_SHAP_POINTS]; /* Each split's reach, and later its value. */
    double *totals;                /* By slot. Zeros between outputs. */
    float *lefts;                  /* By test: negative if the row goes left. */
} row_work;

/* Packing writes, and unpacking reads, up to a vector past the end. */
static size_t queue_vectors(const groves *self) {
    return (size_t)self->most_packets + 1;
}

size_t shap_row_bytes(const groves *self, const gb_plan *plan, const gb_shap_plan *shap_plan) {
    return queue_vectors(self) * ((3 + GB_SHAP_POINTS) * sizeof(floats) + sizeof(memo)) +
           shap_plan->slot_count * sizeof(double) + plan->test_count * sizeof(float);
}

static row_work carve(const groves *self, const shap_task *task) {
    row_work work = {.agreed = task->scratch};
    work.credits = work.agreed + 2 * queue_vectors(self);
    work.memos = (memo *)(work.credits + queue_vectors(self));
    float *next = (float *)(work.memos + queue_vectors(self));
    for (int point = 0; point < GB_SHAP_POINTS; point++, next += queue_vectors(self) * LANES)
        work.queues[point] = next;
    work.totals = (double *)next;
    work.lefts = (float *)(work.totals + task->plan->slot_count);
    return work;
}

static void add_credits(const row_work *work, const grove *trees) {
    const float *const credits = (const float *)work->credits;
    double *const totals = work->totals;
    const bundle *const end = trees->bundles + trees->bundle_count;
    for (const bundle *own = trees->bundles; own < end; own++)
        totals[own->slot] += (credits[own->credits[0]] + credits[own->credits[1]]) +
                             (credits[own->credits[2]] + credits[own->credits[3]]);
}

/* A packet of twigs is also left here. */
GB_INLINE void enter(const row_work *work, const packet *splits, size_t index,
                     const gb_shap_pass *pass, int points) {
    const ints agrees = (ints)floats_gather((const float *)work->agreed, splits->earlier);
    const ints light = (ints)floats_gather(work->lefts, splits->tests) ^ (ints)splits->shares;
    const floats share = (floats)((ints)splits->shares & INT32_MAX);
    const floats surprise =
        floats_by_sign(agrees, floats_by_sign(light, 1 - share, -share), (floats){0});

    if (splits->twigs) {
        const gb_shap_pair leaves = {splits->leaves[GB_LIGHT], splits->leaves[GB_HEAVY]};
        floats credit = {0};
#pragma GCC unroll 4
        for (int point = 0; point < points; point++) {
            floats *const own = (floats *)work->queues[point] + index;
            const gb_shap_factors at =
                gb_shap_factors_at(floats_splat(pass->points[point]), splits->kept);
            credit = gb_shap_credit(credit, leaves, *own, at.slope);
            *own = gb_shap_ascend(leaves, gb_shap_chance(share, surprise, at.known));
        }
        work->credits[1 + index] = surprise * credit;
        return;
    }

    memo *const notes = &work->memos[index];
    notes->surprise = surprise;
    work->agreed[1 + 2 * index + GB_LIGHT] = (floats)(agrees & light);
    work->agreed[1 + 2 * index + GB_HEAVY] = (floats)(agrees & ~light);
    const ints lights = ints_from_bytes(splits->packed[GB_LIGHT]);
    const ints heavies = ints_from_bytes(splits->packed[GB_HEAVY]);
    const size_t light_at = splits->children[GB_LIGHT], heavy_at = splits->children[GB_HEAVY];
#pragma GCC unroll 4
    for (int point = 0; point < points; point++) {
        float *const queue = work->queues[point];
        const gb_shap_factors at =
            gb_shap_factors_at(floats_splat(pass->points[point]), splits->kept);
        const floats chance = gb_shap_chance(share, surprise, at.known);
        const gb_shap_pair reach = gb_shap_descend(((floats *)queue)[index], chance);
        notes->chances[point] = chance;
        notes->slopes[point] = at.slope;
        floats_store(queue + light_at, floats_permute(reach.light, lights));
        floats_store(queue + heavy_at, floats_permute(reach.heavy, heavies));
    }
}

GB_INLINE floats unpack(const float *children, ints origins, floats leaves) {
    return floats_by_sign(sign_from_bit(origins, 7), leaves,
                          floats_permute(floats_load(children), origins));
}

GB_INLINE void leave(const row_work *work, const packet *splits, size_t index, int points) {
    const memo *const notes = &work->memos[index];
    const ints lights = ints_from_bytes(splits->origins[GB_LIGHT]);
    const ints heavies = ints_from_bytes(splits->origins[GB_HEAVY]);
    const size_t light_at = splits->children[GB_LIGHT], heavy_at = splits->children[GB_HEAVY];
    const gb_shap_pair leaves = {splits->leaves[GB_LIGHT], splits->leaves[GB_HEAVY]};
    floats credit = {0};
#pragma GCC unroll 4
    for (int point = 0; point < points; point++) {
        float *const queue = work->queues[point];
        floats *const own = (floats *)queue + index;
        const gb_shap_pair values = {unpack(queue + light_at, lights, leaves.light),
                                     unpack(queue + heavy_at, heavies, leaves.heavy)};
        credit = gb_shap_credit(credit, values, *own, notes->slopes[point]);
        *own = gb_shap_ascend(values, notes->chances[point]);
    }
    work->credits[1 + index] = notes->surprise * credit;
}

GB_INLINE void tour(row_work work, const grove *trees, gb_shap_pass pass, int points) {
    const packet *const packets = trees->packets;
    const size_t count = trees->packet_count;
    for (size_t index = 0; index < count; index++)
        enter(&work, &packets[index], index, &pass, points);
    for (size_t index = count; index-- > 0;)
        if (!packets[index].twigs) leave(&work, &packets[index], index, points);
}

/* A tree outside `ranks` is reached with a probability of zero. */
static void explain_grove(const row_work *work, const gb_shap_plan *plan, const grove *trees,
                          uint32_t first_rank, gb_ranks ranks) {
    const gb_shap_pass *pass = &plan->passes[plan->rules[trees->points]];
    for (uint32_t done = 0; done < trees->points; done += GB_SHAP_POINTS, pass++) {
        for (uint32_t point = 0; point < GB_SHAP_POINTS; point++)
            for (uint32_t rank = first_rank; rank < trees->end_rank; rank++)
                work->queues[point][rank - first_rank] =
                    rank >= ranks.first && rank < ranks.end ? pass->weights[point] : 0;
        if (pass->count <= 2)
            tour(*work, trees, *pass, 2);
        else
            tour(*work, trees, *pass, 4);
        add_credits(work, trees);
    }
}

void shap_row_run(const groves *self, const shap_task *task) {
    const gb_forest *const forest = task->routes->forest;
    const row_work work = carve(self, task);
    work.agreed[0] = floats_splat(-1);
    router_run_row(task->routes, &task->rows, work.lefts);

    for (uint32_t output = 0; output < forest->outputs; output++) {
        const gb_ranks ranks = shap_task_ranks(task, output);
        for (uint32_t rank = task->routes->plan->output_starts[output]; rank < ranks.end;
             rank = self->by_rank[rank].end_rank)
            if (self->by_rank[rank].end_rank > ranks.first)
                explain_grove(&work, task->plan, &self->by_rank[rank], rank, ranks);
        for (uint32_t slot = 0; slot < task->plan->slot_count; slot++) {
            task->values[(size_t)task->plan->features[slot] * forest->outputs + output] =
                (float)work.totals[slot];
            work.totals[slot] = 0;
        }
    }
}
