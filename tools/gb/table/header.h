/* Matches the header of a later file to the columns of the table. */
#ifndef GB_TABLE_HEADER_H
#define GB_TABLE_HEADER_H

#include "table/table.h"

/* Moves past a record. `order` has room for the table's width, and gets the column of each field.
 * The status is GB_ERROR_FORMAT, with how it differs, if the record is not the header in any order.
 * A column without a name, or with another's, must keep its place. */
GB_MUST_USE gb_status header_match(const table_reader *input, scanner *lines, size_t *order,
                                   gb_error *error);

#endif
