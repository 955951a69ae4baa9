#include "backend/cgroup.h"

#include "gb_support.h"

#include <limits.h>
#include <stdlib.h>

static FILE *open_in(const char *folder, const char *name) {
    char path[PATH_MAX];
    const int length = snprintf(path, sizeof path, "%s/%s", folder, name);
    return length < (int)sizeof path ? fopen(path, "re") : NULL;
}

/* The word at `position` in a file's first line, as a number. Zero if it is missing or is "max". */
static long long read_number(const char *folder, const char *name, int position) {
    FILE *const file = open_in(folder, name);
    if (!file) return 0;
    char line[64];
    char *rest = fgets(line, sizeof line, file);
    fclose(file);
    long long number = 0;
    for (; rest && position >= 0; position--)
        number = strtoll(rest, &rest, 10);
    return number;
}

static int32_t quota_in(const char *folder, bool version_2) {
    const long long quota = read_number(folder, version_2 ? "cpu.max" : "cpu.cfs_quota_us", 0);
    if (quota <= 0) return INT32_MAX;
    const long long period =
        version_2 ? read_number(folder, "cpu.max", 1) : read_number(folder, "cpu.cfs_period_us", 0);
    return period > 0 ? (int32_t)GB_MIN((quota - 1) / period + 1, INT32_MAX) : INT32_MAX;
}

/* A container without a cgroup namespace is told the host's path to its group, but has that group
 * mounted at the top. The walk passes the folders that are missing and ends there. */
static int32_t quota_along(const char *root, char *group, bool version_2) {
    int32_t least = INT32_MAX;
    for (char *end = strchr(group, '\0'); end; end = strrchr(group, '/')) {
        *end = '\0';
        char folder[2 * PATH_MAX];
        snprintf(folder, sizeof folder, "%s/sys/fs/cgroup%s%s", root, version_2 ? "" : "/cpu",
                 group);
        const int32_t quota = quota_in(folder, version_2);
        least = GB_MIN(least, quota);
    }
    return least;
}

static bool includes_cpu(char *controllers) {
    while (controllers)
        if (strcmp(strsep(&controllers, ","), "cpu") == 0) return true;
    return false;
}

/* A line is NUMBER:CONTROLLERS:GROUP, with no controllers in version 2. */
static int32_t quota_of_line(const char *root, char *line) {
    strsep(&line, ":");
    char *const controllers = strsep(&line, ":");
    char *const group = strsep(&line, "\n");
    if (!group) return INT32_MAX;
    const bool version_2 = controllers[0] == '\0';
    return version_2 || includes_cpu(controllers) ? quota_along(root, group, version_2) : INT32_MAX;
}

int32_t gb_cgroup_processors(const char *root) {
    FILE *const file = open_in(root, "proc/self/cgroup");
    if (!file) return INT32_MAX;
    int32_t least = INT32_MAX;
    char line[PATH_MAX];
    while (fgets(line, sizeof line, file)) {
        const int32_t quota = quota_of_line(root, line);
        least = GB_MIN(least, quota);
    }
    fclose(file);
    return least;
}
