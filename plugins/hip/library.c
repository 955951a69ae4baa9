#include "library.h"

#include <dlfcn.h>

/* The oldest runtime that the tests load, and the newest whose ABI is known. */
enum { OLDEST_MAJOR = 5, OLDEST_MINOR = 2, NEWEST_MAJOR = 7 };

hip_library hip;

/* AMD's own packages often leave their folder off the dynamic linker's path, and are newer than a
 * distribution's version 5. The last name finds any other version, if only to say what it is. */
static const char *const names[] = {"libamdhip64.so.7", "libamdhip64.so.6",
                                    "/opt/rocm/lib/libamdhip64.so", "libamdhip64.so.5",
                                    "libamdhip64.so"};

/* A runtime that the process has already comes first, since the program's device arrays and streams
 * mean nothing to another. */
static void *find_loaded(void) {
    void *library = NULL;
    for (size_t index = 0; !library && index < GB_COUNT_OF(names); index++)
        library = dlopen(names[index], RTLD_NOW | RTLD_LOCAL | RTLD_NOLOAD);
    return library;
}

/* The dynamic linker's message begins with the name given unless it has found a file of that name
 * and met another problem, which is then the better thing to report. */
static gb_status load(void **library, gb_error *error) {
    gb_status status = GB_FAIL(error, GB_ERROR_NO_DEVICE,
                               "no HIP runtime: libamdhip64.so.7, .6 and .5 are all missing");
    for (size_t index = 0; index < GB_COUNT_OF(names); index++) {
        *library = dlopen(names[index], RTLD_NOW | RTLD_LOCAL);
        if (*library) return GB_OK;
        const char *const cause = dlerror();
        if (status == GB_ERROR_NO_DEVICE && strncmp(cause, names[index], strlen(names[index])) != 0)
            status =
                GB_FAIL(error, GB_ERROR_UNAVAILABLE, "the HIP runtime does not load: %s", cause);
    }
    return status;
}

static gb_status read_version(void *library, gb_error *error) {
    int (*const get_version)(int *version) = dlsym(library, "hipRuntimeGetVersion");
    int version = 0;
    const int result = get_version ? get_version(&version) : 0;
    if (result != 0 || !get_version)
        return GB_FAIL(error, GB_ERROR_UNAVAILABLE, "the HIP runtime does not give its version");
    hip.major = version / 10000000;
    hip.minor = version / 100000 % 100;

    if (hip.major < OLDEST_MAJOR || (hip.major == OLDEST_MAJOR && hip.minor < OLDEST_MINOR))
        return GB_FAIL(error, GB_ERROR_UNAVAILABLE,
                       "the HIP runtime is too old: it is version %d.%d, and %d.%d is needed",
                       hip.major, hip.minor, OLDEST_MAJOR, OLDEST_MINOR);
    if (hip.major > NEWEST_MAJOR)
        return GB_FAIL(error, GB_ERROR_UNAVAILABLE,
                       "the HIP runtime is too new: it is version %d.%d, and this libgb knows "
                       "versions %d to %d",
                       hip.major, hip.minor, OLDEST_MAJOR, NEWEST_MAJOR);
    return GB_OK;
}

#define CALL(name)                                                                                 \
    { "hip" #name, &hip.name }

static const struct {
    const char *symbol;
    void *field;
} calls[] = {
    CALL(GetErrorString),
    CALL(GetLastError),
    CALL(GetDeviceCount),
    CALL(GetDeviceProperties),
    CALL(GetDevice),
    CALL(SetDevice),
    CALL(MemGetInfo),
    CALL(Malloc),
    CALL(Free),
    CALL(HostMalloc),
    CALL(HostFree),
    CALL(StreamCreateWithFlags),
    CALL(StreamDestroy),
    CALL(StreamSynchronize),
    CALL(MemcpyAsync),
    CALL(MemsetAsync),
    CALL(EventCreateWithFlags),
    CALL(EventDestroy),
    CALL(EventRecord),
    CALL(EventSynchronize),
    CALL(ModuleLoadData),
    CALL(ModuleGetFunction),
    CALL(ModuleLaunchKernel),
};

_Static_assert(GB_COUNT_OF(calls) * sizeof(void *) ==
                   sizeof hip - offsetof(hip_library, GetErrorString),
               "every call is listed");

gb_status hip_library_open(gb_error *error) {
    void *library = find_loaded();
    if (!library) GB_TRY(load(&library, error));
    GB_TRY(read_version(library, error));
    for (size_t index = 0; index < GB_COUNT_OF(calls); index++) {
        void *const address = dlsym(library, calls[index].symbol);
        if (!address)
            return GB_FAIL(error, GB_ERROR_UNAVAILABLE, "the HIP runtime %d.%d lacks %s", hip.major,
                           hip.minor, calls[index].symbol);
        memcpy(calls[index].field, &address, sizeof address);
    }
    return GB_OK;
}
