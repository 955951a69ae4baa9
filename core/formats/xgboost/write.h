/* The parts of gb_xgboost_write. */
#ifndef GB_FORMATS_XGBOOST_WRITE_H
#define GB_FORMATS_XGBOOST_WRITE_H

#include "formats/export.h"

/* Refuses a model that XGBoost cannot express. */
GB_MUST_USE gb_status gb_xgboost_check(const gb_model_info *model, gb_error *error);

/* Writes a tree with `offset` added to its leaves. */
GB_MUST_USE gb_status gb_xgboost_write_tree(const gb_forest *forest, uint32_t number, double offset,
                                            FILE *stream, gb_error *error);

/* Each writes members of an object, with a comma after them: those of "learner" that describe the
 * features, and those of "model" that name their categories. */
GB_MUST_USE gb_status gb_xgboost_write_features(const gb_model_info *model, FILE *stream,
                                                gb_error *error);
GB_MUST_USE gb_status gb_xgboost_write_levels(const gb_model_info *model, FILE *stream,
                                              gb_error *error);

#endif
