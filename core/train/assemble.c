#include "train/assemble.h"

#include "base/memory.h"
#include "gb_support.h"
#include "problem/settings.h"
#include "train/defaults.h"

/* The earlier model's trees, then the run's. */
enum { PARTS = 2 };

typedef struct assembly {
    gb_forest parts[PARTS];
    gb_tree *trees;
    gb_node *nodes;
    uint32_t *sets;
    gb_attribute *attributes;
    gb_kept_settings settings;
    gb_choices choices;
} assembly;

static bool has_set(const gb_node *node) {
    return node->feature != GB_LEAF && node->flags & GB_NODE_CATEGORICAL;
}

/* Cuts a forest down to its first trees, and to the nodes and sets that those use. */
static void keep_trees(gb_forest *forest, uint32_t count) {
    forest->tree_count = count;
    forest->node_count =
        count ? forest->trees[count - 1].first + forest->trees[count - 1].count : 0;
    forest->set_words = 0;
    for (uint32_t i = 0; forest->sets && i < forest->node_count; i++) {
        const uint32_t set = forest->nodes[i].set;
        if (has_set(&forest->nodes[i]))
            forest->set_words = GB_MAX(set + 1 + forest->sets[set], forest->set_words);
    }
}

static void append(const assembly *self, gb_forest *whole, const gb_forest *part) {
    for (uint32_t i = 0; i < part->tree_count; i++) {
        gb_tree *const tree = &self->trees[whole->tree_count++];
        *tree = part->trees[i];
        tree->first += whole->node_count;
    }
    for (uint32_t i = 0; i < part->node_count; i++) {
        gb_node *const node = &self->nodes[whole->node_count++];
        *node = part->nodes[i];
        if (has_set(node)) node->set += whole->set_words;
    }
    for (uint32_t i = 0; i < part->set_words; i++)
        self->sets[whole->set_words++] = part->sets[i];
}

static gb_status join_trees(assembly *self, gb_run *run, uint32_t rounds, gb_forest *whole,
                            gb_error *error) {
    const gb_earlier *const earlier = &run->session->training.dataset->earlier;
    const uint32_t old_rounds = GB_MIN(earlier->rounds, rounds);
    gb_forest *const old = &self->parts[0], *const grown = &self->parts[1];
    if (earlier->model) *old = *gb_model_describe(earlier->model)->forest;
    GB_TRY(gb_growing_trees(&run->booster.growing, grown, error));
    keep_trees(old, old_rounds * run->session->trees_per_round);
    keep_trees(grown, (rounds - old_rounds) * run->session->trees_per_round);

    if (old->tree_count == 0) {
        whole->tree_count = grown->tree_count;
        whole->node_count = grown->node_count;
        whole->set_words = grown->set_words;
        whole->trees = grown->trees;
        whole->nodes = grown->nodes;
        whole->sets = grown->sets;
        return GB_OK;
    }

    whole->trees = self->trees =
        gb_allocate((size_t)old->tree_count + grown->tree_count, sizeof *self->trees);
    whole->nodes = self->nodes =
        gb_allocate((size_t)old->node_count + grown->node_count, sizeof *self->nodes);
    whole->sets = self->sets =
        gb_allocate((size_t)old->set_words + grown->set_words, sizeof *self->sets);
    if (!self->trees || !self->nodes || !self->sets) return GB_OUT_OF_MEMORY(error);
    for (int part = 0; part < PARTS; part++)
        append(self, whole, &self->parts[part]);
    return GB_OK;
}

/* Those that describe a training are written anew, since they may be an earlier model's. */
static gb_status list_attributes(assembly *self, const gb_session *session, const char *mark,
                                 gb_names *names, gb_error *error) {
    gb_settings_keep(&self->settings, &session->params, session->problem.objective->loss);
    gb_defaults_list(&self->choices, session);
    gb_attribute *const list = self->attributes = gb_allocate(
        names->attribute_count + self->settings.count + self->choices.count + 1, sizeof *list);
    if (!list) return GB_OUT_OF_MEMORY(error);
    uint32_t count = 0;
    for (uint32_t i = 0; i < names->attribute_count; i++) {
        const char *const key = names->attributes[i].key;
        if (strcmp(key, GB_CHECKPOINT_KEY) != 0 && !gb_settings_own(&session->params, key) &&
            !gb_defaults_own(key))
            list[count++] = names->attributes[i];
    }
    for (uint32_t i = 0; i < self->settings.count; i++)
        list[count++] = self->settings.attributes[i];
    for (uint32_t i = 0; i < self->choices.count; i++)
        list[count++] = self->choices.attributes[i];
    if (mark) list[count++] = (gb_attribute){GB_CHECKPOINT_KEY, mark};
    names->attributes = list;
    names->attribute_count = count;
    return GB_OK;
}

static gb_status make(assembly *self, gb_run *run, gb_extent extent, const char *mark,
                      gb_model **model, gb_error *error) {
    const gb_session *const session = run->session;
    const gb_dataset *const dataset = session->training.dataset;
    const gb_problem *const problem = &session->problem;
    const gb_model *const earlier = dataset->earlier.model;
    gb_forest forest = {
        .size = sizeof forest,
        .features = dataset->survey.cuts.features,
        .outputs = problem->outputs,
        .intercepts = run->intercepts,
        .missing = session->params.missing,
        .link = problem->link,
    };
    gb_names names = dataset->names.names;
    GB_TRY(join_trees(self, run, extent.kept, &forest, error));
    GB_TRY(list_attributes(self, session, mark, &names, error));
    const gb_model_info info = {
        .size = sizeof info,
        .forest = &forest,
        .names = &names,
        .objective = problem->objective->name,
        .trees_per_round = session->trees_per_round,
        .class_count = problem->class_count,
        .class_labels = problem->class_labels,
        .history = gb_record_history(&run->record, extent.recorded),
        .absent_is_missing = earlier && gb_model_describe(earlier)->absent_is_missing,
    };
    return gb_model_create(&info, model, error);
}

gb_status gb_assemble(gb_run *run, gb_extent extent, const char *mark, gb_model **model,
                      gb_error *error) {
    assembly self = {0};
    const gb_status status = make(&self, run, extent, mark, model, error);
    gb_release(self.trees);
    gb_release(self.nodes);
    gb_release(self.sets);
    gb_release(self.attributes);
    return status;
}
