/* A forest's SHAP tables on its device, which the other exact methods build on. */
#ifndef GPU_INFER_EXPLAINER_H
#define GPU_INFER_EXPLAINER_H

#include "infer/shap_job.h"
#include "infer/tables.h"

struct gb_explainer {
    device_tables copies;
    shap_tables tables;
    const gb_forest *forest;
    const gb_plan *plan;
    const gb_shap_plan *shap_plan;
    double *bounds; /* By rank: more than the magnitudes of a tree's credits add up to. */
};

/* The largest power of two at which no fixed-point total of the job's trees can overflow. */
float explainer_scale(const gb_explainer *self, const gb_rows_job *job);

#endif
