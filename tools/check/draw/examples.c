#include "draw/examples.h"

#include "gb_objective.h"

#include <inttypes.h>

static const uint32_t row_counts[CHECK_EXAMPLE_SIZES] = {1,   2,    7,    31,    64,   65,
                                                         257, 1000, 4099, 20000, 70001};

/* Mostly of size one; otherwise large or small enough to saturate a link or a float32. */
static double draw_number(check_trial *trial) {
    static const double sizes[] = {0, 1e-42, 1e-9, 20, 40, 100, 800, 1e9, 1e36};
    const double size = trial->timed || !check_one_in(trial, 8) ? 3 : CHECK_PICK(trial, sizes);
    return check_uniform(trial, -size, size);
}

/* Half of the cases are tame, since one huge term would hide all others in a sum. */
static double *draw_numbers(check_trial *trial, size_t count, bool tame) {
    double *const numbers = check_allocate_fenced(trial, count, sizeof *numbers);
    for (size_t i = 0; i < count; i++)
        numbers[i] = tame ? check_uniform(trial, -3, 3) : draw_number(trial);
    return numbers;
}

static double shape_label(check_trial *trial, gb_objective objective, uint32_t outputs,
                          double number) {
    switch (objective) {
    case GB_OBJECTIVE_LOGISTIC:
        return check_one_in(trial, 8) ? check_uniform(trial, 0, 1) : check_below(trial, 2);
    case GB_OBJECTIVE_HINGE: return check_below(trial, 2);
    case GB_OBJECTIVE_SOFTMAX: return check_below(trial, outputs);
    case GB_OBJECTIVE_SQUARED_LOG_ERROR: return fabs(number) - 0.5;
    case GB_OBJECTIVE_POISSON:
    case GB_OBJECTIVE_TWEEDIE: return fabs(number);
    case GB_OBJECTIVE_GAMMA:
    case GB_OBJECTIVE_AFT: return fabs(number) + 1e-50;
    default: return number;
    }
}

static uint32_t draw_outputs(check_trial *trial, gb_objective objective, uint32_t rows) {
    static const uint32_t class_counts[] = {2, 3, 4, 7, 26, 70};
    if (objective == GB_OBJECTIVE_SOFTMAX)
        return rows > 5000 || trial->timed ? 5 : CHECK_PICK(trial, class_counts);
    if (trial->timed || !gb_objective_is_pointwise(objective, 1)) return 1;
    return check_between(trial, 1, 3);
}

static gb_loss draw_loss(check_trial *trial, gb_objective objective) {
    static const uint32_t tops[] = {1, 5, 32, 100};
    gb_loss loss = {sizeof loss, .threshold = 0.5, .top = 32};
    loss.scale_pos_weight = check_one_in(trial, 2) ? 1 : check_uniform(trial, 0.1, 9);
    loss.huber_slope = check_uniform(trial, 0.1, 4);
    loss.tweedie_variance_power = check_one_in(trial, 4) ? 1 : check_uniform(trial, 1, 2);
    loss.max_delta_step = check_uniform(trial, 0, 1);
    loss.aft_scale = check_uniform(trial, 0.1, 2);
    if (trial->timed) return loss;
    loss.aft_distribution = trial->index % 3;
    loss.top = CHECK_PICK(trial, tops);
    loss.drawn_pairs = check_one_in(trial, 3) ? check_between(trial, 1, 4) : 0;
    loss.exponential_gain = objective == GB_OBJECTIVE_RANK_NDCG && check_one_in(trial, 2);
    loss.normalises_groups = check_one_in(trial, 2);
    loss.normalises_scores = check_one_in(trial, 2);
    loss.irrelevance_fails = check_one_in(trial, 2);
    return loss;
}

static gb_link link_of(gb_objective objective) {
    static const gb_link links[GB_OBJECTIVE_RANK_MAP + 1] = {
        [GB_OBJECTIVE_LOGISTIC] = GB_LINK_LOGISTIC, [GB_OBJECTIVE_SOFTMAX] = GB_LINK_SOFTMAX,
        [GB_OBJECTIVE_QUANTILE] = GB_LINK_SORTED,   [GB_OBJECTIVE_EXPECTILE] = GB_LINK_GAPS,
        [GB_OBJECTIVE_POISSON] = GB_LINK_EXP,       [GB_OBJECTIVE_GAMMA] = GB_LINK_EXP,
        [GB_OBJECTIVE_TWEEDIE] = GB_LINK_EXP,       [GB_OBJECTIVE_HINGE] = GB_LINK_STEP,
        [GB_OBJECTIVE_AFT] = GB_LINK_EXP,           [GB_OBJECTIVE_COX] = GB_LINK_EXP};
    return links[objective];
}

static void draw_margins(check_trial *trial, gb_view *view, bool tame) {
    const size_t cells = (size_t)view->rows * view->outputs;
    const double *const numbers = draw_numbers(trial, cells, tame);
    float *const sums = check_allocate_fenced(trial, cells, sizeof *sums);
    const bool tied = !trial->timed && check_one_in(trial, 4);
    for (size_t cell = 0; cell < cells; cell++)
        sums[cell] = (float)(tied ? trunc(numbers[cell]) : numbers[cell]);
    view->sums = sums;
    view->intercepts = draw_numbers(trial, view->outputs, true);
    if (!trial->timed && check_one_in(trial, 3)) view->offsets = draw_numbers(trial, cells, tame);
}

static const double *draw_between(check_trial *trial, size_t count, double low, double high) {
    double *const numbers = check_allocate_fenced(trial, count, sizeof *numbers);
    for (size_t i = 0; i < count; i++)
        numbers[i] = check_uniform(trial, low, high);
    return numbers;
}

