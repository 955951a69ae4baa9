#include "explain/pairs.h"

#include "explain/tile.h"

/* A *member* is a part times the chunk's rows, plus a row. */
struct pair_job {
    shap_job shap;
    gb_forest forest;
    gb_background_plan plan;
    gb_matrix background;
    const double *labels; /* [row], or NULL */
    /* These are zeros at first. */
    double *totals;   /* [result][slot][member] */
    double *credits;  /* [slot][member], for one pair; unless the margin is explained. */
    double *scores;   /* [member][output]; likewise. */
    uint32_t *forks;  /* [below plan.stakes_width][member] */
    uint8_t *choices; /* [slot][member] */
};

/* ---- One tree -------------------------------------------------------------------------------
 *
 * Where the two rows first part on a feature is a *fork*: the walk takes the explained row's side,
 * with the feature known, and then the other. It keeps running sums of the gains and losses at the
 * leaves, and credits the feature with how much each grows on its side. */

enum { UNDECIDED, KNOWN, UNKNOWN };

/* A thread's state. Its pointers are to its own entries, which lie `members` apart. */
struct pair_walk {
    size_t members;
    const uint32_t *lefts;
    int64_t background_row;
    double *credits;
    uint32_t *forks; /* Twice a split, plus the explained row's side. */
    uint8_t *choices;
    uint32_t known, unknown;
    gb_stakes sums;
};

/* Returns the side to take. */
GPU_INLINE uint32_t choose(pair_walk *self, const pair_job &job, uint32_t index) {
    const gb_shap_split *const split = &job.shap.tables.shap.splits[index];
    const gb_node *const test = &job.shap.tables.tests[split->test];
    const double value = gb_matrix_at(&job.background, self->background_row, test->feature, NAN);
    const uint32_t own = side_taken(split, tile_goes_left(self->lefts, split->test));
    const uint32_t other = side_taken(split, gb_node_goes_left(test, job.shap.tables.sets, value));
    if (own == other) return own;

    const size_t entry = split->slot * self->members;
    const uint8_t choice =
        split->flags & GB_SHAP_REPEAT ? self->choices[entry] : (uint8_t)UNDECIDED;
    if (choice != UNDECIDED) return choice == KNOWN ? own : other;
    self->forks[(self->known++ + self->unknown) * self->members] = 2 * index + own;
    self->choices[entry] = KNOWN;
    self->credits[entry] -= self->sums.gain;
    return own;
}

/* Goes back to the nearest fork that has a side left, and gives that side as `forks` would. */
GPU_INLINE bool go_back(pair_walk *self, const pair_job &job, uint32_t *next) {
    for (; self->known + self->unknown > 0; self->unknown--) {
        const uint32_t fork = self->forks[(self->known + self->unknown - 1) * self->members];
        const size_t entry = job.shap.tables.shap.splits[fork / 2].slot * self->members;
        if (self->choices[entry] == KNOWN) {
            self->choices[entry] = UNKNOWN;
            self->credits[entry] += self->sums.gain + self->sums.loss;
            self->known--;
            self->unknown++;
            *next = fork ^ 1;
            return true;
        }
        self->choices[entry] = UNDECIDED;
        self->credits[entry] -= self->sums.loss;
    }
    return false;
}

GPU_INLINE void walk_tree(pair_walk *self, const pair_job &job, uint32_t root) {
    self->sums.gain = self->sums.loss = 0;
    for (uint32_t next = 2 * root + choose(self, job, root);;) {
        const uint32_t side = next % 2;
        const gb_shap_split *const split = &job.shap.tables.shap.splits[next / 2];
        const gb_pair_split *const pair = &job.plan.pairs[next / 2];
        if (pair->wanted[side] && !(split->flags & 1 << side)) {
            const uint32_t child = split->children[side].split;
            next = 2 * child + choose(self, job, child);
            continue;
        }
        if (pair->wanted[side]) {
            const gb_stakes *const stakes =
                &job.plan.stakes[self->known * job.plan.stakes_width + self->unknown];
            self->sums.gain += pair->leaves[side] * stakes->gain;
            self->sums.loss += pair->leaves[side] * stakes->loss;
        }
        if (!go_back(self, job, &next)) return;
    }
}

/* ---- The background ------------------------------------------------------------------------- */

