#include "objective/slots.h"
#include "team.h"

/* A task has this many rows' worth of items. */
enum { TASK_ROWS = 2048 };

typedef struct running {
    const gb_view *view;
    gb_pass pass;
    uint32_t task_items;
} running;

static void run_items(void *context, int64_t index, int32_t worker) {
    (void)worker;
    const running self = *(const running *)context;
    const gb_view view = *self.view;
    const uint32_t first = (uint32_t)index * self.task_items;
    const uint32_t end = GB_MIN(first + self.task_items, self.pass.items);
    for (uint32_t item = first; item < end; item++)
        gb_pass_run(&view, self.pass, item);
}

void passes_run(const gb_view *view, const gb_passes *passes, int32_t threads) {
    for (const gb_pass *pass = passes->list; pass < passes->list + passes->count; pass++) {
        running self = {view, *pass,
                        (uint32_t)GB_DIVIDE_UP((uint64_t)TASK_ROWS * pass->items, view->rows)};
        team_for(threads, GB_DIVIDE_UP(pass->items, self.task_items), run_items, &self);
    }
}
