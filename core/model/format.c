#include "model/format.h"

#include "base/memory.h"
#include "gb_support.h"

#include <inttypes.h>
#include <math.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "model files are little-endian");
_Static_assert(sizeof(gb_node) == 40 && sizeof(gb_tree) == 16 && sizeof(gb_level_count) == 8,
               "these are stored as they are");

enum { FORMAT_VERSION = 1, ALIGNMENT = 8 };

/* As in PNG, the signature shows whether the file went through a conversion of text. */
static const unsigned char signature[8] = {0x89, 'G', 'B', 'M', '\r', '\n', 0x1a, '\n'};

typedef enum section {
    SECTION_TREES,
    SECTION_NODES,
    SECTION_SETS,
    SECTION_INTERCEPTS,
    SECTION_CLASS_LABELS,
    SECTION_LEVEL_COUNTS,
    SECTION_HISTORY,
    SECTION_SERIES,
    SECTION_OBJECTIVE,
    SECTION_NAMES, /* One for each gb_name_list. */
    SECTIONS = SECTION_NAMES + GB_NAME_LISTS,
} section;

typedef struct header {
    unsigned char signature[8];
    uint32_t version;
    uint32_t features;
    uint64_t file_bytes;
    uint32_t link, trees_per_round;
    uint32_t best_rounds, absent_is_missing;
    double missing;
    uint64_t section_bytes[SECTIONS];
} header;

_Static_assert(offsetof(header, link) == GB_FORMAT_OPENING, "the opening ends with the length");

_Static_assert(sizeof(header) == 152, "another field or section makes another version");

typedef uint64_t checksum;

static checksum checksum_of(const void *image, size_t bytes) {
    return XXH3_64bits(image, bytes - sizeof(checksum));
}

bool gb_format_is_own(const void *opening, size_t available) {
    return memcmp(opening, signature, GB_MIN(available, 4)) == 0;
}

gb_status gb_format_recognise(const void *opening, size_t available, uint64_t *file_bytes,
                              gb_error *error) {
    if (available == 0) return GB_FAIL(error, GB_ERROR_FORMAT, "it is empty");
    header head = {0};
    memcpy(&head, opening, GB_MIN(available, GB_FORMAT_OPENING));
    if (!gb_format_is_own(opening, available))
        return GB_FAIL(error, GB_ERROR_FORMAT,
                       "it is not a libgb model, nor one of XGBoost, LightGBM or CatBoost");
    if (available < GB_FORMAT_OPENING) return GB_FAIL(error, GB_ERROR_FORMAT, "it is cut short");
    if (memcmp(head.signature, signature, sizeof signature) != 0)
        return GB_FAIL(error, GB_ERROR_FORMAT,
                       "it is damaged, as by a conversion of line ends; copy it as binary");
    if (head.version != FORMAT_VERSION)
        return GB_FAIL(error, GB_ERROR_FORMAT,
                       "it has format version %u, and this libgb reads version %d", head.version,
                       FORMAT_VERSION);
    if (head.file_bytes < sizeof head + sizeof(checksum) || head.file_bytes % ALIGNMENT != 0)
        return GB_FAIL(error, GB_ERROR_FORMAT, "its header is damaged");
    *file_bytes = head.file_bytes;
    return GB_OK;
}

gb_status gb_format_check_length(uint64_t bytes, uint64_t expected, gb_error *error) {
    if (bytes == expected) return GB_OK;
    return GB_FAIL(error, GB_ERROR_FORMAT, "it %s: it should have %" PRIu64 " bytes",
                   bytes < expected ? "is cut short" : "goes on past its end", expected);
}

gb_status gb_format_verify(const void *image, size_t bytes, gb_error *error) {
    uint64_t expected;
    GB_TRY(gb_format_recognise(image, bytes, &expected, error));
    GB_TRY(gb_format_check_length(bytes, expected, error));
    checksum stored;
    memcpy(&stored, (const char *)image + bytes - sizeof stored, sizeof stored);
    if (stored != checksum_of(image, bytes))
        return GB_FAIL(error, GB_ERROR_FORMAT, "it is damaged: its checksum does not match");
    return GB_OK;
}

