#include "command.h"
#include "gb_backends.h"
#include "gb_support.h"

#include <json.h>
#include <stdlib.h>

static const char *const job_names[GB_JOB_COUNT] = {"train", "predict", "explain"};

/* ---- For people ----------------------------------------------------------------------------- */

static void print_jobs(const char *heading, uint32_t jobs) {
    int count = 0;
    for (int job = 0; job < GB_JOB_COUNT; job++)
        if (jobs & 1U << job) printf("%s%s", count++ ? ", " : heading, job_names[job]);
    if (count > 0) putchar('\n');
}

static void print_device(int32_t ordinal, const gb_device_report *device) {
    printf("  device %-4d %s", ordinal, device->info->name);
    if (device->info->memory_bytes)
        printf(", %.1f GiB", (double)device->info->memory_bytes / 0x1p30);
    if (device->problem) printf(" (unusable: %s)", device->problem);
    putchar('\n');
}

static void print_backend(const gb_backend_report *report) {
    printf("%s: %s\n", report->name, report->problem ? "unusable" : "ready");
    if (report->problem) printf("  reason      %s\n", report->problem);
    print_jobs("  chosen to   ", report->chosen);
    print_jobs("  can         ", report->offers);
    for (int32_t i = 0; i < report->device_count; i++)
        print_device(i, &report->devices[i]);
    if (report->abi_major)
        printf("  ABI         %u.%u, priority %d\n", report->abi_major, report->abi_minor,
               report->priority);
    if (report->path) printf("  plugin      %s\n", report->path);
}

/* ---- For programs --------------------------------------------------------------------------- */

/* Gives `value` to an object, or to an array if there is no `key`. Either may be NULL because
 * memory ran out, and then the result is false. */
static bool put(json_object *parent, const char *key, json_object *value) {
    if (parent && value &&
        (key ? json_object_object_add(parent, key, value) : json_object_array_add(parent, value)) ==
            0)
        return true;
    json_object_put(value);
    return false;
}

static bool put_text(json_object *parent, const char *key, const char *text) {
    return text ? put(parent, key, json_object_new_string(text))
                : json_object_object_add(parent, key, NULL) == 0;
}

static bool put_jobs(json_object *parent, const char *key, uint32_t jobs) {
    json_object *const list = json_object_new_array();
    bool whole = put(parent, key, list);
    for (int job = 0; whole && job < GB_JOB_COUNT; job++)
        if (jobs & 1U << job) whole = put_text(list, NULL, job_names[job]);
    return whole;
}

static bool put_devices(json_object *parent, const gb_backend_report *report) {
    json_object *const list = json_object_new_array();
    bool whole = put(parent, "devices", list);
    for (int32_t i = 0; whole && i < report->device_count; i++) {
        const gb_device_report *const device = &report->devices[i];
        json_object *const entry = json_object_new_object();
        whole = put(list, NULL, entry) && put_text(entry, "name", device->info->name) &&
                put(entry, "memory_bytes", json_object_new_uint64(device->info->memory_bytes)) &&
                put_text(entry, "problem", device->problem);
    }
    return whole;
}

static bool put_backend(json_object *list, const gb_backend_report *report) {
    char abi[32];
    snprintf(abi, sizeof abi, "%u.%u", report->abi_major, report->abi_minor);
    json_object *const entry = json_object_new_object();
    return put(list, NULL, entry) && put_text(entry, "name", report->name) &&
           put_text(entry, "path", report->path) &&
           put_text(entry, "abi", report->abi_major ? abi : NULL) &&
           put(entry, "priority", json_object_new_int(report->priority)) &&
           put_text(entry, "problem", report->problem) && put_devices(entry, report) &&
           put_jobs(entry, "offers", report->offers) && put_jobs(entry, "chosen", report->chosen);
}

static gb_status print_json(const gb_backend_report *reports, gb_error *error) {
    json_object *const list = json_object_new_array();
    bool whole = list != NULL;
    for (const gb_backend_report *report = reports; whole && report; report = report->next)
        whole = put_backend(list, report);
    const int style =
        JSON_C_TO_STRING_PRETTY | JSON_C_TO_STRING_SPACED | JSON_C_TO_STRING_NOSLASHESCAPE;
    const char *const text = whole ? json_object_to_json_string_ext(list, style) : NULL;
    if (text) puts(text);
    json_object_put(list);
    return text ? GB_OK : GB_OUT_OF_MEMORY(error);
}

static gb_status run_backends(const settings *given, gb_error *error) {
    if (given->backend && setenv("GB_BACKEND", given->backend, 1) != 0)
        return GB_OUT_OF_MEMORY(error);
    gb_backend_report *reports;
    GB_TRY(gb_backends_list(&reports, error));

    gb_status status = GB_OK;
    if (given->json) {
        status = print_json(reports, error);
    } else {
        for (const gb_backend_report *report = reports; report; report = report->next)
            print_backend(report);
        if (!reports) puts("No plugin was found beside libgb.so or on GB_PLUGIN_PATH.");
        printf("Host threads: %d\n", gb_threads_resolve((int32_t)given->threads));
    }
    gb_backends_destroy(reports);
    return status;
}

const command backends_command = {
    .name = "backends",
    .synopsis = "",
    .summary = "List this host's backends and devices",
    .description = "Lists every plugin found, with its devices, the jobs that it can do, the large "
                   "jobs that it would be chosen for, and the reason if it cannot be used.",
    .examples = "  gb backends\n"
                "  gb backends --json\n",
    .options = OPTION(JSON),
    .run = run_backends,
};
