#include "preload/state/liveness.h"

#include "preload/util/base.h"

#include <stdlib.h>

/* What a change is about. A later change with the same subject and handle replaces or ends it. */
enum subject {
    NO_SUBJECT,
    RETAIN,
    PRIMARY_END,
    PRIMARY_FLAGS,
    CONTEXT,
    GREEN_ALIAS,
    CONTEXT_FLAGS,
    PEER,
    STREAM,
    EVENT,
    MODULE,
    MEMORY,
    MEMORY_FLAGS,
    MAPPING,
    GRAPH,
    GRAPH_PART,
};

static enum subject subject_of(enum trace_op op)
{
    bool changes = op_is(op, OP_CHANGES);

    if (!op_is(op, OP_CREATES | OP_CHANGES | OP_ENDS))
        return NO_SUBJECT;
    switch (op_object(op)) {
    case OBJECT_PRIMARY_CONTEXT:
        return op_is(op, OP_ENDS) ? PRIMARY_END : changes ? PRIMARY_FLAGS : RETAIN;
    case OBJECT_CONTEXT:
    case OBJECT_GREEN_CONTEXT:
        return op == TRACE_OP_GREEN_CONTEXT ? GREEN_ALIAS : changes ? CONTEXT_FLAGS : CONTEXT;
    case OBJECT_PEER:
        return PEER;
    case OBJECT_STREAM:
        return STREAM;
    case OBJECT_EVENT:
        return EVENT;
    case OBJECT_MODULE:
        return MODULE;
    case OBJECT_MEMORY:
        return changes ? MEMORY_FLAGS : MEMORY;
    case OBJECT_MAPPING:
        return MAPPING;
    case OBJECT_GRAPH:
        return changes ? GRAPH_PART : GRAPH;
    default:
        return NO_SUBJECT;
    }
}

_Static_assert(offsetof(struct trace_graph_part, graph) == offsetof(struct trace_handles, object) &&
                   offsetof(struct trace_graph_part, node) == offsetof(struct trace_handles, event),
               "both payloads name a graph and a node alike");

struct changes {
    struct change *first, *end; /* by key, then time */
};

static struct {
    uint64_t handle;
    int32_t device;
} contexts[UINT16_MAX + 1];

/* By device. Remembered, since a primary context comes back from a reset without a new retain. */
static uint64_t primary_handles[64];

bool op_changes_state(enum trace_op op)
{
    return subject_of(op) != NO_SUBJECT;
}

void liveness_note_context(uint16_t id, const struct trace_context *context)
{
    contexts[id].handle = context->handle;
    contexts[id].device = context->device;
}

static const struct trace_handles *handles_in(const struct change *change)
{
    return (const void *)(change->call + 1);
}

static const struct trace_memory *memory_in(const struct change *change)
{
    return (const void *)(change->call + 1);
}

static bool is_op(const struct change *change, enum trace_op op)
{
    return change && change->call->record.op == op;
}

static uint64_t key_for(enum subject subject, uint64_t handle)
{
    return hash_word(hash_word(0, subject), handle);
}

static uint64_t key_of(const struct change *change)
{
    const struct trace_handles *handles = handles_in(change);
    enum trace_op op = change->call->record.op;
    enum subject subject = subject_of(op);

    switch (subject) {
    case RETAIN:
    case PRIMARY_END:
    case PRIMARY_FLAGS:
        return op == TRACE_OP_PRIMARY_RELEASE && !handles->flags ? 0 : key_for(subject, handles->device);
    case STREAM:
        return key_for(subject, handles->stream);
    case EVENT:
        return key_for(subject, handles->event);
    case MEMORY:
    case MAPPING:
        return key_for(subject, memory_in(change)->address);
    case MEMORY_FLAGS:
        return hash_word(key_for(subject, op), memory_in(change)->address);
    case CONTEXT_FLAGS:
    case PEER:
        return hash_word(key_for(subject, change->call->context), handles->object);
    case GRAPH_PART:
        return hash_word(hash_word(key_for(subject, op), handles->event), handles->object);
    default:
        return key_for(subject, handles->object);
    }
}

static int compare(uint64_t a, uint64_t b)
{
    return (a > b) - (a < b);
}

static int by_key_then_time(const void *left, const void *right)
{
    const struct change *a = left, *b = right;

    return a->key == b->key ? compare(a->time, b->time) : compare(a->key, b->key);
}

