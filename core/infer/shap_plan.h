/* Builds the SHAP tables of gb_plan.h from a valid forest and its plan, which must outlive them. */
#ifndef GB_INFER_SHAP_PLAN_H
#define GB_INFER_SHAP_PLAN_H

#include "gb_plugin.h"

GB_MUST_USE gb_status gb_shap_plan_create(const gb_forest *forest, const gb_plan *plan,
                                          int32_t threads, gb_shap_plan **shap_plan,
                                          gb_error *error);
void gb_shap_plan_destroy(gb_shap_plan *shap_plan);

#endif
