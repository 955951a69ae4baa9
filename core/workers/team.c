#include "workers/team.h"

#include "base/error.h"
#include "base/limits.h"
#include "base/memory.h"
#include "base/sized.h"
#include "gb_random.h"

/* How an exchange fails because another worker has left. gb_team_agree replaces it. */
static const gb_status failed_elsewhere = (gb_status)15;

gb_status gb_team_accept(gb_workers *team, const gb_workers *given, gb_error *error) {
    *team = (gb_workers){.size = sizeof *team, .count = 1};
    gb_workers copy = *team;
    GB_TRY(gb_sized_accept(&copy, given, "gb_workers", error));
    if (copy.rank >= copy.count || copy.count > GB_MOST_WORKERS)
        return GB_FAIL(
            error, GB_ERROR_ARGUMENT,
            "this is worker %u of %u, but ranks count from 0 and the limit is %d workers",
            copy.rank, copy.count, GB_MOST_WORKERS);
    if (copy.local_rank >= GB_MOST_WORKERS)
        return GB_FAIL(error, GB_ERROR_ARGUMENT, "local_rank is %u, but must be below %d",
                       copy.local_rank, GB_MOST_WORKERS);
    if (copy.count > 1 && (!copy.sum || !copy.gather))
        return GB_FAIL(error, GB_ERROR_ARGUMENT, "gb_workers needs both sum and gather");
    *team = copy;
    return GB_OK;
}

/* A hash that is small enough to sum. If the sum is a worker's own times their count, then all but
 * surely every worker has the same, and every worker finds so. */
static int64_t token_of(uint64_t value) {
    return (int64_t)(gb_random(value, 0) >> 14);
}

/* What the workers sum before each exchange, so that none waits for one that has gone. */
enum { ROLL_LEAVING, ROLL_NESTED, ROLL_FAILED, ROLL_TOKEN, ROLL_LENGTH };

/* `purpose` tells the exchange that is to follow from others. */
static gb_status call_roll(const gb_workers *team, uint64_t purpose, gb_error *error) {
    if (team->abandon) return GB_OK;
    int64_t roll[ROLL_LENGTH] = {[ROLL_TOKEN] = token_of(purpose)};
    GB_TRY(team->sum(team->context, roll, ROLL_LENGTH, error));
    if (roll[ROLL_FAILED] > 0) return GB_FAIL(error, failed_elsewhere, "another worker failed");
    if (roll[ROLL_TOKEN] == token_of(purpose) * team->count) return GB_OK;
    return GB_FAIL(error, GB_ERROR_ARGUMENT,
                   "the workers are out of step; all must make the same calls in the same order");
}

static int64_t token_of_cause(const gb_error *error) {
    uint64_t hash = 0;
    for (const char *letter = error->message; *letter; letter++)
        hash = gb_random(hash, (uint8_t)*letter);
    return token_of(hash);
}

/* Gives all the failure of the lowest rank that has one of its own. It allocates nothing, since
 * memory may be what ran out. */
static gb_status share_cause(const gb_workers *team, gb_status status, gb_error *error) {
    const bool own = status != GB_OK && status != failed_elsewhere;
    const int64_t token = own ? token_of_cause(error) : 0;
    int64_t statuses[GB_MOST_WORKERS + 1] = {0};
    statuses[team->rank] = own ? status : GB_OK;
    statuses[team->count] = token;
    GB_TRY(team->sum(team->context, statuses, team->count + 1, error));
    uint32_t first = 0;
    while (first < team->count - 1 && statuses[first] == GB_OK)
        first++;

    int64_t words[sizeof *error / sizeof(int64_t)] = {0};
    if (first == team->rank) memcpy(words, error->message, strlen(error->message));
    GB_TRY(team->sum(team->context, words, GB_COUNT_OF(words), error));
    memcpy(error, words, sizeof *error);
    if (statuses[team->count] == token_of_cause(error) * team->count)
        return (gb_status)statuses[first];
    return gb_error_context((gb_status)statuses[first], error, "worker %u", first);
}

/* Answers the roll until all are leaving. Whoever meant to go on learns there that it cannot.
 * `*nested` says whether this worker may be back to conclude, and then whether any may. */
static gb_status leave_together(const gb_workers *team, gb_status status, bool *nested,
                                gb_error *error) {
    const bool own = *nested;
    *nested = false;
    for (;;) {
        int64_t roll[ROLL_LENGTH] = {
            [ROLL_LEAVING] = 1, [ROLL_NESTED] = own, [ROLL_FAILED] = status != GB_OK};
        gb_error lost;
        if (team->sum(team->context, roll, ROLL_LENGTH, &lost) != GB_OK) {
            if (status != GB_OK && status != failed_elsewhere) return status;
            *error = lost;
            return GB_ERROR_IO;
        }
        if (roll[ROLL_LEAVING] < team->count) continue;
        *nested = roll[ROLL_NESTED] > 0;
        return roll[ROLL_FAILED] > 0 ? share_cause(team, status, error) : GB_OK;
    }
}

