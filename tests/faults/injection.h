/* Makes a chosen operation fail, and keeps an exact account of memory. */
#ifndef GB_TESTS_INJECTION_H
#define GB_TESTS_INJECTION_H

#include <stdbool.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef enum fault_kind {
    FAULT_HOST_MEMORY,   /* An allocation by the core, a plugin or json-c. */
    FAULT_SLOT,          /* A call of a plugin; see slots.h. */
    FAULT_DEVICE_MEMORY, /* An allocation by the emulated GPU. */
    FAULT_DEVICE_CALL,   /* Any other call of its runtime. */
} fault_kind;

typedef struct fault_plan {
    fault_kind kind;
    int64_t turn; /* How many such operations succeed first. */
    bool lasts;   /* Whether all after it fail too. */
} fault_plan;

void fault_prepare(fault_plan plan);

/* Operations count, and can fail, only while this is on. */
void fault_enable(bool enabled);

/* Counts an operation, and says whether it is to fail. */
bool fault_strikes(fault_kind kind);

/* Since the plan was made. */
int64_t fault_strike_count(void);

/* Each operation that is counted is first shown to `watcher`, unless that is NULL. */
void fault_watch(void (*watcher)(int64_t turn));

/* What is held now. The device's objects are its blocks, streams and events. */
typedef struct fault_account {
    int64_t host_blocks, host_bytes, device_objects, device_bytes;
} fault_account;

fault_account fault_take_account(void);

#ifdef __cplusplus
}
#endif

#endif
