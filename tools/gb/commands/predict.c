#include "command.h"
#include "data/scoring.h"
#include "gb_support.h"

static bool writes_classes(const scoring *job) {
    return job->info->class_count > 0 && !job->run.margin;
}

static gb_status prepare_predictions(scoring *job, heading *columns, gb_error *error) {
    const uint32_t outputs = job->info->forest->outputs;
    job->result_bytes = outputs * sizeof(double);
    job->lines_per_row = 1;
    if (writes_classes(job)) {
        GB_TRY(heading_add(columns, "prediction", NULL, "_", error));
        for (uint32_t i = 0; i < job->info->class_count; i++)
            GB_TRY(heading_add(columns, "probability", job->labels[i], "_", error));
        return GB_OK;
    }
    for (uint32_t i = 0; i < outputs; i++)
        GB_TRY(heading_add(columns, job->run.margin ? "margin" : "prediction",
                           outputs > 1 ? job->labels[i] : NULL, "_", error));
    return GB_OK;
}

static gb_status compute_predictions(const scoring *job, const gb_matrix *batch, gb_error *error) {
    return gb_predict(job->model, batch, &job->run, job->results, error);
}

static void write_prediction(const scoring *job, const void *row_results, size_t line, csv *lines) {
    (void)line;
    const double *values = row_results;
    uint32_t count = job->info->forest->outputs;
    const double both[2] = {1 - values[0], values[0]};
    if (writes_classes(job)) {
        if (count == 1) {
            values = both;
            count = 2;
        }
        uint32_t likeliest = 0;
        for (uint32_t i = 1; i < count; i++)
            if (values[i] > values[likeliest]) likeliest = i;
        csv_text(lines, span_of(job->labels[likeliest]));
    }
    for (uint32_t i = 0; i < count; i++)
        csv_number(lines, values[i]);
}

static gb_status run_predict(const settings *given, gb_error *error) {
    static const scorer method = {"scoring", prepare_predictions, compute_predictions,
                                  write_prediction};
    return scoring_run(&method, given, error);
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
    .options = SCORING_OPTIONS | OPTION(MARGIN),
    .run = run_predict,
};
