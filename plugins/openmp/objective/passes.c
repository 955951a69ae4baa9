#include "gb_host_memory.h"
#include "gb_objective.h"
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
static void run_range(const gb_view *view, gb_pass pass, uint32_t first, uint32_t end) {
    switch (pass.kind) {
    case GB_PASS_GATHER: run_kind(*view, pass, GB_PASS_GATHER, first, end); break;
    case GB_PASS_SORT_RUNS: run_kind(*view, pass, GB_PASS_SORT_RUNS, first, end); break;
    case GB_PASS_MERGE: run_kind(*view, pass, GB_PASS_MERGE, first, end); break;
    case GB_PASS_PREPARE_ROWS: run_kind(*view, pass, GB_PASS_PREPARE_ROWS, first, end); break;
    default: run_kind(*view, pass, pass.kind, first, end);
    }
}

static void run_items(void *context, int64_t index, int32_t worker) {
    (void)worker;
    const running *const self = context;
    const uint32_t first = (uint32_t)index * self->task_items;
    run_range(self->view, self->pass, first, GB_MIN(first + self->task_items, self->pass.items));
}

void passes_run(const gb_view *view, const gb_passes *passes, int32_t threads) {
    for (const gb_pass *pass = passes->list; pass < passes->list + passes->count; pass++) {
        running self = {view, *pass,
                        (uint32_t)GB_DIVIDE_UP((uint64_t)TASK_ROWS * pass->items, view->rows)};
        team_for(threads, GB_DIVIDE_UP(pass->items, self.task_items), run_items, &self);
    }
}

typedef struct ranking {
    const gb_view *view;
    gb_objective objective;
    gb_gradient *gradients;
    double *scratch; /* [worker][room] */
    size_t room;
} ranking;

/* The first group that begins at `place` or later. */
static uint32_t group_from(const gb_view *view, int64_t place) {
    if (place >= view->rows) return view->groups;
    const uint32_t group = gb_group_at(view, (uint32_t)place);
    return group + (view->starts[group] < place);
}

static void rank_groups(void *context, int64_t index, int32_t worker) {
    const ranking *const self = context;
    const gb_view part = gb_ranking_part(self->view, group_from(self->view, index * TASK_ROWS),
                                         group_from(self->view, (index + 1) * TASK_ROWS),
                                         self->scratch + worker * self->room);
    const gb_passes passes = gb_passes_for_gradients(&part, self->objective);
    for (const gb_pass *pass = passes.list; pass < passes.list + passes.count; pass++)
        run_range(&part, *pass, 0, pass->items);
    for (const uint32_t *row = part.order; row < part.order + part.rows; row++)
        self->gradients[*row] =
            gb_gradient_weigh(gb_derive_ranking(&part, *row), gb_view_weight(&part, *row));
}

bool ranking_run(const gb_view *view, gb_objective objective, int32_t threads,
                 gb_gradient *gradients) {
    const size_t room = ((size_t)TASK_ROWS + view->largest_group) * GB_PAIR_COLUMNS;
    ranking self = {view, objective, gradients,
                    gb_plugin_host->allocate(threads, room * sizeof(double)), room};
    if (!self.scratch) return false;
    team_for(threads, GB_DIVIDE_UP(view->rows, TASK_ROWS), rank_groups, &self);
    gb_plugin_host->release(self.scratch);
    return true;
}
