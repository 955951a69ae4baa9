/* The common levels are dealt into buckets by their pull, which puts them nearly in order.
 * Inserting them into the two shortlists then moves hardly any. */
#include "train/scan.h"

/* The parts of seeker.ranking. */
typedef struct ranking {
    gb_level *ends; /* Twice max_cat_threshold. */
    gb_level *found, *dealt;
    uint32_t *buckets;
} ranking;

size_t scan_levels_bytes(const gb_rules *rules, uint32_t most_bins) {
    const size_t room = (size_t)most_bins + 1;
    return 2 * (gb_level_room(rules) + room) * sizeof(gb_level) + room * sizeof(uint32_t);
}

static ranking carve(const seeker *self, uint32_t bins) {
    ranking work = {.ends = self->ranking};
    work.found = work.ends + 2 * gb_level_room(self->rules);
    work.dealt = work.found + bins + 1;
    work.buckets = (uint32_t *)(work.dealt + bins + 1);
    return work;
}

static gb_sum level_sum(const category_cells *cells, uint32_t bin) {
    return sum_at(cells->tile, cell_at(cells->fold, cells->lane, bin));
}

/* Returns their number. */
static uint32_t find_common(const seeker *self, const category_cells *cells, gb_level *found) {
    const gb_criteria criteria = self->criteria;
    const category_cells own = *cells;
    const uint32_t end = own.fold ? own.tile.count : own.bins,
                   end_lane = own.fold ? TILE_LANES : own.lane + 1;
    uint32_t count = 0;
    for (uint32_t bin = 0; bin < end; bin++)
        for (uint32_t lane = own.lane; lane < end_lane; lane++) {
            found[count].bin = bin_at(own.fold, lane, bin);
            count +=
                gb_level_is_common(&criteria, sum_at(own.tile, (size_t)bin * TILE_LANES + lane));
        }
    for (uint32_t i = 0; i < count; i++)
        found[i] =
            gb_level_make(&criteria, self->total, level_sum(&own, found[i].bin), found[i].bin);
    return count;
}

static void deal(const ranking *work, uint32_t count) {
    double lowest = DBL_MAX, highest = -DBL_MAX;
    for (uint32_t i = 0; i < count; i++) {
        lowest = GB_MIN(work->found[i].pull, lowest);
        highest = GB_MAX(work->found[i].pull, highest);
    }
    const double scale = (count - 0.5) / GB_MAX(highest - lowest, 1e-100);
    memset(work->buckets, 0, (count + 1) * sizeof *work->buckets);
    for (uint32_t i = 0; i < count; i++)
        work->buckets[(uint32_t)((work->found[i].pull - lowest) * scale) + 1]++;
    for (uint32_t i = 0; i < count; i++)
        work->buckets[i + 1] += work->buckets[i];
    for (uint32_t i = 0; i < count; i++)
        work->dealt[work->buckets[(uint32_t)((work->found[i].pull - lowest) * scale)]++] =
            work->found[i];
}

/* Offers the `seen`th level to a list of the `room` that are nearest one end. */
GB_INLINE void nominate(gb_level *list, uint32_t room, uint32_t seen, gb_level level, gb_end end) {
    if (seen >= room && !gb_level_precedes(level, list[room - 1], end)) return;
    uint32_t place = GB_MIN(seen, room - 1);
    for (; place > 0 && gb_level_precedes(level, list[place - 1], end); place--)
        list[place] = list[place - 1];
    list[place] = level;
}

/* Ties go to the lower bin at both ends, so equal levels are taken forwards even from the top. */
static void shortlist(const ranking *work, gb_level *const *lists, uint32_t room, uint32_t count) {
    const gb_level *const dealt = work->dealt;
    for (uint32_t i = 0; i < count; i++)
        nominate(lists[GB_LOWEST], room, i, dealt[i], GB_LOWEST);
    for (uint32_t first = count, seen = 0; first > 0;) {
        const uint32_t end = first--;
        while (first > 0 && dealt[first - 1].pull == dealt[first].pull)
            first--;
        for (uint32_t i = first; i < end; i++)
            nominate(lists[GB_HIGHEST], room, seen++, dealt[i], GB_HIGHEST);
    }
}

/* A run's cost takes a logarithm, and can only lower its score. */
static bool might_win(const seeker *self, gb_sum run) {
    const gb_sum rest = gb_sum_subtract(self->total, run);
    return gb_children_score(&self->criteria, 0, (double)run.gradient, (double)run.hessian,
                             (double)rest.gradient, (double)rest.hessian) >= self->best->score;
}

static void scan_runs(const seeker *self, const category_cells *cells) {
    const uint32_t room = (uint32_t)gb_level_room(self->rules);
    const ranking work = carve(self, cells->bins);
    const uint32_t common = find_common(self, cells, work.found);
    gb_level *const lists[2] = {work.ends, work.ends + room};
    deal(&work, common);
    shortlist(&work, lists, room, common);

    bool taken = false;
    for (gb_end end = GB_LOWEST; end <= GB_HIGHEST; end++) {
        gb_sum run = {0, 0};
        for (uint32_t i = 0; i < GB_MIN(common, room); i++) {
            run = gb_sum_add(run, level_sum(cells, lists[end][i].bin));
            if (!might_win(self, run)) continue;
            taken |= gb_category_consider_run(self->best, &self->criteria, self->total, run,
                                              cells->feature, end, i + 1, common);
        }
    }
    if (taken) gb_levels_list(self->levels, lists[self->best->choice], self->best->bin);
}

void scan_levels(const seeker *self, const category_cells *cells) {
    if (!gb_category_is_few(self->rules, cells->bins)) {
        scan_runs(self, cells);
        return;
    }
    for (uint32_t bin = 0; bin < cells->bins; bin++)
        if (gb_category_consider_alone(self->best, &self->criteria, self->total,
                                       level_sum(cells, bin), cells->feature, bin))
            self->levels[0] = bin;
}
