#include "check.h"
#include "command.h"
#include "gb_support.h"

#include <limits.h>
#include <stdlib.h>

static gb_status run_check(const settings *given, gb_error *error) {
    const char *const backend = given->operands[0] ? given->operands[0] : given->backend;
    char absolute[PATH_MAX]; /* The library takes no relative path, but a person types one. */
    const bool is_path = backend && strchr(backend, '/') && realpath(backend, absolute);
    const check_options options = {
        .backend = is_path ? absolute : backend,
        .only = given->only,
        .seed = given->seed,
        .threads = (int32_t)given->threads,
        .bench = given->bench,
        .quick = given->quick,
    };
    int failures;
    GB_TRY(check_run(&options, stdout, &failures, error));
    if (failures == 0) return GB_OK;
    return GB_FAIL(error, GB_ERROR_DEVICE, "%d check%s failed", failures, plural((size_t)failures));
}

const command check_command = {
    .name = "check",
    .synopsis = "[BACKEND|PATH]",
    .summary = "Test a backend against the reference",
    .description = "Runs the conformance suite on a backend, given by its name or its plugin's "
                   "path: every slot against the reference backend on seeded cases, then whole "
                   "models.",
    .examples = "  gb check omp\n"
                "  gb check cuda --bench\n"
                "  gb check ./libgb_mine.so --only predict --seed 7\n",
    .most_operands = 1,
    .options = OPTION(BENCH) | OPTION(QUICK) | OPTION(ONLY) | OPTION(SEED),
    .run = run_check,
};
