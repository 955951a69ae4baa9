/* Interaction values, an output at a time. The blocks of a tile share out the trees, and add to the
 * same totals, which are in fixed point so that the order of the additions does not matter. */
#include "explain/tile.h"
#include "gb_shap.h"

/* Twigs need no frame. The next rungs, which are the busiest, have theirs in shared memory. */
enum { SHARED_RUNGS = 6, POINTS = GB_SHAP_POINTS };

/* What the rows of a tile keep for a split that they have entered. */
struct frame {
    point_values reach[THREADS];
    point_values aside[THREADS];  /* The heavy child's reach, and later the light one's value. */
    point_values ratios[THREADS]; /* Of the edge that is being followed. */
    float kept[2][THREADS];       /* For each edge's ratios; negative if the row disagrees. */
};

struct interaction_job {
    shap_job shap; /* Its totals are [cell][row], and zeros at first. */
    gb_interaction_plan plan;
    uint32_t output;
    gb_ranks ranks;
    frame *far_frames; /* [block][rung] */
    gb_ranks cells;    /* To write. */
};

GB_INLINE uint32_t far_rungs(const shap_tables *tables) {
    return GB_MAX(tables->shap.rungs, SHARED_RUNGS + 2U) - (SHARED_RUNGS + 2U);
}

/* ---- Touring -------------------------------------------------------------------------------- */

/* A thread's state. */
struct pair_tourist {
    point_values carry; /* Reach on the way down, and value on the way up. */
    frame *far_frames;
    const uint32_t *lefts;
    uint64_t *totals;
};

/* A split as one row finds it. */
struct encounter {
    uint32_t side;
    bool agrees; /* With the earlier edges on its feature. */
    float surprise;
    point_values chance, slope;
};

GPU_INLINE frame *frame_at(const pair_tourist *self, uint32_t rung) {
    return rung <= SHARED_RUNGS ? (frame *)gpu_shared() + (rung - 1)
                                : self->far_frames + (rung - 1 - SHARED_RUNGS);
}

/* Begins a tour, or notes the ratios of the edge that leads to the split. */
GPU_INLINE void arrive(pair_tourist *self, const gb_shap_split *split, const gb_shap_pass *pass) {
    if (split->flags & GB_SHAP_ROOT) {
        GPU_UNROLL
        for (int point = 0; point < POINTS; point++)
            self->carry.at[point] = pass->weights[point];
        return;
    }
    frame *const above = frame_at(self, split->source / 2);
    const float kept = above->kept[split->source % 2][gpu_thread()];
    GPU_UNROLL
    for (int point = 0; point < POINTS; point++)
        above->ratios[gpu_thread()].at[point] =
            kept < 0 ? gb_shap_ratio_dissenting(pass->points[point])
                     : gb_shap_ratio_agreeing(pass->points[point], kept);
}

GPU_INLINE encounter meet(const pair_tourist *self, const gb_shap_split *split,
                          const gb_shap_pass *pass) {
    const bool repeat = split->flags & GB_SHAP_REPEAT;
    encounter met;
    met.side = side_taken(split, tile_goes_left(self->lefts, split->test));
    met.agrees =
        !repeat || frame_at(self, split->earlier / 2)->kept[split->earlier % 2][gpu_thread()] >= 0;
    met.surprise = !met.agrees ? 0 : met.side == GB_LIGHT ? 1 - split->share : -split->share;
    GPU_UNROLL
    for (int point = 0; point < POINTS; point++) {
        gb_shap_factors factors = {pass->points[point], 1};
        if (repeat) factors = gb_shap_factors_at(pass->points[point], split->kept);
        met.chance.at[point] = gb_shap_chance(split->share, met.surprise, factors.known);
        met.slope.at[point] = factors.slope;
    }
    return met;
}

