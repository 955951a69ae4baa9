#include "command.h"
#include "gb_support.h"
#include "output/interrupt.h"
#include "output/output.h"

static gb_status run_convert(const settings *given, gb_error *error) {
    if (strcmp(given->output, "-") == 0)
        return GB_FAIL(error, GB_ERROR_ARGUMENT,
                       "a converted model needs a file; name one with -o");
    GB_TRY(output_spare_inputs(given->output, given->operands, 1, error));
    gb_model *model;
    GB_TRY(gb_model_load(given->operands[0], &model, error));
    /* Only the library knows its staging file, so a signal waits for it to finish. */
    interrupt_defer(true);
    const gb_status status = gb_model_export(model, given->format, given->output, error);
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
