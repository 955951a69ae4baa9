#include "train/frontier.h"

#include "base/memory.h"
#include "gb_category.h"

#include <stdlib.h>

typedef struct gb_waiting {
    double gain;
    uint32_t number; /* In `order`. */
} waiting;

gb_status gb_frontier_open(gb_frontier *frontier, gb_frontier_limits limits, const gb_rules *rules,
                           gb_error *error) {
    const size_t kept = 2 * (size_t)limits.leaves - 1;
    *frontier = (gb_frontier){
        .limits = limits,
        .rules = rules,
        .queue = gb_allocate(limits.leaves, sizeof(waiting)),
        .order = gb_allocate(kept, sizeof(uint32_t)),
        .lefts = gb_allocate(kept, sizeof(uint32_t)),
        .chosen = gb_allocate(limits.leaves, sizeof(uint32_t)),
        .nodes = gb_allocate(kept, sizeof(gb_growth_node)),
        .levels = gb_allocate(kept * gb_level_room(rules), sizeof(uint32_t)),
        .values = gb_allocate(limits.most_nodes, sizeof(float)),
    };
    const bool made = frontier->queue && frontier->order && frontier->lefts && frontier->chosen &&
                      frontier->nodes && frontier->levels && frontier->values;
    return made ? GB_OK : GB_OUT_OF_MEMORY(error);
}

void gb_frontier_close(gb_frontier *frontier) {
    void *const arrays[] = {frontier->queue, frontier->order,  frontier->lefts, frontier->chosen,
                            frontier->nodes, frontier->levels, frontier->values};
    for (size_t i = 0; i < GB_COUNT_OF(arrays); i++)
        gb_release(arrays[i]);
    *frontier = (gb_frontier){0};
}

/* A binary heap. */
typedef struct queue {
    waiting *items;
    uint32_t count;
} queue;

static bool sooner(waiting a, waiting b) {
    return a.gain != b.gain ? a.gain > b.gain : a.number < b.number;
}

static void push(queue *heap, waiting added) {
    size_t place = heap->count++;
    for (; place > 0 && sooner(added, heap->items[(place - 1) / 2]); place = (place - 1) / 2)
        heap->items[place] = heap->items[(place - 1) / 2];
    heap->items[place] = added;
}

static uint32_t pop(queue *heap) {
    const waiting first = heap->items[0], last = heap->items[--heap->count];
    size_t place = 0;
    for (size_t child = 1; child < heap->count; place = child, child = 2 * child + 1) {
        child += child + 1 < heap->count && sooner(heap->items[child + 1], heap->items[child]);
        if (!sooner(heap->items[child], last)) break;
        heap->items[place] = heap->items[child];
    }
    heap->items[place] = last;
    return first.number;
}

static void reach(gb_frontier *self, queue *heap, const gb_criteria *tree, const gb_growth *growth,
                  uint32_t index) {
    const gb_growth_node *const node = &growth->nodes[index];
    const uint32_t number = self->reached++;
    self->order[number] = index;
    self->lefts[number] = 0;
    if (node->split.feature == GB_LEAF || node->depth >= self->limits.depth) return;
    const gb_criteria criteria = gb_criteria_at(tree, node);
    const double gain = gb_split_gain(&criteria, node->sum, &node->split);
    push(heap, (waiting){self->limits.by_gain ? gain : 0, number});
}

static int compare_nodes(const void *a, const void *b) {
    return (*(const uint32_t *)a > *(const uint32_t *)b) -
           (*(const uint32_t *)a < *(const uint32_t *)b);
}

/* How many more splits to guess at, the first certain one included, when `left` are still to be
 * made. The table must keep room for all of those, in case every guess is wrong. */
static uint32_t guesses(const gb_frontier *self, const gb_growth *growth, uint32_t left) {
    const int64_t spare = ((int64_t)self->limits.most_nodes - growth->count) / 2 - left;
    const int64_t bold = (int64_t)(self->limits.boldness * (left - 1));
    return 1 + (uint32_t)GB_MAX(GB_MIN(spare, bold), 0);
}

/* Replays single steps. They are certain up to the first node that has yet to be divided. */
uint32_t gb_frontier_choose(gb_frontier *frontier, const gb_growth *growth) {
    const gb_criteria criteria = gb_criteria_make(frontier->rules, &growth->scale);
    queue heap = {frontier->queue, 0};
    frontier->reached = 0;
    reach(frontier, &heap, &criteria, growth, 0);

    uint32_t count = 0;
    for (uint32_t left = frontier->limits.leaves - 1; left > 0 && heap.count > 0; left--) {
        const uint32_t number = pop(&heap), index = frontier->order[number];
        if (growth->nodes[index].left) {
            frontier->lefts[number] = frontier->reached;
            reach(frontier, &heap, &criteria, growth, growth->nodes[index].left);
            reach(frontier, &heap, &criteria, growth, growth->nodes[index].left + 1);
        } else {
            if (count == 0) left = guesses(frontier, growth, left);
            frontier->chosen[count++] = index;
        }
    }
    qsort(frontier->chosen, count, sizeof *frontier->chosen, compare_nodes);
    return count;
}

gb_growth gb_frontier_prune(gb_frontier *frontier, const gb_growth *growth) {
    const gb_criteria criteria = gb_criteria_make(frontier->rules, &growth->scale);
    const size_t room = gb_level_room(frontier->rules);
    for (uint32_t index = 0; index < growth->count; index++)
        frontier->values[index] = NAN;
    for (uint32_t number = 0; number < frontier->reached; number++) {
        const uint32_t index = frontier->order[number];
        frontier->nodes[number] = growth->nodes[index];
        frontier->nodes[number].left = frontier->lefts[number];
        frontier->values[index] = gb_leaf_value(&criteria, &growth->nodes[index]);
        if (room > 0)
            memcpy(frontier->levels + number * room, growth->levels + index * room,
                   room * sizeof *frontier->levels);
    }
    for (uint32_t index = 1; index < growth->count; index++)
        if (isnan(frontier->values[index]))
            frontier->values[index] = frontier->values[growth->nodes[index].parent];
    return (gb_growth){sizeof *growth, frontier->nodes, frontier->reached, 0,
                       growth->scale,  frontier->levels};
}
