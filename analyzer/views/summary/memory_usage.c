#include "analyzer/views/summary/memory_usage.h"

#include "analyzer/base/compare.h"
#include "analyzer/views/amounts.h"
#include "analyzer/views/arguments.h"
#include "analyzer/views/values.h"

struct level {
    uint64_t bytes, peak;
};

struct account {
    const char *kind;
    int device;
    struct level level, *device_level;
    uint64_t allocations, allocated_bytes, live_allocations, reset_bytes;
};

struct held_block {
    struct account *account;
    const struct context *context; /* whose end takes it along, or NULL */
    struct site site;
    uint64_t size;
};

struct memory_usage {
    GPtrArray *accounts;
    GHashTable *device_levels;
    GHashTable *allocations, *mappings; /* struct held_block, by address */
};

static void raise_level(struct level *level, uint64_t bytes)
{
    level->bytes += bytes;
    level->peak = MAX(level->peak, level->bytes);
}

static void release(void *data)
{
    struct held_block *block = data;

    block->account->live_allocations--;
    block->account->level.bytes -= block->size;
    block->account->device_level->bytes -= block->size;
    g_free(block);
}

struct memory_usage *memory_usage_new(void)
{
    struct memory_usage memory_usage = {
        g_ptr_array_new_with_free_func(g_free), g_hash_table_new_full(NULL, NULL, NULL, g_free),
        g_hash_table_new_full(NULL, NULL, NULL, release), g_hash_table_new_full(NULL, NULL, NULL, release)};

    return g_memdup2(&memory_usage, sizeof memory_usage);
}

void memory_usage_free(struct memory_usage *memory_usage)
{
    g_hash_table_unref(memory_usage->allocations);
    g_hash_table_unref(memory_usage->mappings);
    g_hash_table_unref(memory_usage->device_levels);
    g_ptr_array_unref(memory_usage->accounts);
    g_free(memory_usage);
}

static struct account *account_for(struct memory_usage *memory_usage, const char *kind, int device)
{
    for (guint i = 0; i < memory_usage->accounts->len; i++) {
        struct account *account = memory_usage->accounts->pdata[i];

        if (account->device == device && g_str_equal(account->kind, kind))
            return account;
    }

    struct account account = {kind, device,
                              .device_level =
                                  g_hash_table_lookup(memory_usage->device_levels, GINT_TO_POINTER(device))};
    if (!account.device_level) {
        account.device_level = g_new0(struct level, 1);
        g_hash_table_insert(memory_usage->device_levels, GINT_TO_POINTER(device), account.device_level);
    }
    g_ptr_array_add(memory_usage->accounts, g_memdup2(&account, sizeof account));
    return memory_usage->accounts->pdata[memory_usage->accounts->len - 1];
}

/* Replaces what was at the address, as when a graph that allocates is launched again. */
static void hold(GHashTable *held, const struct step *step, struct account *account,
                 const struct context *context)
{
    const struct trace_memory *memory = &step->call->memory;
    struct held_block block = {account, context, step->site, memory->size};

    g_hash_table_insert(held, (void *)memory->address, g_memdup2(&block, sizeof block));
    account->allocations++;
    account->live_allocations++;
    account->allocated_bytes = capped_sum(account->allocated_bytes, memory->size);
    raise_level(&account->level, memory->size);
    raise_level(account->device_level, memory->size);
}

static int device_of(const struct step *step)
{
    const struct context *context = step->stream ? step->stream->label.context : step->context;

    return context ? context->device : -1;
}

void memory_usage_made(struct memory_usage *memory_usage, struct model *model, const struct step *step)
{
    const struct trace_memory *memory = &step->call->memory;

    if (step_op(step) == TRACE_OP_MAP && memory->size)
        hold(memory_usage->mappings, step, account_for(memory_usage, "mapped", device_of(step)), NULL);
    if (step_op(step) != TRACE_OP_ALLOCATE || !memory->address || !memory->size)
        return;

    /* Variables, imports and reserved addresses are no memory that the program asked for. */
    bool is_on_device = memory->kind == TRACE_MEMORY_DEVICE || memory->kind == TRACE_MEMORY_POOL;
    bool is_elsewhere = memory->kind == TRACE_MEMORY_PINNED || memory->kind == TRACE_MEMORY_REGISTERED ||
                        memory->kind == TRACE_MEMORY_MANAGED;
    const struct region *region = regions_at(&model->regions, memory->address);

    if (region && (is_on_device || is_elsewhere))
        hold(memory_usage->allocations, step,
             account_for(memory_usage, memory_kind_names[memory->kind], is_on_device ? device_of(step) : -1),
             region->lifetime.context);
}