gb_status gb_format_write(gb_model *model, const gb_model_info *info, const gb_name_store *names,
                          const gb_strings *series, gb_error *error) {
    const gb_forest *const forest = info->forest;
    const size_t categorised = names->level_counts ? forest->features : 0;
    const size_t series_count = info->history.series_count;
    gb_span sections[SECTIONS] = {
        [SECTION_TREES] = {forest->trees, forest->tree_count * sizeof(gb_tree)},
        [SECTION_NODES] = {forest->nodes, forest->node_count * sizeof(gb_node)},
        [SECTION_SETS] = {forest->sets, forest->set_words * sizeof(uint32_t)},
        [SECTION_INTERCEPTS] = {forest->intercepts, forest->outputs * sizeof(double)},
        [SECTION_CLASS_LABELS] = {info->class_labels, info->class_count * sizeof(double)},
        [SECTION_LEVEL_COUNTS] = {names->level_counts, categorised * sizeof(gb_level_count)},
        [SECTION_HISTORY] = {info->history.values,
                             info->history.rounds * series_count * sizeof(double)},
        [SECTION_SERIES] = gb_strings_packed(series),
        [SECTION_OBJECTIVE] = {info->objective, info->objective ? strlen(info->objective) + 1 : 1},
    };
    for (int list = 0; list < GB_NAME_LISTS; list++)
        sections[SECTION_NAMES + list] = gb_strings_packed(&names->lists[list]);

    header head = {
        .version = FORMAT_VERSION,
        .features = forest->features,
        .file_bytes = sizeof head + sizeof(checksum),
        .link = forest->link,
        .trees_per_round = info->trees_per_round,
        .best_rounds = info->best_rounds,
        .absent_is_missing = info->absent_is_missing,
        .missing = isnan(forest->missing) ? (double)NAN : forest->missing,
    };
    memcpy(head.signature, signature, sizeof signature);
    for (int i = 0; i < SECTIONS; i++) {
        if (sections[i].bytes > 0 && !sections[i].data)
            return GB_FAIL(error, GB_ERROR_ARGUMENT, "an array or the objective is NULL");
        head.section_bytes[i] = sections[i].bytes;
        head.file_bytes += GB_ROUND_UP(sections[i].bytes, ALIGNMENT);
    }

    model->image_bytes = head.file_bytes;
    model->image = gb_allocate(model->image_bytes, 1);
    if (!model->image) return GB_OUT_OF_MEMORY(error);
    unsigned char *end = mempcpy(model->image, &head, sizeof head);
    for (int i = 0; i < SECTIONS; i++) {
        if (sections[i].bytes > 0) memcpy(end, sections[i].data, sections[i].bytes);
        end += GB_ROUND_UP(sections[i].bytes, ALIGNMENT);
    }
    return GB_OK;
}

void gb_format_seal(gb_model *model) {
    const checksum sum = checksum_of(model->image, model->image_bytes);
    memcpy(model->image + model->image_bytes - sizeof sum, &sum, sizeof sum);
}

static size_t item_size(section which) {
    switch (which) {
    case SECTION_TREES: return sizeof(gb_tree);
    case SECTION_NODES: return sizeof(gb_node);
    case SECTION_SETS: return sizeof(uint32_t);
    case SECTION_LEVEL_COUNTS: return sizeof(gb_level_count);
    case SECTION_INTERCEPTS:
    case SECTION_HISTORY:
    case SECTION_CLASS_LABELS: return sizeof(double);
    default: return 1;
    }
}

/* Whether the sections fill the image, hold whole items, end their text and are padded with zeros.
 */
