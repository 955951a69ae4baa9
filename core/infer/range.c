#include "infer/range.h"

#include "base/sized.h"
#include "model/model.h"

gb_status gb_range_accept(const gb_model *model, const gb_run_options *given,
                          gb_run_options *options, gb_tree_range *trees, gb_error *error) {
    if (!model) return GB_FAIL(error, GB_ERROR_ARGUMENT, "the model is NULL");
    *options = (gb_run_options){.size = sizeof *options};
    GB_TRY(gb_sized_accept(options, given, "gb_run_options", error));

    const uint32_t width = model->info.trees_per_round, rounds = model->forest.tree_count / width;
    const uint32_t first = options->first_round;
    const uint32_t best = model->info.best_rounds ? model->info.best_rounds : rounds;
    const uint32_t end = options->end_round ? options->end_round : best;
    if (first > end || end > rounds)
        return GB_FAIL(error, GB_ERROR_ARGUMENT, "rounds %u:%u are not a range of the model's %u",
                       first, end, rounds);
    *trees = (gb_tree_range){first * width, end * width};
    return GB_OK;
}