/* One call may unmap several neighbours. */
static void unmap(struct memory_usage *memory_usage, const struct trace_memory *memory)
{
    for (uint64_t at = memory->address; at - memory->address < memory->size;) {
        const struct held_block *mapping = g_hash_table_lookup(memory_usage->mappings, (void *)at);

        if (!mapping)
            return;

        uint64_t size = mapping->size;
        g_hash_table_remove(memory_usage->mappings, (void *)at);
        at += size;
    }
}

/* The teardown at exit is none of the program's doing, so what it takes along stays a leak. */
static gboolean goes_with_context(void *address G_GNUC_UNUSED, void *data, void *step)
{
    struct held_block *block = data;

    if (!block->context || block->context->lifetime.state == ALIVE)
        return false;
    block->context = NULL;
    if (step_has(step, TRACE_CALL_AT_EXIT))
        return false;
    block->account->reset_bytes = capped_sum(block->account->reset_bytes, block->size);
    return true;
}

void memory_usage_entered(struct memory_usage *memory_usage, const struct step *step)
{
    enum trace_op op = step_op(step);

    if (!call_succeeded(step->call) || step_has(step, TRACE_CALL_CAPTURED))
        return;
    if (op == TRACE_OP_FREE && step->call->memory.kind != TRACE_MEMORY_RESERVED)
        g_hash_table_remove(memory_usage->allocations, (void *)step->call->memory.address);
    else if (op == TRACE_OP_UNMAP)
        unmap(memory_usage, &step->call->memory);
    else if (op == TRACE_OP_PRIMARY_RESET || op == TRACE_OP_CONTEXT_DESTROY ||
             (op == TRACE_OP_PRIMARY_RELEASE && step->call->handles.flags))
        g_hash_table_foreach_remove(memory_usage->allocations, goes_with_context, (void *)step);
}

void memory_usage_operation(struct memory_usage *memory_usage, const struct step *step)
{
    if (step_op(step) == TRACE_OP_FREE && step->replay.tick)
        g_hash_table_remove(memory_usage->allocations, (void *)step->call->memory.address);
}

json_t *memory_usage_rows(const struct memory_usage *memory_usage)
{
    json_t *rows = json_array();

    for (guint i = 0; i < memory_usage->accounts->len; i++) {
        const struct account *account = memory_usage->accounts->pdata[i];
        json_t *row = json_object();

        set_field(row, "kind", json_string(account->kind));
        set_field(row, "device", device_value(account->device));
        set_field(row, "allocations", count_value(account->allocations));
        set_field(row, "allocated_bytes", count_value(account->allocated_bytes));
        set_field(row, "peak_bytes", count_value(account->level.peak));
        set_field(row, "reset_bytes", count_value(account->reset_bytes));
        set_field(row, "leaked_allocations", count_value(account->live_allocations));
        set_field(row, "leaked_bytes", count_value(account->level.bytes));
        json_array_append_new(rows, row);
    }
    return rows;
}

uint64_t memory_usage_peak_on(const struct memory_usage *memory_usage, int device)
{
    const struct level *level = g_hash_table_lookup(memory_usage->device_levels, GINT_TO_POINTER(device));

    return level ? level->peak : 0;
}

static void add_leaks(GHashTable *held, GHashTable *by_origin, GPtrArray *leaks)
{
    GHashTableIter iterator;
    void *value;

    for (g_hash_table_iter_init(&iterator, held); g_hash_table_iter_next(&iterator, NULL, &value);) {
        const struct held_block *block = value;
        const struct account *account = block->account;
        g_autofree char *origin =
            g_strdup_printf("%u %u %p", block->site.stack, block->site.api, (void *)account);
        struct leak *leak = g_hash_table_lookup(by_origin, origin);

        if (!leak) {
            leak = g_new(struct leak, 1);
            *leak = (struct leak){block->site, account->kind, .device = account->device};
            g_ptr_array_add(leaks, leak);
            g_hash_table_insert(by_origin, g_steal_pointer(&origin), leak);
        }
        leak->allocations++;
        leak->bytes = capped_sum(leak->bytes, block->size);
    }
}

static int compare_leaks(const void *left, const void *right)
{
    const struct leak *a = *(const struct leak *const *)left, *b = *(const struct leak *const *)right;

    return a->bytes == b->bytes ? COMPARE(a->site.stack, b->site.stack) : COMPARE(b->bytes, a->bytes);
}

GPtrArray *memory_usage_leaks(const struct memory_usage *memory_usage)
{
    g_autoptr(GHashTable) by_origin = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    GPtrArray *leaks = g_ptr_array_new_with_free_func(g_free);

    add_leaks(memory_usage->allocations, by_origin, leaks);
    add_leaks(memory_usage->mappings, by_origin, leaks);
    g_ptr_array_sort(leaks, compare_leaks);
    return leaks;
}
