/* objective.gradients and objective.measure */
#include "compare.h"
#include "draw/examples.h"
#include "guard.h"
#include "slots/slots.h"

#include "gb_exact_sum.h"
#include "gb_passes.h"

#define GRADIENTS "objective.gradients"
#define MEASURE "objective.measure"

/* One side's copy of the examples. */
typedef struct placed {
    gb_examples examples;
    const gb_buffer *scales;
    check_buffer scratch;
} placed;

/* No content makes no buffer. */
static gb_status mirror(check_side *side, const void *content, size_t bytes,
                        const gb_buffer **handle) {
    check_buffer buffer = {0};
    if (content) GB_TRY(check_buffer_mirror(side, content, bytes, &buffer));
    *handle = buffer.handle;
    return GB_OK;
}

static gb_status place(check_side *side, const gb_view *drawn, placed *own) {
    const size_t rows = drawn->rows, column = rows * sizeof(double);
    const size_t line = drawn->outputs * sizeof(double), numbers = rows * sizeof(uint32_t);
    *own = (placed){{sizeof(gb_examples), drawn->rows, drawn->outputs, drawn->targets,
                     .groups = drawn->groups, .largest_group = drawn->largest_group,
                     .first_row = drawn->first_row}};
    gb_examples *const examples = &own->examples;
    GB_TRY(mirror(side, drawn->labels, drawn->targets * column, &examples->labels));
    GB_TRY(mirror(side, drawn->upper_bounds, column, &examples->upper_bounds));
    GB_TRY(mirror(side, drawn->weights, column, &examples->weights));
    GB_TRY(mirror(side, drawn->levels, line, &examples->levels));
    GB_TRY(mirror(side, drawn->intercepts, line, &examples->intercepts));
    GB_TRY(mirror(side, drawn->offsets, drawn->outputs * column, &examples->offsets));
    GB_TRY(mirror(side, drawn->sums, drawn->outputs * rows * sizeof(float), &examples->sums));
    GB_TRY(mirror(side, drawn->scales, line, &own->scales));
    GB_TRY(mirror(side, drawn->order, numbers, &examples->order));
    GB_TRY(mirror(side, drawn->group_of, numbers, &examples->group_of));
    GB_TRY(mirror(side, drawn->starts, (drawn->groups + 1) * sizeof(uint32_t), &examples->starts));
    if (drawn->groups > 0)
        GB_TRY(check_buffer_create(side, NULL, gb_scratch_bytes(drawn->rows), &own->scratch));
    examples->scratch = own->scratch.handle;
    return GB_OK;
}

static gb_status check_scratch(check_side *side, const char *slot, const placed *own) {
    const void *content;
    return own->scratch.handle ? check_buffer_read(side, slot, &own->scratch, &content) : GB_OK;
}

static gb_status differentiate(check_side *side, const gb_view *drawn, const void **derivatives,
                               const void **counts) {
    const size_t cells = (size_t)drawn->rows * drawn->outputs;
    placed own;
    check_buffer gradients, magnitudes;
    GB_TRY(place(side, drawn, &own));
    GB_TRY(check_buffer_create(side, NULL, cells * sizeof(gb_gradient), &gradients));
    GB_TRY(check_buffer_create(side, NULL, drawn->outputs * sizeof(gb_magnitudes), &magnitudes));

    const gb_gradient_job job = {.size = sizeof job,
                                 .threads = side->threads,
                                 .objective = side->trial->check->objective,
                                 .examples = &own.examples,
                                 .loss = &drawn->loss,
                                 .key = drawn->key,
                                 .scales = own.scales,
                                 .gradients = gradients.handle,
                                 .magnitudes = magnitudes.handle};
    GB_TRY(CHECK_SLOT(side, objective, gradients, side->device, &job));
    GB_TRY(check_scratch(side, GRADIENTS, &own));
    GB_TRY(check_buffer_read(side, GRADIENTS, &gradients, derivatives));
    return check_buffer_read(side, GRADIENTS, &magnitudes, counts);
}

static gb_status run_gradients(check_trial *trial) {
    const gb_view drawn = check_draw_examples(trial, trial->check->objective, trial->index);
    const void *derivatives[CHECK_SIDES], *counts[CHECK_SIDES];
    for (int side = 0; side < CHECK_SIDES; side++)
        GB_TRY(differentiate(&trial->sides[side], &drawn, &derivatives[side], &counts[side]));

    const check_array pairs = {GRADIENTS, "the derivative", CHECK_F32,
                               (size_t)drawn.outputs * drawn.rows, 2};
    GB_TRY(check_equal(trial, &pairs, derivatives[CHECK_REFERENCE], derivatives[CHECK_SUBJECT]));
    const check_array exponents = {GRADIENTS, "the count of magnitudes", CHECK_I64,
                                   2 * (size_t)drawn.outputs, 256};
    return check_equal(trial, &exponents, counts[CHECK_REFERENCE], counts[CHECK_SUBJECT]);
}

