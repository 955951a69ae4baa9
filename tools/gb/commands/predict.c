#include "command.h"
#include "data/scoring.h"
#include "gb_support.h"

static uint32_t outputs_of(const scoring *job) {
    return job->model->info->forest->outputs;
}

/* ---- Predictions ---------------------------------------------------------------------------- */

static bool writes_classes(const subject *model) {
    return model->info->class_count > 0 && !model->run.margin;
}

static bool writes_probabilities(const subject *model) {
    const gb_link link = model->info->forest->link;
    return writes_classes(model) && (link == GB_LINK_LOGISTIC || link == GB_LINK_SOFTMAX);
}

/* Under the hinge loss the class is all that there is. */
static bool writes_values(const subject *model) {
    return !writes_classes(model) || model->info->forest->link != GB_LINK_STEP;
}

static gb_status prepare_predictions(scoring *job, heading *columns, gb_error *error) {
    const subject *const model = job->model;
    job->result_bytes = outputs_of(job) * sizeof(double);
    job->lines_per_row = 1;
    if (writes_classes(model)) GB_TRY(heading_add(columns, "prediction", NULL, "_", error));

    const bool probabilities = writes_probabilities(model);
    const uint32_t count = probabilities ? model->info->class_count : outputs_of(job);
    const char *const stem = model->run.margin || writes_classes(model) ? "margin" : "prediction";
    for (uint32_t i = 0; writes_values(model) && i < count; i++)
        GB_TRY(heading_add(columns, probabilities ? "probability" : stem,
                           count > 1 ? model->labels.words[i] : NULL, "_", error));
    return GB_OK;
}

static gb_status compute_predictions(const scoring *job, gb_error *error) {
    gb_run_options run = job->model->run;
    run.offsets = job->offsets;
    return gb_predict(job->model->model, &job->batch, &run, job->results, error);
}

static void write_prediction(const scoring *job, size_t row, size_t line, csv *lines) {
    (void)line;
    const subject *const model = job->model;
    const double *values = scoring_results(job, row);
    uint32_t count = outputs_of(job);
    const double both[2] = {1 - values[0], values[0]};
    if (count == 1 && writes_probabilities(model)) {
        values = both;
        count = 2;
    }
    if (writes_classes(model)) {
        uint32_t likeliest = count == 1 && values[0] > 0;
        for (uint32_t i = 1; i < count; i++)
            if (values[i] > values[likeliest]) likeliest = i;
        csv_text(lines, span_of(model->labels.words[likeliest]));
    }
    for (uint32_t i = 0; writes_values(model) && i < count; i++)
        csv_number(lines, values[i]);
}

/* ---- Leaves --------------------------------------------------------------------------------- */

static gb_status prepare_leaves(scoring *job, heading *columns, gb_error *error) {
    const uint32_t per_round = job->model->info->trees_per_round;
    const uint32_t count = subject_rounds(job->model) * per_round;
    if (count == 0) return GB_FAIL(error, GB_ERROR_ARGUMENT, "those rounds have no trees");
    job->result_bytes = count * sizeof(uint32_t);
    job->lines_per_row = 1;
    for (uint32_t i = 0; i < count; i++) {
        char number[NUMBER_MAX_LENGTH + 1] = "";
        number_format(number, job->model->run.first_round * per_round + i);
        GB_TRY(heading_add(columns, "tree", number, "_", error));
    }
    return GB_OK;
}

static gb_status compute_leaves(const scoring *job, gb_error *error) {
    return gb_predict_leaves(job->model->model, &job->batch, &job->model->run, job->results, error);
}

static void write_leaves(const scoring *job, size_t row, size_t line, csv *lines) {
    (void)line;
    const uint32_t *const leaves = scoring_results(job, row);
    for (size_t i = 0; i < job->result_bytes / sizeof *leaves; i++)
        csv_number(lines, leaves[i]);
}

static gb_status run_predict(const settings *given, gb_error *error) {
    static const scorer predictions = {"scoring", prepare_predictions, compute_predictions,
                                       write_prediction};
    static const scorer leaves = {"scoring", prepare_leaves, compute_leaves, write_leaves};
    subject model = {0};
    gb_status status = subject_open(&model, given, error);
    if (status == GB_OK)
        status = scoring_run(given->leaves ? &leaves : &predictions, &model, NULL, given, error);
    subject_close(&model);
    return status;
}

const command predict_command = {
    .name = "predict",
    .synopsis = "MODEL FILE",
    .summary = "Predict for each row of a table",
    .description =
        "Writes CSV with a line for each row of FILE, in order: the prediction, and for a "
        "classifier the probability of each class. Columns match the model's by name, or "
        "by position if there is no header. FILE may be - for standard input.",
    .examples = "  gb predict loans.gb applicants.csv --keep id -o scores.csv\n"
                "  gb predict loans.gb applicants.csv --margin --rounds 0:50\n"
                "  zstdcat events.tsv.zst | gb predict model.gb - | head\n",
    .fewest_operands = 2,
    .most_operands = 2,
    .options = SCORING_OPTIONS | OPTION(MARGIN) | OPTION(LEAVES),
    .run = run_predict,
};