GPU_INLINE void enter(pair_tourist *self, const gb_shap_split *split, const encounter *met) {
    frame *const own = frame_at(self, split->rung);
    const uint32_t thread = gpu_thread();
    const float light = split->kept * split->share, heavy = split->kept * (1 - split->share);
    own->kept[GB_LIGHT][thread] = met->agrees && met->side == GB_LIGHT ? light : -1;
    own->kept[GB_HEAVY][thread] = met->agrees && met->side == GB_HEAVY ? heavy : -1;
    GPU_UNROLL
    for (int point = 0; point < POINTS; point++) {
        const gb_shap_pair reach = gb_shap_descend(self->carry.at[point], met->chance.at[point]);
        own->reach[thread].at[point] = self->carry.at[point];
        own->aside[thread].at[point] = reach.heavy;
        self->carry.at[point] = split->flags & GB_SHAP_LIGHT_LEAF ? reach.heavy : reach.light;
    }
}

/* Takes up the split's value, and returns its credit at each point, times the scale. */
GPU_INLINE point_values leave(pair_tourist *self, const gb_shap_split *split, const encounter *met,
                              float scale) {
    point_values reach = self->carry, light = self->carry, credits;
    if (split->rung > 0) reach = frame_at(self, split->rung)->reach[gpu_thread()];
    if (!(split->flags & GB_SHAP_TWIG)) light = frame_at(self, split->rung)->aside[gpu_thread()];
    const gb_shap_pair leaves = {split->children[GB_LIGHT].leaf, split->children[GB_HEAVY].leaf};
    GPU_UNROLL
    for (int point = 0; point < POINTS; point++) {
        const float lighter = light.at[point], heavier = self->carry.at[point];
        const gb_shap_pair values = {split->flags & GB_SHAP_LIGHT_LEAF ? leaves.light : lighter,
                                     split->flags & GB_SHAP_HEAVY_LEAF ? leaves.heavy : heavier};
        credits.at[point] = scale * gb_shap_credit(0, values, reach.at[point] * met->surprise,
                                                   met->slope.at[point]);
        self->carry.at[point] = gb_shap_ascend(values, met->chance.at[point]);
    }
    return credits;
}

GPU_INLINE void pay(const pair_tourist *self, const interaction_job &job, uint32_t index,
                    const point_values &credits) {
    const size_t rows = job.shap.matrix.rows;
    total_add(&self->totals[job.shap.tables.shap.splits[index].slot * rows],
              (credits.at[0] + credits.at[1]) + (credits.at[2] + credits.at[3]));
    const uint64_t end = job.plan.starts[index + 1];
    for (uint64_t at = job.plan.starts[index]; at < end; at++) {
        const gb_partner partner = gpu_load_pair(&job.plan.partners[at]);
        const point_values ratios = frame_at(self, partner.edge / 2)->ratios[gpu_thread()];
        total_add(&self->totals[partner.cell * rows],
                  gb_shap_joint_credit(credits.at, ratios.at, GB_SHAP_POINTS) / 2);
    }
}

/* Sets a light child's value aside, and takes up its sibling's reach. */
GPU_INLINE void cross_over(pair_tourist *self, uint32_t parent_rung) {
    float *const aside = frame_at(self, parent_rung)->aside[gpu_thread()].at;
    GPU_UNROLL
    for (int point = 0; point < POINTS; point++) {
        const float reach = aside[point];
        aside[point] = self->carry.at[point];
        self->carry.at[point] = reach;
    }
}

GPU_KERNEL_AT(THREADS, 4) void tour_pairs(interaction_job job) {
    const size_t row = tile_row(job.shap);
    if (row >= (size_t)job.shap.matrix.rows) return;
    const gb_shap_plan &shap = job.shap.tables.shap;
    const gb_ranks ranks = tile_part(job.shap, job.ranks);
    pair_tourist self = {{},
                         job.far_frames + (size_t)gpu_block() * far_rungs(&job.shap.tables),
                         tile_lefts(job.shap),
                         job.shap.totals + row};
    const uint64_t end = shap.trees[ranks.end].first_visit;
    for (uint64_t at = shap.trees[ranks.first].first_visit; at < end; at++) {
        const gb_shap_visit visit = gpu_load_pair(&shap.visits[at]);
        const gb_shap_split split = shap.splits[visit.split];
        const gb_shap_pass *const pass = &shap.passes[visit.action >> GB_VISIT_PASS_SHIFT];
        const bool leaving = visit.action & GB_VISIT_LEAVE;
        if (!leaving || split.rung == 0) arrive(&self, &split, pass);
        const encounter met = meet(&self, &split, pass);
        if (!leaving) {
            enter(&self, &split, &met);
            continue;
        }
        const point_values credits = leave(&self, &split, &met, job.shap.scale);
        if (met.agrees) pay(&self, job, visit.split, credits);
        if (split.flags & GB_SHAP_SIBLING_NEXT) cross_over(&self, split.source / 2);
    }
}