/* Limbs may hold one sum in many ways, so it is the values that are compared. */
static gb_status measure(check_side *side, const gb_view *drawn, gb_metric metric, double *value) {
    placed own;
    check_buffer total;
    GB_TRY(place(side, drawn, &own));
    GB_TRY(check_buffer_create(side, NULL, sizeof(gb_exact_sum), &total));
    const gb_metric_job job = {.size = sizeof job,
                               .threads = side->threads,
                               .metric = metric,
                               .examples = &own.examples,
                               .loss = &drawn->loss,
                               .link = drawn->link,
                               .output = drawn->output,
                               .total = total.handle};
    GB_TRY(CHECK_SLOT(side, objective, measure, side->device, &job));
    GB_TRY(check_scratch(side, MEASURE, &own));
    const void *sum;
    GB_TRY(check_buffer_read(side, MEASURE, &total, &sum));
    *value = gb_exact_value(sum);
    return GB_OK;
}

/* A metric, and an objective whose examples suit it. */
typedef struct metric_case {
    gb_metric metric;
    gb_objective objective;
} metric_case;

#define CASE(metric, objective)                                                                    \
    { GB_METRIC_##metric, GB_OBJECTIVE_##objective }

static const metric_case metric_cases[] = {
    CASE(LOG_LOSS, LOGISTIC),
    CASE(SQUARED_ERROR, SQUARED_ERROR),
    CASE(SQUARED_LOG_ERROR, SQUARED_LOG_ERROR),
    CASE(ABSOLUTE_ERROR, QUANTILE),
    CASE(RELATIVE_ERROR, POISSON),
    CASE(ROOT_ERROR, ABSOLUTE_ERROR),
    CASE(PSEUDO_HUBER, PSEUDO_HUBER),
    CASE(QUANTILE, QUANTILE),
    CASE(EXPECTILE, EXPECTILE),
    CASE(MISTAKES, LOGISTIC),
    CASE(MISTAKES, HINGE),
    CASE(POISSON, POISSON),
    CASE(GAMMA, GAMMA),
    CASE(GAMMA_DEVIANCE, GAMMA),
    CASE(TWEEDIE, TWEEDIE),
    CASE(CLASS_LOG_LOSS, SOFTMAX),
    CASE(CLASS_MISTAKES, SOFTMAX),
    CASE(AFT, AFT),
    CASE(WITHIN_BOUNDS, AFT),
    CASE(COX, COX),
    CASE(NDCG, RANK_NDCG),
    CASE(MAP, RANK_MAP),
    CASE(PRECISION, RANK_MAP),
};

enum { METRIC_CASES = GB_COUNT_OF(metric_cases) };

/* Each turn through the metrics takes a larger size. */
static gb_status run_measure(check_trial *trial) {
    const metric_case chosen = metric_cases[trial->index % METRIC_CASES];
    if (!(trial->sides[CHECK_SUBJECT].table->metrics >> chosen.metric & 1)) return GB_OK;
    check_describe(trial, "gb_metric %d, ", chosen.metric);
    const uint32_t size = (3 * (trial->index / METRIC_CASES) + 1) % CHECK_EXAMPLE_SIZES;
    const gb_view drawn = check_draw_examples(trial, chosen.objective, size);
    double totals[CHECK_SIDES];
    for (int side = 0; side < CHECK_SIDES; side++)
        GB_TRY(measure(&trial->sides[side], &drawn, chosen.metric, &totals[side]));
    const check_array total = {MEASURE, "the total", CHECK_F64, 1, 1};
    return check_equal(trial, &total, &totals[CHECK_REFERENCE], &totals[CHECK_SUBJECT]);
}

enum { QUICK = 8, FULL = 2 * CHECK_EXAMPLE_SIZES };

#define CHECK(name, objective_)                                                                    \
    {                                                                                              \
        GRADIENTS "." name, run_gradients, QUICK, FULL, .timed = GRADIENTS,                        \
                                                        .objective = GB_OBJECTIVE_##objective_     \
    }

const check_definition check_objective[] = {
    CHECK("squared", SQUARED_ERROR),
    CHECK("logistic", LOGISTIC),
    CHECK("softmax", SOFTMAX),
    CHECK("squared_log", SQUARED_LOG_ERROR),
    CHECK("huber", PSEUDO_HUBER),
    CHECK("absolute", ABSOLUTE_ERROR),
    CHECK("quantile", QUANTILE),
    CHECK("expectile", EXPECTILE),
    CHECK("poisson", POISSON),
    CHECK("gamma", GAMMA),
    CHECK("tweedie", TWEEDIE),
    CHECK("hinge", HINGE),
    CHECK("aft", AFT),
    CHECK("cox", COX),
    CHECK("pairwise", RANK_PAIRWISE),
    CHECK("ndcg", RANK_NDCG),
    CHECK("map", RANK_MAP),
    {MEASURE, run_measure, 3 * METRIC_CASES, 8 * METRIC_CASES, .timed = MEASURE},
    {0},
};
