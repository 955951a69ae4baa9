#include "command.h"
#include "data/schema.h"
#include "gb_support.h"
#include "output/console.h"
#include "output/interrupt.h"
#include "output/output.h"

/* Neither XGBoost's format nor LightGBM's can name a column of offsets. */
static void mention_offsets(const gb_model *model, const char *format) {
    const char *const column = schema_attribute(gb_model_describe(model), SCHEMA_PREFIX "offset");
    if (!column || strcmp(format, "gb") == 0) return;
    console_insist();
    console_note("offset", "the file does not add '%s'; give the offsets to %s", column,
                 strcmp(format, "xgboost") == 0
                     ? "XGBoost as its base margin"
                     : "LightGBM as its base margin, by adding them to its raw scores");
}

static gb_status run_convert(const settings *given, gb_error *error) {
    if (file_is_standard(given->output))
        return GB_FAIL(error, GB_ERROR_ARGUMENT,
                       "a converted model needs a file; name one with -o");
    GB_TRY(output_spare_inputs(given->output, given->inputs.list, error));
    gb_model *model;
    GB_TRY(gb_model_load(given->operands[0], &model, error));
    /* As in output_commit, a signal waits until the file is in its place. */
    interrupt_defer(true);
    const gb_status status = gb_model_export(model, given->format, given->output, error);
    if (status == GB_OK) mention_offsets(model, given->format);
    gb_model_destroy(model);
    return status;
}

const command convert_command = {
    .name = "convert",
    .synopsis = "MODEL -o FILE --to FORMAT",
    .summary = "Write a model in another library's format, or in ours",
    .description =
        "Reads a model of libgb, XGBoost (JSON or UBJSON), LightGBM (text) or CatBoost (JSON), and "
        "writes it as a libgb model, XGBoost JSON or LightGBM text. A model that the target would "
        "score differently is refused. Every other command reads those formats as they are.",
    .examples = "  gb convert loans.gb -o loans.json --to xgboost\n"
                "  gb convert lightgbm_model.txt -o loans.gb --to gb\n",
    .fewest_operands = 1,
    .most_operands = 1,
    .options = OPTION(OUTPUT) | OPTION(TO),
    .required = OPTION(OUTPUT) | OPTION(TO),
    .run = run_convert,
};
