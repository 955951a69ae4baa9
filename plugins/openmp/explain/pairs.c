/* Takes one background row down the trees with all the rows of a block.
 *
 * The rows that reach a node are a bitmap, so a split costs little unless some *part* there from
 * the background row, and subtrees that none reach are skipped. Each row keeps running sums of the
 * gains and losses at its leaves. Where it parts, the feature is credited with how much the gains
 * grow on the row's side, less how much the losses grow on the other. */
#include "explain/interventional.h"

typedef struct row_list {
    uint16_t rows[BLOCK_ROWS];
    uint32_t count;
} row_list;

/* What is kept for a split on the present path. */
typedef struct frame {
    bitmap ways[2]; /* By side: the rows that go there and agree with the earlier edges. */
    bitmap reach;   /* Of the child that is being visited. */
    row_list parting;
    bool followed[2]; /* As `ways`, for the background row. */
} frame;

typedef struct row_state {
    gb_stakes sums[BLOCK_ROWS];
    uint32_t missed[BLOCK_ROWS];
    row_list at_leaf;
} row_state;

typedef struct descent {
    const credit_job *job;
    const gb_background_plan *plan;
    const gb_shap_split *splits;
    const gb_forest *forest;
    const double *background_row; /* By column stride. */
    double weight;
    frame *frames; /* By rung. */
    row_state *state;
} descent;

size_t pairs_bytes(const gb_method_plan *plans) {
    return plans->shap_plan->rungs * sizeof(frame) + sizeof(row_state);
}

typedef uint64_t long_words __attribute__((vector_size(GB_VECTOR_BYTES)));

GB_INLINE bool is_empty(bitmap rows) {
    uint64_t any = 0;
    for (int word = 0; word < GB_VECTOR_BYTES / 8; word++)
        any |= ((long_words)rows)[word];
    return any == 0;
}

GB_INLINE void list_rows(bitmap rows, row_list *list) {
    uint16_t *next = list->rows;
    for (uint32_t word = 0; word < GB_VECTOR_BYTES / 8; word++) {
        for (uint64_t bits = ((long_words)rows)[word]; bits; bits &= bits - 1) {
            const uint32_t bit = (uint32_t)__builtin_ctzll(bits);
            *next++ = (uint16_t)(bit % 8 * GB_VECTOR_BYTES + 8 * word + bit / 8);
        }
    }
    list->count = (uint32_t)(next - list->rows);
}

GB_INLINE void add_leaf(const descent *self, const row_list *list, double leaf, uint32_t missed) {
    const gb_stakes *restrict const stakes = self->plan->stakes + missed * self->plan->stakes_width;
    row_state *restrict const state = self->state;
    const double value = leaf * self->weight;
    for (uint32_t index = 0; index < list->count; index++) {
        const size_t row = list->rows[index];
        const gb_stakes stake = stakes[state->missed[row]];
        state->sums[row].gain += value * stake.gain;
        state->sums[row].loss += value * stake.loss;
    }
}

static void visit(const descent *self, uint32_t index, const bitmap *reach, uint32_t missed);

/* `missed` counts the features that the background row misses. `list` is `rows`, or NULL. */
GB_INLINE void descend(const descent *self, uint32_t index, uint32_t side, bitmap rows,
                       const row_list *list, uint32_t missed) {
    const gb_shap_split *const split = &self->splits[index];
    const gb_pair_split *const pair = &self->plan->pairs[index];
    if (!pair->wanted[side] || is_empty(rows)) return;
    if (split->flags & 1 << side) {
        if (!list) list_rows(rows, &self->state->at_leaf);
        add_leaf(self, list ? list : &self->state->at_leaf, pair->leaves[side], missed);
        return;
    }
    self->frames[split->rung].reach = rows;
    visit(self, split->children[side].split, &self->frames[split->rung].reach, missed);
}

/* The same as the next, for a split with two leaves, where a row that parts gains one and loses the
 * other with the same stake. */