gb_status gb_team_agree(const gb_workers *team, gb_status status, gb_error *error) {
    if (team->count == 1) return status;
    if (!team->abandon) return leave_together(team, status, &(bool){true}, error);
    int64_t nothing = 0;
    if (status == GB_OK) return team->sum(team->context, &nothing, 1, error);
    gb_error cause = *error;
    team->abandon(team->context, gb_error_context(status, &cause, "worker %u", team->rank), &cause);
    return status;
}

gb_status gb_team_conclude(const gb_workers *team, gb_status status, gb_error *error) {
    if (team->count == 1 || team->abandon) return gb_team_agree(team, status, error);
    bool nested;
    do {
        nested = false;
        status = leave_together(team, status, &nested, error);
    } while (nested);
    return status;
}

gb_status gb_team_sum(const gb_workers *team, void *values, size_t count, gb_error *error) {
    if (team->count == 1 || count == 0) return GB_OK;
    GB_TRY(call_roll(team, count, error));
    return team->sum(team->context, values, count, error);
}

/* Gives `*starts`, which is to be released after a failure too, the running totals of `own`. */
static gb_status line_up(const gb_workers *team, uint64_t own, uint64_t **starts, gb_error *error) {
    *starts = gb_allocate(team->count + 1, sizeof **starts);
    if (!*starts) return GB_OUT_OF_MEMORY(error);
    for (uint32_t rank = team->rank; rank < team->count; rank++)
        (*starts)[rank + 1] = own;
    return gb_team_sum(team, *starts + 1, team->count, error);
}

gb_status gb_team_gather(const gb_workers *team, const void *own, size_t bytes, gb_gathered *all,
                         gb_error *error) {
    *all = (gb_gathered){0};
    GB_TRY(line_up(team, bytes, &all->starts, error));
    const uint64_t length = all->starts[team->count];
    all->bytes = gb_allocate(length, 1);
    if (!all->bytes) return GB_OUT_OF_MEMORY(error);
    if (bytes > 0) memcpy((char *)all->bytes + all->starts[team->rank], own, bytes);
    if (team->count == 1 || length == 0) return GB_OK;
    GB_TRY(call_roll(team, ~length, error));
    return team->gather(team->context, all->bytes, all->starts, error);
}

void gb_gathered_clear(gb_gathered *all) {
    gb_release(all->bytes);
    gb_release(all->starts);
    *all = (gb_gathered){0};
}

/* NULL if memory ran out. */
static void *join_columns(const gb_gathered *parts, uint32_t count, size_t columns) {
    char *const joined = gb_allocate(parts->starts[count], 1), *next = joined;
    for (size_t column = 0; joined && column < columns; column++)
        for (const uint64_t *start = parts->starts; start < parts->starts + count; start++) {
            const size_t bytes = (start[1] - start[0]) / columns;
            memcpy(next, (const char *)parts->bytes + start[0] + column * bytes, bytes);
            next += bytes;
        }
    return joined;
}

gb_status gb_team_gather_columns(const gb_workers *team, const void *own, size_t bytes,
                                 size_t columns, void *all, gb_error *error) {
    gb_gathered parts;
    void *joined = NULL;
    gb_status status = gb_team_gather(team, own, bytes * columns, &parts, error);
    if (status == GB_OK && columns == 1) {
        joined = parts.bytes;
        parts.bytes = NULL;
    } else if (status == GB_OK) {
        joined = join_columns(&parts, team->count, columns);
        if (!joined) status = GB_OUT_OF_MEMORY(error);
    }
    gb_gathered_clear(&parts);
    memcpy(all, &joined, sizeof joined);
    return status;
}

gb_status gb_team_any(const gb_workers *team, bool *claim, gb_error *error) {
    int64_t claims = *claim;
    GB_TRY(gb_team_sum(team, &claims, 1, error));
    *claim = claims > 0;
    return GB_OK;
}

gb_status gb_team_count(const gb_workers *team, uint64_t own, uint64_t *before, uint64_t *total,
                        gb_error *error) {
    uint64_t *starts;
    const gb_status status = line_up(team, own, &starts, error);
    if (status == GB_OK) {
        *before = starts[team->rank];
        *total = starts[team->count];
    }
    gb_release(starts);
    return status;
}

gb_status gb_team_require_same(const gb_workers *team, uint64_t digest, const char *what,
                               gb_error *error) {
    int64_t total = token_of(digest);
    GB_TRY(gb_team_sum(team, &total, 1, error));
    if (total == token_of(digest) * team->count) return GB_OK;
    return GB_FAIL(error, GB_ERROR_ARGUMENT, "the workers differ in their %s", what);
}
