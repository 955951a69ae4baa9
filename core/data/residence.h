/* The device that holds a table's rows, where a backend's resident group reads them for the core.
 */
#ifndef GB_DATA_RESIDENCE_H
#define GB_DATA_RESIDENCE_H

#include "backend/select.h"
#include "data/rows.h"

/* Zeros but for `request` until it meets rows on a device. After a failure too, it is to be closed.
 */
struct gb_residence {
    const char *request; /* As in gb_backend_select. */
    const gb_backend *backend;
    gb_device *device;
};

/* Finishes the check of rows that are on a device, and makes itself their residence. All that it is
 * given are on the same one. */
GB_MUST_USE gb_status gb_residence_admit(gb_residence *residence, gb_rows *rows, gb_error *error);
void gb_residence_close(gb_residence *residence);

/* Adds to `need` that the job must run on this backend's device, and find its table there. */
void gb_need_residence(gb_need *need, const gb_backend *backend);

/* Copies some of the values of rows that have a residence to the host. The copy is for
 * gb_fetched_clear. */
GB_MUST_USE gb_status gb_fetch(const gb_rows *rows, gb_selection selection, gb_matrix *copy,
                               gb_error *error);
void gb_fetched_clear(const gb_matrix *copy);

/* Passes `rows` to `task`, as a copy on the host if they have a residence. */
GB_MUST_USE gb_status gb_rows_on_host(const gb_rows *rows, gb_rows_task *task, void *context,
                                      gb_error *error);

/* What is known about the rows, with a matrix of no columns. */
gb_rows gb_rows_without_values(const gb_rows *rows);

#endif
