/* The known-answer test that a backend must pass before it is chosen without being named. */
#ifndef GB_BACKEND_TRIAL_H
#define GB_BACKEND_TRIAL_H

#include "backend/module.h"

/* Does `job` on a small seeded table, through the public API, and compares the results with those
 * of a proven CPU backend. The outcome is remembered for the device and the job. */
GB_MUST_USE gb_status gb_trial_run(gb_module_device *device, gb_job job, gb_error *error);

#endif
