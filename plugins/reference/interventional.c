/* Interventional values, one pair of rows at a time. The two go down a tree together. Where they
 * first part on a feature, both ways are tried: with the feature known, and with it unknown. */
#include "gb_background.h"
#include "reference.h"

typedef enum choice { UNDECIDED, KNOWN, UNKNOWN } choice;

typedef struct walk {
    const gb_forest *forest;
    const gb_matrix *background;
    gb_quantity quantity;
    uint32_t results;
    const gb_rows_job *job;
    int64_t row, background_row;
    const gb_node *root;
    choice *choices;           /* [feature] */
    double *pair_values;       /* [output][feature] */
    double *sums;              /* [feature][result] */
    double *scores;            /* [output] */
    double *background_scores; /* [background row][output] */
} walk;

/* The chance that, in a random order, one feature follows `before` others and precedes `after`. */
static double order_chance(uint32_t before, uint32_t after) {
    double chance = 1.0 / (before + after + 1);
    for (uint32_t i = 1; i <= before; i++)
        chance *= (double)i / (after + i);
    return chance;
}

/* Returns what the leaves below give each feature that is known above, and take from each that is
 * unknown. */
static gb_stakes visit(const walk *self, const gb_node *node, uint32_t known, uint32_t unknown,
                       double *values) {
    if (node->feature == GB_LEAF)
        return (gb_stakes){known ? node->value * order_chance(known - 1, unknown) : 0,
                           unknown ? node->value * order_chance(known, unknown - 1) : 0};
    const uint32_t *const sets = self->forest->sets;
    const double marker = gb_missing_marker(self->forest->missing, self->job->matrix->type);
    const double own_value = gb_matrix_at(self->job->matrix, self->row, node->feature, marker);
    const double other_value =
        gb_matrix_at(self->background, self->background_row, node->feature, NAN);
    const gb_node *const left = self->root + node->left;
    const gb_node *const own = left + !gb_node_goes_left(node, sets, own_value);
    const gb_node *const other = left + !gb_node_goes_left(node, sets, other_value);
    choice *const chosen = &self->choices[node->feature];
    if (own == other || *chosen != UNDECIDED)
        return visit(self, *chosen == KNOWN ? own : other, known, unknown, values);

    *chosen = KNOWN;
    const gb_stakes with = visit(self, own, known + 1, unknown, values);
    *chosen = UNKNOWN;
    const gb_stakes without = visit(self, other, known, unknown + 1, values);
    *chosen = UNDECIDED;
    values[node->feature] += with.gain - without.loss;
    return (gb_stakes){with.gain + without.gain, with.loss + without.loss};
}

static void add_values(const walk *self, uint32_t output, uint32_t result, double slope) {
    const size_t features = self->forest->features;
    for (size_t feature = 0; feature < features; feature++)
        self->sums[feature * self->results + result] +=
            slope * self->pair_values[output * features + feature] / (double)self->background->rows;
}

static void add_pair(walk *self, double label) {
    const gb_forest *const forest = self->forest;
    memset(self->pair_values, 0, (size_t)forest->outputs * forest->features * sizeof(double));
    for (uint32_t i = self->job->first_tree; i < self->job->end_tree; i++) {
        self->root = forest->nodes + forest->trees[i].first;
        visit(self, self->root, 0, 0,
              self->pair_values + (size_t)forest->trees[i].output * forest->features);
    }
    for (uint32_t output = 0; output < forest->outputs; output++) {
        if (self->quantity == GB_QUANTITY_MARGIN) {
            add_values(self, output, output, 1);
            continue;
        }
        const gb_pair pair = {self->quantity,
                              forest->link,
                              forest->outputs,
                              self->scores,
                              self->background_scores + self->background_row * forest->outputs,
                              label};
        const gb_softmax_parts parts = gb_pair_parts(&pair, output);
        const gb_ranks results = gb_pair_results(&pair, output);
        for (uint32_t result = results.first; result < results.end; result++)
            add_values(self, output, result, gb_pair_slope(&pair, output, parts, result));
    }
}

gb_status interventional_run(gb_method *method, const gb_rows_job *job, const double *labels,
                             float *values, gb_error *error) {
    const gb_forest *const forest = method->forest;
    const gb_host *const host = gb_plugin_host;
    const int64_t background_rows = method->background->rows;
    const uint32_t results = method->quantity == GB_QUANTITY_LOG_LOSS ? 1 : forest->outputs;
    const size_t width = (size_t)forest->features * results;
    walk self = {
        .forest = forest,
        .background = method->background,
        .quantity = method->quantity,
        .results = results,
        .job = job,
        .choices = host->allocate(forest->features, sizeof(choice)),
        .pair_values = host->allocate((size_t)forest->outputs * forest->features, sizeof(double)),
        .sums = host->allocate(width, sizeof(double)),
        .scores = host->allocate(forest->outputs, sizeof(double)),
        .background_scores =
            host->allocate((size_t)background_rows, forest->outputs * sizeof(double)),
    };
    const bool ready =
        self.choices && self.pair_values && self.sums && self.scores && self.background_scores;
    for (int64_t row = 0; ready && row < background_rows; row++)
        gb_row_scores(forest, job->first_tree, job->end_tree, self.background, row, NAN,
                      self.background_scores + row * forest->outputs);
    for (; ready && self.row < job->matrix->rows; self.row++) {
        gb_row_scores(forest, job->first_tree, job->end_tree, job->matrix, self.row,
                      gb_missing_marker(forest->missing, job->matrix->type), self.scores);
        for (self.background_row = 0; self.background_row < background_rows; self.background_row++)
            add_pair(&self, labels ? labels[self.row] : 0);
        values = sums_deliver(self.sums, width, values);
    }
    host->release(self.choices);
    host->release(self.pair_values);
    host->release(self.sums);
    host->release(self.scores);
    host->release(self.background_scores);
    return ready ? GB_OK : GB_OUT_OF_MEMORY(error);
}
