/* Exchanges among the workers that share a table. A process that is alone is a team of one, for
 * which each of these does what it says without a message.
 *
 * All make the same exchanges in the same order, but a worker that fails may simply return: the
 * others' next exchange then fails too. Every collective job must end in gb_team_agree, on every
 * path, which is where they all meet again. */
#ifndef GB_WORKERS_TEAM_H
#define GB_WORKERS_TEAM_H

#include "gb.h"

/* Copies a caller's struct. NULL gives the team of one, as a failure does. */
GB_MUST_USE gb_status gb_team_accept(gb_workers *team, const gb_workers *given, gb_error *error);

/* Takes how this worker fared, and fails if any did: with the status and cause of one of them, and
 * its rank unless all have the same cause. Agreeing on that result again changes nothing. */
GB_MUST_USE gb_status gb_team_agree(const gb_workers *team, gb_status status, gb_error *error);

/* The same, for a job with collective jobs within it, which a worker that fails may never reach. */
GB_MUST_USE gb_status gb_team_conclude(const gb_workers *team, gb_status status, gb_error *error);

/* `values` holds `count` 64-bit integers, which become their sums over the team. */
GB_MUST_USE gb_status gb_team_sum(const gb_workers *team, void *values, size_t count,
                                  gb_error *error);

/* The bytes of every worker, in the order of their ranks. All zeros is empty. */
typedef struct gb_gathered {
    void *bytes;
    uint64_t *starts; /* [rank], and then the length of all. */
} gb_gathered;

/* The lengths may differ, and be zero. After a failure too, `all` is to be cleared. */
GB_MUST_USE gb_status gb_team_gather(const gb_workers *team, const void *own, size_t bytes,
                                     gb_gathered *all, gb_error *error);
void gb_gathered_clear(gb_gathered *all);

/* Each worker has `columns` columns of `bytes`, one after another. Makes `*all`, a pointer of any
 * type, in which each column is those of all workers joined. A failure leaves it NULL. */
GB_MUST_USE gb_status gb_team_gather_columns(const gb_workers *team, const void *own, size_t bytes,
                                             size_t columns, void *all, gb_error *error);

/* Makes `*claim` true if any worker's is. */
GB_MUST_USE gb_status gb_team_any(const gb_workers *team, bool *claim, gb_error *error);

/* Of things that each worker has `own` of: how many those of lower rank have, and all. */
GB_MUST_USE gb_status gb_team_count(const gb_workers *team, uint64_t own, uint64_t *before,
                                    uint64_t *total, gb_error *error);

/* Fails with "the workers differ in their " and `what`, unless all give the same digest. */
GB_MUST_USE gb_status gb_team_require_same(const gb_workers *team, uint64_t digest,
                                           const char *what, gb_error *error);

#endif
