#include "base/memory.h"
#include "command.h"
#include "data/scoring.h"
#include "gb_support.h"

static gb_status prepare_explanations(scoring *job, heading *columns, gb_error *error) {
    const gb_forest *const forest = job->info->forest;
    job->result_bytes = sizeof(float) * forest->features * forest->outputs;
    job->lines_per_row = forest->outputs;
    job->constants = gb_allocate(forest->outputs, sizeof *job->constants);
    if (!job->constants) return GB_OUT_OF_MEMORY(error);
    GB_TRY(gb_base_values(job->model, &job->run, job->constants, error));

    columns->reserved = job->features;
    if (forest->outputs > 1)
        GB_TRY(heading_add(columns, job->info->class_count ? "class" : "output", NULL, "_", error));
    GB_TRY(heading_add_reserved(columns, error));
    return heading_add(columns, "base_value", NULL, "_", error);
}

static gb_status compute_explanations(const scoring *job, const gb_matrix *batch, gb_error *error) {
    return gb_explain(job->model, batch, &job->run, job->results, error);
}

static void write_explanation(const scoring *job, const void *row_results, size_t output,
                              csv *lines) {
    const gb_forest *const forest = job->info->forest;
    const float *const values = row_results;
    if (forest->outputs > 1) csv_text(lines, span_of(job->labels[output]));
    for (size_t feature = 0; feature < forest->features; feature++)
        csv_float(lines, values[feature * forest->outputs + output]);
    csv_number(lines, job->constants[output]);
}

static gb_status run_explain(const settings *given, gb_error *error) {
    static const scorer method = {"explain", prepare_explanations, compute_explanations,
                                  write_explanation};
    return scoring_run(&method, given, error);
}

const command explain_command = {
    .name = "explain",
    .synopsis = "MODEL FILE",
    .summary = "Give each feature's share of each prediction (SHAP)",
    .description = "Writes CSV with the exact SHAP values of each row of FILE: a column for each "
                   "feature, then base_value. They add up to the row's margin, which with two "
                   "classes is the log-odds of the second. With more classes, each row has a line "
                   "for each class.",
    .examples = "  gb explain loans.gb applicants.csv --keep id -o reasons.csv\n"
                "  gb explain loans.gb applicants.csv.gz --backend cuda --rounds 0:50\n",
    .fewest_operands = 2,
    .most_operands = 2,
    .options = SCORING_OPTIONS,
    .run = run_explain,
};
