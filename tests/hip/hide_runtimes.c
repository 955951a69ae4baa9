/* Named in LD_AUDIT, this makes the dynamic linker overlook the system's HIP runtimes. */
#include <link.h>
#include <stdbool.h>
#include <string.h>
#include <unistd.h>

#pragma GCC visibility push(default)

unsigned la_version(unsigned version) {
    return version;
}

/* Those in LD_LIBRARY_PATH are left. */
char *la_objsearch(const char *name, uintptr_t *cookie, unsigned flag) {
    (void)cookie;
    const bool is_runtime =
        name[0] == '/' && strstr(name, "libamdhip64") && access(name, F_OK) == 0;
    return is_runtime && flag != LA_SER_LIBPATH ? NULL : (char *)name;
}
