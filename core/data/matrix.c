#include "data/matrix.h"

#include "base/limits.h"
#include "base/sized.h"

#include <inttypes.h>

gb_status gb_matrix_accept(gb_matrix *own, const gb_matrix *given, gb_error *error) {
    if (!given) return GB_FAIL(error, GB_ERROR_ARGUMENT, "the matrix is NULL");
    *own = (gb_matrix){.size = sizeof *own};
    GB_TRY(gb_sized_accept(own, given, "gb_matrix", error));

    if (own->type != GB_FLOAT32 && own->type != GB_FLOAT64)
        return GB_FAIL(error, GB_ERROR_ARGUMENT, "the matrix must hold float32 or float64");
    if (own->rows < 0)
        return GB_FAIL(error, GB_ERROR_ARGUMENT, "the matrix has %" PRId64 " rows", own->rows);
    if (own->columns < 1 || own->columns > GB_MOST_FEATURES)
        return GB_FAIL(error, GB_ERROR_ARGUMENT,
                       "the table has %" PRId64 " feature columns; it needs from 1 to %d",
                       own->columns, GB_MOST_FEATURES);
    if (own->rows > 0 && !own->values)
        return GB_FAIL(error, GB_ERROR_ARGUMENT, "the matrix has rows but its values are NULL");
    if ((uintptr_t)own->values & (own->type == GB_FLOAT32 ? 3 : 7))
        return GB_FAIL(error, GB_ERROR_ARGUMENT, "the matrix's values are not aligned");
    return GB_OK;
}