/* Exact times, narrow and wide intervals, and ones that are open at either end. */
static const double *draw_upper_bounds(check_trial *trial, double *labels, uint32_t rows) {
    static const double stretches[] = {1, 1, 1 + 1e-9, 1.5, 100, INFINITY};
    double *const bounds = check_allocate_fenced(trial, rows, sizeof *bounds);
    for (uint32_t row = 0; row < rows; row++) {
        bounds[row] = labels[row] * CHECK_PICK(trial, stretches);
        if (check_one_in(trial, 6)) labels[row] = 0;
    }
    return bounds;
}

static uint32_t *draw_order(check_trial *trial, uint32_t rows) {
    uint32_t *const order = check_allocate_fenced(trial, rows, sizeof *order);
    for (uint32_t place = 0; place < rows; place++) {
        const uint32_t other = trial->timed ? place : check_below(trial, place + 1);
        order[place] = order[other];
        order[other] = place;
    }
    return order;
}

/* Labels fall within a group: as grades, or as one time with the events first. */
static void fill_group(check_trial *trial, const gb_view *view, gb_objective objective,
                       uint32_t group, double *labels, double *weights) {
    const uint32_t first = view->starts[group], count = view->starts[group + 1] - first;
    const bool graded = objective != GB_OBJECTIVE_RANK_MAP && objective != GB_OBJECTIVE_COX;
    uint32_t grade = check_below(trial, graded ? 6 : 2);
    for (uint32_t place = first; place < first + count; place++) {
        const uint32_t row = view->order[place];
        if (objective == GB_OBJECTIVE_COX) labels[row] = (group + 1.0) * (grade ? 1 : -1);
        if (objective != GB_OBJECTIVE_COX) labels[row] = grade;
        if (objective != GB_OBJECTIVE_COX && weights) weights[row] = weights[view->order[first]];
        if (grade > 0 && check_one_in(trial, count / 4 + 1)) grade--;
    }
}

static void draw_groups(check_trial *trial, gb_view *view, gb_objective objective, double *labels,
                        double *weights) {
    static const uint32_t bounds[] = {3, 40, 300, 9000};
    const uint32_t bound = trial->timed ? 200 : CHECK_PICK(trial, bounds);
    uint32_t *const starts = check_allocate(trial, view->rows + 1, sizeof *starts);
    uint32_t *const group_of = check_allocate_fenced(trial, view->rows, sizeof *group_of);
    view->order = draw_order(trial, view->rows);
    view->starts = starts;
    view->group_of = group_of;
    for (uint32_t first = 0; first < view->rows; first = starts[++view->groups]) {
        const uint32_t wanted = check_between(trial, 1, bound);
        const uint32_t count = GB_MIN(wanted, view->rows - first);
        starts[view->groups + 1] = first + count;
        view->largest_group = GB_MAX(count, view->largest_group);
        for (uint32_t place = first; place < first + count; place++)
            group_of[view->order[place]] = view->groups;
        fill_group(trial, view, objective, view->groups, labels, weights);
    }
    check_describe(trial, ", %" PRIu32 " groups", view->groups);
}

gb_view check_draw_examples(check_trial *trial, gb_objective objective, uint32_t size) {
    const bool levelled = objective == GB_OBJECTIVE_QUANTILE || objective == GB_OBJECTIVE_EXPECTILE;
    const bool grouped = objective == GB_OBJECTIVE_COX || gb_objective_ranks(objective);
    const bool tame = trial->timed || check_one_in(trial, 2);
    gb_view view = {.rows = row_counts[size % CHECK_EXAMPLE_SIZES], .link = link_of(objective)};
    view.outputs = draw_outputs(trial, objective, view.rows);
    if (trial->timed) view.rows = 1000000 / (grouped ? 5 : view.outputs);
    view.targets = levelled || objective == GB_OBJECTIVE_SOFTMAX ? 1 : view.outputs;
    view.loss = draw_loss(trial, objective);
    view.key = check_below(trial, UINT32_MAX);
    if (trial->sides[CHECK_SUBJECT].table->options & GB_OPTION_WORKERS)
        view.first_row = (uint32_t)view.key / 4;
    view.output = check_below(trial, view.outputs);
    draw_margins(trial, &view, tame);
    if (levelled) view.levels = draw_between(trial, view.outputs, 0.01, 0.99);
    if (gb_objective_is_scaled(objective)) view.scales = draw_between(trial, view.outputs, 1e-3, 3);

    const size_t label_count = (size_t)view.rows * view.targets;
    double *const labels = draw_numbers(trial, label_count, tame);
    for (size_t i = 0; i < label_count; i++)
        labels[i] = shape_label(trial, objective, view.outputs, labels[i]);
    double *const weights = trial->index % 2 ? draw_numbers(trial, view.rows, tame) : NULL;
    for (uint32_t row = 0; weights && row < view.rows; row++)
        weights[row] = check_one_in(trial, 9) ? 0 : fabs(weights[row]);
    view.labels = labels;
    view.weights = weights;
    check_describe(trial, "%" PRIu32 " rows, %" PRIu32 " outputs%s%s", view.rows, view.outputs,
                   weights ? ", weighted" : "", view.offsets ? ", with offsets" : "");

    if (objective == GB_OBJECTIVE_AFT && !check_one_in(trial, 4))
        view.upper_bounds = draw_upper_bounds(trial, labels, view.rows);
    if (grouped) draw_groups(trial, &view, objective, labels, weights);
    return view;
}