GB_INLINE void part_at_twig(const descent *self, uint32_t index, uint32_t side, bitmap reach,
                            uint32_t missed) {
    const gb_shap_split *const split = &self->splits[index];
    const bitmap parting = reach & self->frames[split->rung].ways[!side];
    descend(self, index, side, reach & ~parting, NULL, missed);

    const double *const leaves = self->plan->pairs[index].leaves;
    const double lost = leaves[side] * self->weight, gained = leaves[!side] * self->weight;
    const gb_stakes *const stakes = self->plan->stakes + missed * self->plan->stakes_width;
    const gb_stakes *const further = stakes + self->plan->stakes_width;
    double *restrict const credits = self->job->credits + split->slot * self->job->stride;
    row_state *restrict const state = self->state;
    list_rows(parting, &state->at_leaf);
    for (uint32_t at = 0; at < state->at_leaf.count; at++) {
        const size_t row = state->at_leaf.rows[at], own_missed = state->missed[row];
        const gb_stakes without = stakes[own_missed + 1], with = further[own_missed];
        credits[row] += (gained - lost) * with.gain;
        state->sums[row].gain += lost * without.gain + gained * with.gain;
        state->sums[row].loss += lost * without.loss + gained * with.loss;
    }
}

/* `side` is the background row's. */
GB_INLINE void part(const descent *self, uint32_t index, uint32_t side, const bitmap *reach,
                    uint32_t missed) {
    frame *const own = &self->frames[self->splits[index].rung];
    double *restrict const credits =
        self->job->credits + (size_t)self->splits[index].slot * self->job->stride;
    row_state *const state = self->state;
    list_rows(*reach & own->ways[!side], &own->parting);
    const uint16_t *const first = own->parting.rows, *const end = first + own->parting.count;

    for (const uint16_t *row = first; row < end; row++) {
        state->missed[*row]++;
        credits[*row] += state->sums[*row].loss;
    }
    descend(self, index, side, *reach, NULL, missed);
    for (const uint16_t *row = first; row < end; row++) {
        state->missed[*row]--;
        credits[*row] -= state->sums[*row].loss + state->sums[*row].gain;
    }
    descend(self, index, !side, *reach & own->ways[!side], &own->parting, missed + 1);
    for (const uint16_t *row = first; row < end; row++)
        credits[*row] += state->sums[*row].gain;
}

static void visit(const descent *self, uint32_t index, const bitmap *reach, uint32_t missed) {
    const gb_shap_split *const split = &self->splits[index];
    const gb_node *const node = &self->forest->nodes[self->plan->pairs[index].node];
    const double value = self->background_row[node->feature * self->plan->rows->column_stride];
    const bool light_right = split->flags & GB_SHAP_LIGHT_RIGHT;
    const uint32_t side = gb_node_goes_left(node, self->forest->sets, value) == light_right;

    const frame *const earlier = &self->frames[split->earlier / 2];
    const bool repeat = split->flags & GB_SHAP_REPEAT;
    const bitmap agreed = earlier->ways[split->earlier % 2] | -(uint32_t)!repeat;
    const bool follows = !repeat | earlier->followed[split->earlier % 2];
    const bitmap light = self->job->lefts[split->test] ^ -(uint32_t)light_right;
    frame *const own = &self->frames[split->rung];
    own->ways[GB_LIGHT] = light & agreed;
    own->ways[GB_HEAVY] = ~light & agreed;
    own->followed[side] = follows;
    own->followed[!side] = false;

    if (follows && split->rung == 0) {
        part_at_twig(self, index, side, *reach, missed);
    } else if (follows) {
        part(self, index, side, reach, missed);
    } else {
        descend(self, index, GB_LIGHT, *reach & own->ways[GB_LIGHT], NULL, missed);
        descend(self, index, GB_HEAVY, *reach & own->ways[GB_HEAVY], NULL, missed);
    }
}

void pairs_add(const credit_job *job, int64_t background_row, double weight, void *scratch) {
    const gb_shap_plan *const shap = job->plans->shap_plan;
    const gb_background_plan *const plan = job->plans->background;
    const descent self = {job,
                          plan,
                          shap->splits,
                          job->plans->forest,
                          (const double *)plan->rows->values + background_row,
                          weight,
                          scratch,
                          (row_state *)((frame *)scratch + shap->rungs)};
    bitmap rows = {0};
    for (uint32_t row = 0; row < job->rows; row++)
        bitmap_set(&rows, row);
    memset(self.state->sums, 0, job->rows * sizeof *self.state->sums);
    for (uint32_t rank = job->ranks.first; rank < job->ranks.end; rank++) {
        const uint32_t root = shap->trees[rank].first_split;
        if (root < shap->trees[rank + 1].first_split && gb_pair_split_is_wanted(&plan->pairs[root]))
            visit(&self, root, &rows, 0);
    }
}