static struct change *first_from(struct changes all, uint64_t key, uint64_t time)
{
    const struct change wanted = {.key = key, .time = time};

    while (all.first < all.end) {
        struct change *middle = all.first + (all.end - all.first) / 2;

        if (by_key_then_time(middle, &wanted) < 0)
            all.first = middle + 1;
        else
            all.end = middle;
    }
    return all.first;
}

static struct change *after(struct changes all, uint64_t key, const struct change *change)
{
    struct change *found = first_from(all, key, change->time + 1);

    return found < all.end && found->key == key ? found : NULL;
}

static struct change *before(struct changes all, uint64_t key, const struct change *change)
{
    struct change *found = first_from(all, key, change->time);

    return found > all.first && found[-1].key == key ? found - 1 : NULL;
}

static bool is_first_since(struct changes all, const struct change *change, const struct change *start)
{
    const struct change *previous = before(all, change->key, change);

    return !previous || (start && previous->time < start->time);
}

static bool context_ends_after(struct changes all, uint64_t handle, const struct change *change)
{
    for (size_t device = 0; handle && device < ARRAY_SIZE(primary_handles); device++)
        if (primary_handles[device] == handle)
            return after(all, key_for(PRIMARY_END, device), change);
    return after(all, key_for(CONTEXT, handle), change);
}

/* What is made under a green context belongs to the primary one, streams and flags apart. */
static bool owner_ends_after(struct changes all, const struct change *change, bool can_be_green)
{
    uint64_t handle = contexts[change->call->context].handle;
    const struct change *alias = before(all, key_for(GREEN_ALIAS, handle), change);
    const struct change *green = alias ? after(all, key_for(CONTEXT, handles_in(alias)->event), alias) : NULL;

    if (!alias || (green && green->time < change->time))
        return context_ends_after(all, handle, change);
    return can_be_green ? green
                        : after(all, key_for(PRIMARY_END, contexts[change->call->context].device), change);
}

static bool memory_lives(struct changes all, const struct change *change)
{
    const struct trace_memory *memory = memory_in(change);

    if (memory->kind == TRACE_MEMORY_GLOBAL && after(all, key_for(MODULE, memory->owner), change))
        return false;
    return memory->kind == TRACE_MEMORY_POOL || memory->kind == TRACE_MEMORY_RESERVED ||
           !owner_ends_after(all, change, false);
}

/* An update leaves disabled nodes disabled, which only the definition before it can show. */
static bool definition_lives(struct changes all, const struct change *definition)
{
    const struct change *next = after(all, definition->key, definition);

    return !next || (definition->disables_a_node && is_op(next, TRACE_OP_GRAPH_DEFINE) &&
                     !after(all, next->key, next));
}

static struct change *definition_of(struct changes all, const struct change *part)
{
    struct change *found = before(all, key_for(GRAPH, handles_in(part)->object), part);

    return is_op(found, TRACE_OP_GRAPH_DEFINE) ? found : NULL;
}

/* A node's first record adds it to the graph, and its last has its parameters. */
static bool part_lives(struct changes all, const struct change *part)
{
    const struct change *definition = definition_of(all, part), *next = after(all, part->key, part);

    if (!definition || !definition_lives(all, definition))
        return false;
    return !next || definition_of(all, next) != definition ||
           (is_op(part, TRACE_OP_GRAPH_NODE) && is_first_since(all, part, definition));
}

static bool lives(struct changes all, const struct change *change)
{
    const struct trace_handles *handles = handles_in(change);
    enum subject subject = subject_of(change->call->record.op);

    if (subject == GRAPH)
        return definition_lives(all, change);
    if (subject == GRAPH_PART)
        return part_lives(all, change);
    if (subject == RETAIN) {
        uint64_t end = key_for(PRIMARY_END, handles->device);

        return !after(all, end, change) && is_first_since(all, change, before(all, end, change));
    }
    if (subject == GREEN_ALIAS) {
        uint64_t green = key_for(CONTEXT, handles->event);

        return !after(all, green, change) && is_first_since(all, change, before(all, green, change));
    }
    if (after(all, change->key, change))
        return false;
    switch (subject) {
    case MEMORY:
        return memory_lives(all, change);
    case STREAM:
        return handles->object ? !context_ends_after(all, handles->object, change)
                               : !owner_ends_after(all, change, true);
    case PEER:
        return !owner_ends_after(all, change, false) && !context_ends_after(all, handles->object, change);
    case EVENT:
    case CONTEXT_FLAGS:
        return !owner_ends_after(all, change, subject == CONTEXT_FLAGS);
    default:
        return true;
    }
}

