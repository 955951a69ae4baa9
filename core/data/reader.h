/* Reading a source's rows more than once, whether it is a whole table, batches that can be rewound
 * or batches that cannot. */
#ifndef GB_DATA_READER_H
#define GB_DATA_READER_H

#include "data/residence.h"
#include "data/shape.h"
#include "data/spool.h"
#include "params/params.h"

/* All zeros is closed. After a failure too, it is to be closed. */
typedef struct gb_reader {
    gb_batches batches; /* Zeros for a whole table. */
    gb_rows whole;
    int32_t threads;
    bool has_shape; /* From the start for a whole table; otherwise after the first reading. */
    gb_shape shape;
    bool keeps; /* Whether the spool has every row so far. Otherwise the fingerprint has. */
    gb_spool spool;
    uint64_t fingerprint;
    int32_t space, ordinal; /* Of every row, once there are any. */
    gb_residence residence;
} gb_reader;

/* Reads `batches` or, if that is NULL, the rows of a `whole` table. Rows on a device stay
 * there, unless they are batches that cannot be rewound. `params` outlives the reader. */
GB_MUST_USE gb_status gb_reader_open(gb_reader *reader, const gb_batches *batches,
                                     const gb_rows *whole, const gb_params *params,
                                     gb_error *error);

/* Passes every row to `task`, which may be NULL, in order and in dense or sparse runs that are not
 * empty. Once there is a shape they keep within it, and the reading fails by its end unless they
 * are the rows of the first. */
GB_MUST_USE gb_status gb_reader_read(gb_reader *reader, gb_rows_task *task, void *context,
                                     gb_error *error);

void gb_reader_close(gb_reader *reader);

#endif