GPU_INLINE void walk_trees(pair_walk *self, const pair_job &job, uint32_t output) {
    const gb_shap_tree *const trees = job.shap.tables.shap.trees;
    const gb_ranks ranks =
        gb_plan_ranks(&job.shap.tables.plan, output, job.shap.first_tree, job.shap.end_tree);
    for (uint32_t rank = ranks.first; rank < ranks.end; rank++) {
        const uint32_t root = trees[rank].first_split;
        if (root < trees[rank + 1].first_split && gb_pair_split_is_wanted(&job.plan.pairs[root]))
            walk_tree(self, job, root);
    }
}

/* Moves one output's credits into `totals`. */
GPU_INLINE void scale_credits(const pair_walk *self, size_t result_size, const gb_pair *pair,
                              uint32_t output, double *totals) {
    const gb_softmax_parts parts = gb_pair_parts(pair, output);
    const gb_ranks results = gb_pair_results(pair, output);
    for (uint32_t result = results.first; result < results.end; result++) {
        const double slope = gb_pair_slope(pair, output, parts, result);
        for (size_t entry = 0; entry < result_size; entry += self->members)
            totals[result * result_size + entry] += slope * self->credits[entry];
    }
    for (size_t entry = 0; entry < result_size; entry += self->members)
        self->credits[entry] = 0;
}

template <bool SCALED> GPU_KERNEL(THREADS) void walk_pairs(pair_job job) {
    const size_t row = tile_row(job.shap), rows = job.shap.matrix.rows;
    if (row >= rows) return;
    const size_t member = gpu_block() % job.shap.parts * rows + row;
    pair_walk self = {job.shap.parts * rows, tile_lefts(job.shap), 0,
                      job.credits + member,  job.forks + member,   job.choices + member};
    const size_t result_size = job.shap.tables.shap.slot_count * self.members;
    const uint32_t outputs = job.forest.outputs;
    double *const scores = job.scores + member * outputs;
    if (SCALED)
        gb_row_scores(&job.forest, job.shap.first_tree, job.shap.end_tree, &job.shap.matrix,
                      (int64_t)row, job.shap.marker, scores);

    const gb_ranks others = tile_part(job.shap, {0, (uint32_t)job.background.rows});
    for (self.background_row = others.first; self.background_row < others.end;
         self.background_row++) {
        for (uint32_t output = 0; output < outputs; output++) {
            if (!SCALED) self.credits = job.totals + output * result_size + member;
            walk_trees(&self, job, output);
            if (!SCALED) continue;
            const gb_pair pair = {job.plan.quantity,
                                  job.forest.link,
                                  outputs,
                                  scores,
                                  job.plan.scores + self.background_row * outputs,
                                  job.labels ? job.labels[row] : 0};
            scale_credits(&self, result_size, &pair, output, job.totals + member);
        }
    }
}

/* ---- Launching ------------------------------------------------------------------------------ */

/* Where each array of a pair_job begins, for one member. */
struct member_layout {
    size_t credits, scores, forks, choices, end;
};

static member_layout lay_out(const gb_method *method) {
    const gb_background_plan *const plan = &method->background;
    const size_t slots = method->host.shap_plan->slot_count;
    const size_t scaled = plan->quantity != GB_QUANTITY_MARGIN;
    member_layout places;
    places.credits = plan->results * slots * sizeof(double);
    places.scores = places.credits + scaled * slots * sizeof(double);
    places.forks = places.scores + scaled * method->forest.outputs * sizeof(double);
    places.choices = places.forks + plan->stakes_width * sizeof(uint32_t);
    places.end = GB_ROUND_UP(places.choices + slots, sizeof(double));
    return places;
}

size_t pairs_member_bytes(const gb_method *method) {
    return lay_out(method).end;
}

gb_status pairs_launch(const gb_method *method, const method_chunk *chunk, uint32_t parts,
                       const double *labels, char *scratch, gb_error *error) {
    const member_layout places = lay_out(method);
    const size_t members = parts * (size_t)chunk->shap.matrix.rows;
    pair_job job = {chunk->shap,
                    method->forest,
                    method->background,
                    method->background_rows,
                    labels,
                    (double *)scratch,
                    (double *)(scratch + members * places.credits),
                    (double *)(scratch + members * places.scores),
                    (uint32_t *)(scratch + members * places.forks),
                    (uint8_t *)(scratch + members * places.choices)};
    job.shap.parts = parts;
    GB_TRY(gpu_clear(chunk->queue, scratch, members * places.end, error));
    void (*const kernel)(pair_job) =
        job.plan.quantity == GB_QUANTITY_MARGIN ? walk_pairs<false> : walk_pairs<true>;
    return gpu_launch(chunk->queue, kernel, tile_shape(job.shap, 0), job, error);
}
