/* The settings of the fake plugin, which passes its work on to the reference backend. Each copy of
 * it reads them from PATH.settings and adds a line to PATH.events for each call of interest. */
#ifndef GB_TESTS_FAKE_H
#define GB_TESTS_FAKE_H

#include "gb_plugin.h"

typedef enum fake_quirk {
    FAKE_SOUND,
    FAKE_OLDER_MINOR, /* Its structs end before device.parallel_for and the SHAP group. */
    FAKE_NEWER_MINOR, /* Its prediction group has more slots. */
    FAKE_OTHER_MAJOR,
    FAKE_OTHER_ARITHMETIC,
    FAKE_OTHER_PLANS,
    FAKE_NO_MEMORY_GROUP,
    FAKE_NO_SPLIT_GROUP,
    FAKE_EMPTY_SLOT,
    FAKE_ENTRY_FAILS,
    FAKE_ENTRY_FAILS_SILENTLY,
    FAKE_NO_DEVICE,
    FAKE_OLD_DRIVER,
    FAKE_FIRST_DEVICE_UNUSABLE,
    FAKE_OPEN_FAILS,
    FAKE_FIRST_OPEN_LACKS_MEMORY,
    FAKE_PREDICTS_ONLY,
    FAKE_NO_CATEGORIES,
    FAKE_NO_LOGISTIC,
    FAKE_TRAINS_WRONGLY,
    FAKE_PREDICTS_WRONGLY, /* By one unit in the last place. */
    FAKE_FINDS_WRONG_LEAVES,
    FAKE_EXPLAINS_WRONGLY,
    FAKE_APPROXIMATES_WRONGLY,
    FAKE_INTERACTS_WRONGLY,
    FAKE_INTERVENES_WRONGLY,
    FAKE_LENDS_THREADS,
    FAKE_USES_HOST_THREADS, /* In its entry, in device.count and in predict.run. */
    FAKE_COUNT_FORKS,
    FAKE_COUNT_WAITS, /* Writes a byte to `socket`, then reads one. */
} fake_quirk;

typedef struct fake_settings {
    fake_quirk quirk;
    int32_t priority, space, devices;
    double start_seconds, call_seconds;
    bool proven;
    int socket;
} fake_settings;

#endif