static bool locate_sections(const gb_model *model, gb_span *sections, uint32_t *counts) {
    const header *const head = (const header *)model->image;
    const unsigned char *next = model->image + sizeof *head;
    size_t left = model->image_bytes - sizeof *head - sizeof(checksum);
    for (section i = 0; i < SECTIONS; i++) {
        const uint64_t bytes = head->section_bytes[i], item = item_size(i);
        if (bytes > left || bytes % item != 0 || bytes / item > UINT32_MAX) return false;
        if (item == 1 && bytes > 0 && next[bytes - 1] != '\0') return false;
        if (memcmp(next + bytes, (char[ALIGNMENT]){0}, -bytes % ALIGNMENT) != 0) return false;
        sections[i] = (gb_span){next, bytes};
        counts[i] = (uint32_t)(bytes / item);
        next += GB_ROUND_UP(bytes, ALIGNMENT);
        left -= GB_ROUND_UP(bytes, ALIGNMENT);
    }
    return left == 0 && counts[SECTION_OBJECTIVE] > 0;
}

static gb_status read_history(gb_model *model, gb_span series, gb_span values, gb_error *error) {
    GB_TRY(gb_strings_append_packed(&model->series, series, error));
    GB_TRY(gb_strings_index(&model->series, error));
    const size_t count = model->series.count, round_bytes = count * sizeof(double);
    const size_t rounds = count ? values.bytes / round_bytes : 0;
    if (rounds * round_bytes != values.bytes)
        return GB_FAIL(error, GB_ERROR_ARGUMENT, "its history does not make whole rounds");
    model->info.history =
        (gb_history){(uint32_t)count, (uint32_t)rounds, model->series.items, values.data};
    return GB_OK;
}

/* What is passed over now could not be given a meaning later. */
static bool has_spare_content(const gb_model *model, gb_span objective) {
    const gb_name_store *const names = &model->names;
    size_t named = 0;
    for (uint32_t i = 0; names->level_counts && i < model->forest.features; i++) {
        if (names->level_counts[i].named > 1) return true;
        named += names->level_counts[i].named ? names->level_counts[i].count : 0;
    }
    return named != names->lists[GB_NAMES_LEVELS].count ||
           names->lists[GB_NAMES_ATTRIBUTES].count % 2 != 0 ||
           strlen(objective.data) + 1 != objective.bytes ||
           ((const header *)model->image)->absent_is_missing > 1;
}

gb_status gb_format_read(gb_model *model, gb_error *error) {
    const header *const head = (const header *)model->image;
    gb_span sections[SECTIONS];
    uint32_t counts[SECTIONS];
    if (!locate_sections(model, sections, counts))
        return GB_FAIL(error, GB_ERROR_ARGUMENT, "its sections do not fit its length");

    model->forest = (gb_forest){
        .size = sizeof model->forest,
        .features = head->features,
        .outputs = counts[SECTION_INTERCEPTS],
        .tree_count = counts[SECTION_TREES],
        .node_count = counts[SECTION_NODES],
        .trees = sections[SECTION_TREES].data,
        .nodes = sections[SECTION_NODES].data,
        .set_words = counts[SECTION_SETS],
        .sets = sections[SECTION_SETS].data,
        .intercepts = sections[SECTION_INTERCEPTS].data,
        .missing = head->missing,
        .link = head->link,
    };
    model->info = (gb_model_info){
        .size = sizeof model->info,
        .forest = &model->forest,
        .names = &model->names.names,
        .objective = sections[SECTION_OBJECTIVE].data,
        .trees_per_round = head->trees_per_round,
        .class_count = counts[SECTION_CLASS_LABELS],
        .class_labels = sections[SECTION_CLASS_LABELS].data,
        .best_rounds = head->best_rounds,
        .absent_is_missing = head->absent_is_missing != 0,
    };
    GB_TRY(read_history(model, sections[SECTION_SERIES], sections[SECTION_HISTORY], error));
    GB_TRY(gb_names_unpack(&model->names, sections + SECTION_NAMES, sections[SECTION_LEVEL_COUNTS],
                           head->features, error));
    if (!has_spare_content(model, sections[SECTION_OBJECTIVE])) return GB_OK;
    return GB_FAIL(error, GB_ERROR_ARGUMENT, "it has content that means nothing in version %d",
                   FORMAT_VERSION);
}
