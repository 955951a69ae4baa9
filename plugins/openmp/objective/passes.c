#include "objective/slots.h"
#include "team.h"

/* A task has this many rows' worth of items. */
enum { TASK_ROWS = 2048 };

typedef struct running {
    const gb_view *view;
    gb_pass pass;
    uint32_t task_items;
} running;

/* `kind` is a constant. */
GB_INLINE void run_kind(gb_view view, gb_pass pass, gb_pass_kind kind, uint32_t first,
                        uint32_t end) {
    pass.kind = kind;
    for (uint32_t item = first; item < end; item++)
        gb_pass_run(&view, pass, item);
}

/* The passes that cost least for each item get loops of their own. */
void pass_run_items(const gb_view *view, gb_pass pass, uint32_t first, uint32_t end) {
    switch (pass.kind) {
    case GB_PASS_GATHER: run_kind(*view, pass, GB_PASS_GATHER, first, end); break;
    case GB_PASS_SORT_RUNS: run_kind(*view, pass, GB_PASS_SORT_RUNS, first, end); break;
    case GB_PASS_PREPARE_ROWS: run_kind(*view, pass, GB_PASS_PREPARE_ROWS, first, end); break;
    default: run_kind(*view, pass, pass.kind, first, end);
    }
}

static void run_items(void *context, int64_t index, int32_t worker) {
    (void)worker;
    const running *const self = context;
    const uint32_t first = (uint32_t)index * self->task_items;
    pass_run_items(self->view, self->pass, first,
                   GB_MIN(first + self->task_items, self->pass.items));
}

void passes_run(const gb_view *view, const gb_passes *passes, int32_t threads) {
    for (const gb_pass *pass = passes->list; pass < passes->list + passes->count; pass++) {
        running self = {view, *pass,
                        (uint32_t)GB_DIVIDE_UP((uint64_t)TASK_ROWS * pass->items, view->rows)};
        team_for(threads, GB_DIVIDE_UP(pass->items, self.task_items), run_items, &self);
    }
}
