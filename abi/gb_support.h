/* Conveniences for code on either side of the plugin contract. */
#ifndef GB_SUPPORT_H
#define GB_SUPPORT_H

#include "gb_plugin.h"

#include <stdio.h>
#include <string.h>

/* Marks a formula: a function that is compiled into its caller, on the host and on a GPU alike. */
#if defined(__CUDACC__)
#define GB_INLINE static __forceinline__ __host__ __device__
#elif defined(__HIP__)
#define GB_INLINE static inline __attribute__((always_inline, host, device))
#else
#define GB_INLINE static inline __attribute__((always_inline))
#endif

#define GB_COUNT_OF(array) (sizeof(array) / sizeof *(array))
#define GB_MIN(a, b) ((a) < (b) ? (a) : (b))
#define GB_MAX(a, b) ((a) > (b) ? (a) : (b))
#define GB_DIVIDE_UP(a, b) (((a) + (b)-1) / (b))
#define GB_ROUND_UP(a, b) (GB_DIVIDE_UP(a, b) * (b))

/* Writes a printf-style message into `error`, and has the value `status`. */
#define GB_FAIL(error, status, ...)                                                                \
    ((void)snprintf((error)->message, sizeof(error)->message, __VA_ARGS__), (status))

#define GB_OUT_OF_MEMORY(error) GB_FAIL(error, GB_ERROR_MEMORY, "out of memory")

/* Returns from the calling function if `call` fails. */
#define GB_TRY(call)                                                                               \
    do {                                                                                           \
        const gb_status tried = (call);                                                            \
        if (tried != GB_OK) return tried;                                                          \
    } while (0)

/* Copies one sized struct over another that may be of an older or newer version. Fields that the
 * source lacks become zero, and `size` keeps its value. */
static inline void gb_sized_copy(void *target, const void *source) {
    size_t room, given;
    memcpy(&room, target, sizeof room);
    memcpy(&given, source, sizeof given);
    memset(target, 0, room);
    memcpy(target, source, GB_MIN(room, given));
    memcpy(target, &room, sizeof room);
}

/* Fills the host's table from a plugin's, stamped with the versions of these headers. */
static inline void gb_plugin_publish(gb_plugin *table, const gb_plugin *plugin) {
    gb_plugin stamped = *plugin;
    stamped.size = sizeof stamped;
    stamped.abi_major = GB_ABI_MAJOR;
    stamped.abi_minor = GB_ABI_MINOR;
    stamped.arithmetic_revision = GB_ARITHMETIC_REVISION;
    gb_sized_copy(table, &stamped);
}

#endif
