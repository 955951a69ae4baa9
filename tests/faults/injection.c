#include "injection.h"

#include <errno.h>
#include <json_tokener.h>
#include <pthread.h>
#include <search.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* ---- Failing -------------------------------------------------------------------------------- */

static fault_plan planned;
static atomic_bool is_enabled;
static _Atomic int64_t operations, strikes;
static void (*watching)(int64_t turn);

void fault_prepare(fault_plan plan) {
    planned = plan;
    operations = strikes = 0;
}

void fault_enable(bool enabled) {
    is_enabled = enabled;
}

void fault_watch(void (*watcher)(int64_t turn)) {
    watching = watcher;
}

bool fault_strikes(fault_kind kind) {
    if (!is_enabled || kind != planned.kind) return false;
    const int64_t turn = operations++;
    if (watching) watching(turn);
    const bool fails = planned.lasts ? turn >= planned.turn : turn == planned.turn;
    strikes += fails;
    return fails;
}

int64_t fault_strike_count(void) {
    return strikes;
}

static bool runs_out(void) {
    const bool fails = fault_strikes(FAULT_HOST_MEMORY);
    if (fails) errno = ENOMEM;
    return fails;
}

/* ---- The account ---------------------------------------------------------------------------- */

void *__real_malloc(size_t bytes);
void *__real_calloc(size_t count, size_t item_size);
void *__real_realloc(void *memory, size_t bytes);
void __real_free(void *memory);
FILE *__real_fdopen(int descriptor, const char *mode);
FILE *__real_open_memstream(char **text, size_t *bytes);

typedef struct block {
    uintptr_t address;
    size_t bytes;
} block;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static void *blocks;
static fault_account account;

static int compare_blocks(const void *a, const void *b) {
    const uintptr_t first = ((const block *)a)->address, second = ((const block *)b)->address;
    return (first > second) - (first < second);
}

static void *enter(void *memory, size_t bytes) {
    if (!memory) return NULL;
    block *const entry = __real_malloc(sizeof *entry);
    if (!entry) abort();
    *entry = (block){(uintptr_t)memory, bytes};
    pthread_mutex_lock(&lock);
    if (!tsearch(entry, &blocks, compare_blocks)) abort();
    account.host_blocks++;
    account.host_bytes += (int64_t)bytes;
    pthread_mutex_unlock(&lock);
    return memory;
}

/* What the C library allocated for its caller was never entered. */
static void strike_out(const void *memory) {
    pthread_mutex_lock(&lock);
    block *const *const found = tfind(&(block){(uintptr_t)memory}, &blocks, compare_blocks);
    block *const entry = found ? *found : NULL;
    if (entry) {
        tdelete(entry, &blocks, compare_blocks);
        account.host_blocks--;
        account.host_bytes -= (int64_t)entry->bytes;
    }
    pthread_mutex_unlock(&lock);
    __real_free(entry);
}

fault_account fault_take_account(void) {
    pthread_mutex_lock(&lock);
    const fault_account now = account;
    pthread_mutex_unlock(&lock);
    return now;
}

/* ---- In place of the C library -------------------------------------------------------------- */

void *__wrap_malloc(size_t bytes) {
    return runs_out() ? NULL : enter(__real_malloc(bytes), bytes);
}

void *__wrap_calloc(size_t count, size_t item_size) {
    return runs_out() ? NULL : enter(__real_calloc(count, item_size), count * item_size);
}

void *__wrap_realloc(void *memory, size_t bytes) {
    if (runs_out()) return NULL;
    strike_out(memory);
    return enter(__real_realloc(memory, bytes), bytes);
}

char *__wrap_strdup(const char *text) {
    const size_t bytes = strlen(text) + 1;
    char *const copy = __wrap_malloc(bytes);
    return copy ? memcpy(copy, text, bytes) : NULL;
}

void __wrap_free(void *memory) {
    strike_out(memory);
    __real_free(memory);
}

FILE *__wrap_fdopen(int descriptor, const char *mode) {
    return runs_out() ? NULL : __real_fdopen(descriptor, mode);
}

FILE *__wrap_open_memstream(char **text, size_t *bytes) {
    return runs_out() ? NULL : __real_open_memstream(text, bytes);
}

/* Thousands of files are saved, and none has to survive a crash. */
int __wrap_fsync(int descriptor) {
    (void)descriptor;
    return 0;
}

json_object *__real_json_tokener_parse_ex(json_tokener *tokener, const char *text, int bytes);

/* json-c's parser leaks or crashes when memory runs out, so libgb makes sure of the room first. */
json_object *__wrap_json_tokener_parse_ex(json_tokener *tokener, const char *text, int bytes) {
    const bool was_enabled = atomic_exchange(&is_enabled, false);
    json_object *const value = __real_json_tokener_parse_ex(tokener, text, bytes);
    is_enabled = was_enabled;
    return value;
}

int __real_json_object_object_add(json_object *object, const char *key, json_object *value);

/* It fails as a whole, because json-c loses its copy of the key if the table then cannot grow. */
int __wrap_json_object_object_add(json_object *object, const char *key, json_object *value) {
    if (runs_out()) return -1;
    const bool was_enabled = atomic_exchange(&is_enabled, false);
    const int result = __real_json_object_object_add(object, key, value);
    is_enabled = was_enabled;
    return result;
}

/* ---- For the emulated GPU ------------------------------------------------------------------- */

__attribute__((visibility("default"))) bool emulator_fails(bool allocates) {
    return fault_strikes(allocates ? FAULT_DEVICE_MEMORY : FAULT_DEVICE_CALL);
}

__attribute__((visibility("default"))) void emulator_counts(int change, size_t bytes) {
    pthread_mutex_lock(&lock);
    account.device_objects += change;
    account.device_bytes += change * (int64_t)bytes;
    pthread_mutex_unlock(&lock);
}
