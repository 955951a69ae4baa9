#include "data/shape.h"

#include "base/error.h"
#include "base/limits.h"
#include "gb_support.h"
#include "workers/team.h"

#include <inttypes.h>

static gb_status refuse_rows(int64_t rows, gb_error *error) {
    return GB_FAIL(error, GB_ERROR_ARGUMENT,
                   "the table has %" PRId64 " rows; it needs from 1 to %d", rows, GB_MOST_ROWS);
}

static gb_status match_count(uint32_t before, uint32_t now, const char *noun, gb_error *error) {
    if (before == now) return GB_OK;
    return GB_FAIL(error, GB_ERROR_ARGUMENT, "its rows have %u %s, but those before have %u", now,
                   noun, before);
}

static gb_status match_presence(bool before, bool now, const char *noun, gb_error *error) {
    if (before == now) return GB_OK;
    return GB_FAIL(error, GB_ERROR_ARGUMENT, "its rows have %s%s, but those before %s",
                   now ? "" : "no ", noun, now ? "have none" : "do");
}

static gb_status match_facts(const gb_shape *shape, const gb_shape *more, gb_error *error) {
    GB_TRY(match_count(shape->targets, more->targets, "labels", error));
    GB_TRY(match_count(shape->offset_columns, more->offset_columns, "offsets", error));
    GB_TRY(match_presence(shape->has_weights, more->has_weights, "weights", error));
    GB_TRY(match_presence(shape->has_bounds, more->has_bounds, "upper bounds", error));
    return match_presence(shape->has_groups, more->has_groups, "groups", error);
}

static gb_status join(gb_shape *shape, const gb_shape *more, gb_error *error) {
    const int64_t rows = (int64_t)shape->rows + more->rows;
    if (rows > GB_MOST_ROWS) return refuse_rows(rows, error);
    if (shape->columns < more->columns ? shape->has_dense_rows : more->has_dense_rows)
        GB_TRY(match_count(shape->columns, more->columns, "columns", error));
    if (shape->rows > 0 && more->rows > 0) GB_TRY(match_facts(shape, more, error));

    gb_shape joined = shape->rows > 0 ? *shape : *more;
    joined.rows = (uint32_t)rows;
    joined.columns = GB_MAX(shape->columns, more->columns);
    joined.has_dense_rows = shape->has_dense_rows || more->has_dense_rows;
    *shape = joined;
    return GB_OK;
}

gb_status gb_shape_extend(gb_shape *shape, const gb_rows *rows, gb_error *error) {
    if (rows->matrix.rows > GB_MOST_ROWS) return refuse_rows(rows->matrix.rows, error);
    const gb_shape more = {
        .rows = (uint32_t)rows->matrix.rows,
        .columns = (uint32_t)rows->matrix.columns,
        .targets = rows->targets,
        .offset_columns = rows->offset_columns,
        .has_weights = rows->weights,
        .has_bounds = rows->upper_bounds,
        .has_groups = rows->groups,
        .has_dense_rows = rows->matrix.rows > 0 && !rows->matrix.row_starts,
    };
    return join(shape, &more, error);
}

gb_status gb_shape_unite(gb_shape *all, uint32_t *before, const gb_shape *own,
                         const gb_workers *team, gb_error *error) {
    *all = (gb_shape){0};
    gb_gathered shapes;
    gb_status status = gb_team_gather(team, own, sizeof *own, &shapes, error);
    for (uint32_t rank = 0; status == GB_OK && rank < team->count; rank++) {
        if (rank == team->rank) *before = all->rows;
        status = gb_error_context(join(all, (const gb_shape *)shapes.bytes + rank, error), error,
                                  "worker %u", rank);
    }
    gb_gathered_clear(&shapes);
    return status == GB_OK && all->rows == 0 ? refuse_rows(0, error) : status;
}
