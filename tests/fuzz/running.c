#include "running.h"

#include "arguments.h"
#include "output/console.h"
#include "output/interrupt.h"
#include "targets.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static char folder[PATH_MAX / 2];

static void remove_folder(void) {
    rmdir(folder);
}

static void make_folder(void) {
    if (*folder) return;
    const char *const parent = getenv("TMPDIR");
    snprintf(folder, sizeof folder, "%s/gb-fuzz-XXXXXX", parent ? parent : "/tmp");
    require(mkdtemp(folder) && atexit(remove_folder) == 0, "there is a temporary folder");
}

path path_of(const char *name) {
    make_folder();
    path whole;
    snprintf(whole.text, sizeof whole.text, "%s/%s", folder, name);
    return whole;
}

path write_file(const char *name, const void *bytes, size_t count) {
    const path whole = path_of(name);
    FILE *const file = fopen(whole.text, "wb");
    require(file && fwrite(bytes, 1, count, file) == count && fclose(file) == 0,
            "there is room on the disk");
    return whole;
}

void add_words(words *list, const char *const *more) {
    while (*more)
        list->items[list->count++] = *more++;
}

bool run(const command *chosen, words line, const char *const *more) {
    console_start(true);
    add_words(&line, WORDS("--backend=omp", "--threads=1"));
    add_words(&line, more);
    settings given = {.team = {.size = sizeof given.team, .count = 1}};
    gb_error error;
    gb_status status = arguments_parse(chosen, (char **)line.items, &given, &error);
    if (status == GB_OK) status = chosen->run(&given, &error);
    settings_destroy(&given);
    interrupt_defer(false);
    return accepted(status, &error);
}
