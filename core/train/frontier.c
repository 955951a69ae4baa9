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
        .guessing = gb_allocate(limits.leaves, sizeof(waiting)),
        .order = gb_allocate(kept, sizeof(uint32_t)),
        .lefts = gb_allocate(kept, sizeof(uint32_t)),
        .chosen = gb_allocate(limits.leaves, sizeof(uint32_t)),
        .nodes = gb_allocate(kept, sizeof(gb_growth_node)),
        .levels = gb_allocate(kept * gb_level_room(rules), sizeof(uint32_t)),
        .values = gb_allocate(limits.most_nodes, sizeof(float)),
    };
    const bool made = frontier->queue && frontier->guessing && frontier->order && frontier->lefts &&
                      frontier->chosen && frontier->nodes && frontier->levels && frontier->values;
    return made ? GB_OK : GB_OUT_OF_MEMORY(error);
}

void gb_frontier_close(gb_frontier *frontier) {
    void *const arrays[] = {frontier->queue,  frontier->guessing, frontier->order,
                            frontier->lefts,  frontier->chosen,   frontier->nodes,
                            frontier->levels, frontier->values};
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

/* Single steps, replayed on the backend's table. */
typedef struct replay {
    queue heap;
    uint32_t reached;
    const gb_growth *growth;
    gb_criteria criteria;
} replay;

static void reach(const gb_frontier *self, replay *steps, uint32_t index) {
    const gb_growth_node *const node = &steps->growth->nodes[index];
    const uint32_t number = steps->reached++;
    self->order[number] = index;
    self->lefts[number] = 0;
    if (node->split.feature == GB_LEAF || node->depth >= self->limits.depth) return;
    const gb_criteria criteria = gb_criteria_at(&steps->criteria, node);
    const double gain = gb_split_gain(&criteria, node->sum, &node->split);
    push(&steps->heap, (waiting){self->limits.by_gain ? gain : 0, number});
}

/* The left child of the node that is next in turn; zero if the backend has yet to divide it. */
static uint32_t next_left(const gb_frontier *self, const replay *steps) {
    return steps->growth->nodes[self->order[steps->heap.items[0].number]].left;
}

static void step_down(const gb_frontier *self, replay *steps) {
    const uint32_t left = next_left(self, steps);
    pop(&steps->heap);
    reach(self, steps, left);
    reach(self, steps, left + 1);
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

uint32_t gb_frontier_start(gb_frontier *frontier) {
    frontier->reached = frontier->queued = 0;
    const double bold = frontier->limits.boldness * (frontier->limits.leaves - 1);
    uint32_t levels = 0;
    while (levels < frontier->limits.depth && (double)((uint64_t)2 << levels) <= bold + 1)
        levels++;
    return levels;
}

/* Goes on from the certain steps, with a copy of their queue. */
static uint32_t guess(const gb_frontier *self, replay steps, uint32_t left) {
    memcpy(self->guessing, steps.heap.items, steps.heap.count * sizeof(waiting));
    steps.heap.items = self->guessing;
    uint32_t count = 0;
    for (left = guesses(self, steps.growth, left); left > 0 && steps.heap.count > 0; left--) {
        if (next_left(self, &steps))
            step_down(self, &steps);
        else
            self->chosen[count++] = self->order[pop(&steps.heap)];
    }
    qsort(self->chosen, count, sizeof *self->chosen, compare_nodes);
    return count;
}

/* Steps are certain up to the first node that has yet to be divided. */
uint32_t gb_frontier_choose(gb_frontier *frontier, const gb_growth *growth) {
    replay steps = {{frontier->queue, frontier->queued},
                    frontier->reached,
                    growth,
                    gb_criteria_make(frontier->rules, &growth->scale)};
    if (steps.reached == 0) reach(frontier, &steps, 0);
    uint32_t left = frontier->limits.leaves - 1 - steps.reached / 2;
    for (; left > 0 && steps.heap.count > 0 && next_left(frontier, &steps); left--) {
        frontier->lefts[steps.heap.items[0].number] = steps.reached;
        step_down(frontier, &steps);
    }
    frontier->reached = steps.reached;
    frontier->queued = steps.heap.count;
    return left > 0 ? guess(frontier, steps, left) : 0;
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
