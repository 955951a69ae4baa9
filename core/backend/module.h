/* One plugin file and all that is known of it. It is loaded, probed for devices, and each device is
 * described and started, in that order: each step only when something needs it, and once. Modules
 * last for the life of the process. */
#ifndef GB_BACKEND_MODULE_H
#define GB_BACKEND_MODULE_H

#include "backend/once.h"
#include "backend/table.h"

#include <sys/stat.h>

/* What a plugin's sidecar file says of this host. */
typedef enum gb_hardware {
    GB_HARDWARE_UNKNOWN, /* There is no sidecar. */
    GB_HARDWARE_PRESENT,
    GB_HARDWARE_ABSENT,
} gb_hardware;

typedef struct gb_module gb_module;

/* What the loader keeps behind each gb_backend. */
typedef struct gb_module_device {
    gb_backend backend;
    gb_module *module;
    gb_device_info info;
    gb_once described, started;
    gb_once trials[GB_JOB_COUNT];
    atomic_bool gave_way[GB_JOB_COUNT]; /* The user has been told that it ran out of memory. */
} gb_module_device;

struct gb_module {
    const char *name; /* As a request spells it: the path, for a plugin off the search path. */
    const char *path;
    struct stat file; /* Zeros if there is no such file. */
    bool built_in;    /* It lies beside libgb.so. */
    gb_hardware hardware;

    gb_once loaded;
    gb_plugin table;
    gb_groups groups;

    gb_once probed;
    _Atomic uint32_t probed_in; /* The gb_process_generation that woke the driver, or zero. */
    int32_t device_count;
    gb_module_device *devices;

    atomic_bool started;  /* A device has been open. */
    atomic_bool reported; /* The user has been told that it cannot be used. */
};

/* Stands for the first device that can be used. */
#define GB_ANY_ORDINAL (-1)

/* Copies both strings. NULL if memory ran out. */
gb_module *gb_module_create(const char *name, const char *path);

/* Only for a module that has never been loaded. Accepts NULL. */
void gb_module_discard(gb_module *module);

/* Opens the library and fills in the table. */
GB_MUST_USE gb_status gb_module_load(gb_module *module, gb_error *error);

/* Loads the module and counts its devices. Fails if this process has inherited its driver. */
GB_MUST_USE gb_status gb_module_probe(gb_module *module, gb_error *error);

/* Probes the module and gives a device that it describes as usable. */
GB_MUST_USE gb_status gb_module_find_device(gb_module *module, int32_t ordinal,
                                            gb_module_device **device, gb_error *error);

/* Gives the device that comes `turn` after the first usable one, counting those in a ring. */
GB_MUST_USE gb_status gb_module_take_turn(gb_module *module, uint32_t turn,
                                          gb_module_device **device, gb_error *error);

/* Finds out whether the device opens. */
GB_MUST_USE gb_status gb_module_start_device(gb_module_device *device, gb_error *error);

/* Why the module as a whole has been found unusable, or NULL. */
const char *gb_module_problem(const gb_module *module);

#endif