/* ---- Writing the values --------------------------------------------------------------------- */

/* A cell off the diagonal is also taken from the two that are on it, and so comes before them. */
GPU_KERNEL(THREADS) void write_cells(interaction_job job) {
    const size_t rows = job.shap.matrix.rows, index = (size_t)gpu_block() * THREADS + gpu_thread();
    const size_t cell = job.cells.first + index / rows, row = index % rows;
    if (cell >= job.cells.end) return;
    const shap_tables &tables = job.shap.tables;
    const uint32_t *const slots = job.plan.cells[cell].slots;
    const uint64_t total = job.shap.totals[cell * rows + row];
    for (int which = 0; which < (slots[0] == slots[1] ? 1 : 2); which++) {
        const size_t line = row * tables.features + tables.shap.features[slots[which]];
        const size_t entry = line * tables.features + tables.shap.features[slots[!which]];
        job.shap.values[entry * tables.outputs + job.output] =
            (float)(int64_t)total / job.shap.scale;
        if (slots[0] != slots[1])
            gpu_atomic_add(&job.shap.totals[slots[which] * rows + row], 0 - total);
    }
}

/* ---- The slot ------------------------------------------------------------------------------- */

struct interaction_call {
    const gb_method *method;
    uint32_t parts;
};

static gb_status launch_writing(gpu_queue queue, interaction_job job, gb_ranks cells,
                                gb_error *error) {
    job.cells = cells;
    const uint64_t count = (uint64_t)job.shap.matrix.rows * (cells.end - cells.first);
    return gpu_launch(queue, write_cells, {gpu_blocks_for(count, THREADS), THREADS, 0, false}, job,
                      error);
}

static gb_status interact_chunk(const void *context, const method_chunk *chunk, gb_error *error) {
    const interaction_call *const call = (const interaction_call *)context;
    interaction_job job = {chunk->shap, call->method->interactions};
    job.shap.scale /= 2; /* The diagonal may be twice the bound on a SHAP value. */
    job.shap.totals = (uint64_t *)chunk->row_scratch;
    job.far_frames = (frame *)chunk->tile_scratch;
    const uint32_t slots = job.shap.tables.shap.slot_count, cells = job.plan.cell_count;
    for (; job.output < job.shap.tables.outputs; job.output++) {
        job.ranks = gb_plan_ranks(call->method->host.plan, job.output, job.shap.first_tree,
                                  job.shap.end_tree);
        job.shap.parts = GB_MIN(call->parts, job.ranks.end - job.ranks.first);
        if (job.shap.parts == 0) continue;
        GB_TRY(gpu_clear(chunk->queue, job.shap.totals,
                         job.shap.matrix.rows * cells * sizeof *job.shap.totals, error));
        GB_TRY(gpu_launch(chunk->queue, tour_pairs,
                          tile_shape(job.shap, SHARED_RUNGS * sizeof(frame)), job, error));
        GB_TRY(launch_writing(chunk->queue, job, {slots, cells}, error));
        GB_TRY(launch_writing(chunk->queue, job, {0, slots}, error));
    }
    return GB_OK;
}

gb_status interactions_run(gb_method *method, const gb_rows_job *job, float *values,
                           gb_error *error) {
    const size_t features = method->forest.features, outputs = method->forest.outputs;
    const size_t frame_bytes = far_rungs(&method->explainer->tables) * sizeof(frame);
    const size_t trees = GB_DIVIDE_UP(job->end_tree - job->first_tree, outputs);
    const interaction_call call = {method, method_parts(method, job, trees, frame_bytes)};
    const method_sizes sizes = {features * features * outputs * sizeof *values,
                                method->interactions.cell_count * sizeof(uint64_t),
                                call.parts * frame_bytes};
    return method_for_chunks(method, job, sizes, interact_chunk, &call, values, error);
}