static bool is_counted(const struct change *change)
{
    return is_op(change, TRACE_OP_ALLOCATE) && memory_in(change)->kind == TRACE_MEMORY_FOREIGN &&
           memory_in(change)->flags & TRACE_MEMORY_COUNTED;
}

/* Each close takes back the latest open, so an open lives although later calls name its address. */
static void revive_unmatched_opens(struct changes all)
{
    size_t closes = 0;
    bool is_replaced = false;

    for (struct change *change = all.end; change-- > all.first;) {
        if (change + 1 == all.end || change[1].key != change->key)
            closes = is_replaced = false;
        if (is_op(change, TRACE_OP_FREE) && memory_in(change)->kind == TRACE_MEMORY_FOREIGN)
            closes++;
        else if (!is_counted(change))
            is_replaced = true;
        else if (closes)
            closes--;
        else
            change->lives = !is_replaced && memory_lives(all, change);
    }
}

/* Moves the chosen changes to the front, with their addresses as keys, and sorts them. */
static struct changes list_by_address(struct changes all, bool (*is_chosen)(const struct change *))
{
    struct changes listed = {all.first, all.first};

    for (struct change *change = all.first; change < all.end; change++) {
        if (is_chosen(change)) {
            struct change chosen = *change;

            chosen.key = memory_in(change)->address;
            *change = *listed.end;
            *listed.end++ = chosen;
        }
    }
    qsort(listed.first, listed.end - listed.first, sizeof *listed.first, by_key_then_time);
    return listed;
}

static bool is_live_mapping(const struct change *change)
{
    return change->lives && is_op(change, TRACE_OP_MAP);
}

/* One call may unmap several. */
static void end_unmapped(struct changes all)
{
    struct changes mappings = list_by_address(all, is_live_mapping);

    for (const struct change *unmap = mappings.end; unmap < all.end; unmap++) {
        if (!is_op(unmap, TRACE_OP_UNMAP))
            continue;

        const struct trace_memory *range = memory_in(unmap);
        for (struct change *mapping = first_from(mappings, range->address, 0);
             mapping < mappings.end && mapping->key - range->address < range->size; mapping++)
            mapping->lives &= mapping->time > unmap->time;
    }
}

static bool is_live_memory(const struct change *change)
{
    return change->lives && op_object(change->call->record.op) == OBJECT_MEMORY;
}

/* Flags are set, and handles exported, through any address in an allocation, and end with it. */
static void end_flags_of_ended_memory(struct changes all)
{
    struct changes listed = list_by_address(all, is_live_memory);
    const struct change *holder = NULL;

    for (struct change *change = listed.first; change < listed.end; change++) {
        if (is_op(change, TRACE_OP_ALLOCATE))
            holder = change;
        else
            change->lives =
                holder && holder->time < change->time && change->key - holder->key < memory_in(holder)->size;
    }
}

void liveness_judge(struct change *changes, size_t count)
{
    struct changes all = {changes, changes + count};

    /* As in the analyzer, objects end when a call begins and appear when it returns. */
    for (struct change *change = all.first; change < all.end; change++) {
        const struct trace_handles *handles = handles_in(change);

        change->key = key_of(change);
        change->time =
            change->call->entry + (op_is(change->call->record.op, OP_ENDS) ? 0 : change->call->span);
        if (is_op(change, TRACE_OP_PRIMARY_RETAIN) && (uint32_t)handles->device < ARRAY_SIZE(primary_handles))
            primary_handles[handles->device] = handles->object;
    }
    qsort(changes, count, sizeof *changes, by_key_then_time);
    for (struct change *change = all.first, *definition; change < all.end; change++)
        if (is_op(change, TRACE_OP_GRAPH_ENABLE) && !handles_in(change)->flags &&
            (definition = definition_of(all, change)))
            definition->disables_a_node = true;
    for (struct change *change = all.first; change < all.end; change++)
        change->lives = !op_is(change->call->record.op, OP_ENDS) && lives(all, change);
    revive_unmatched_opens(all);
    end_unmapped(all);
    end_flags_of_ended_memory(all);
}
