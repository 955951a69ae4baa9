/* XGBoost's models, from JSON or UBJSON, in the schemas of versions 1.0 to 3.4. */
#ifndef GB_FORMATS_XGBOOST_READ_H
#define GB_FORMATS_XGBOOST_READ_H

#include "formats/json/field.h"
#include "formats/naming.h"

GB_MUST_USE gb_status gb_xgboost_read(gb_field root, gb_draft *draft, gb_naming *naming,
                                      gb_error *error);

/* Adds one tree, with its leaves times `weight`, to `output`; or one to each output, if its leaves
 * are vectors. */
GB_MUST_USE gb_status gb_xgboost_read_tree(gb_field tree, uint32_t output, float weight,
                                           gb_draft *draft, gb_error *error);

#endif
