#include "analyzer/findings/memory_holders.h"

#include "analyzer/base/compare.h"
#include "analyzer/findings/messages.h"

#include <inttypes.h>

enum {
    MOST_LISTED = 8
};

struct holder {
    struct site site;
    bool has_tensors;
    uint64_t bytes, count;
};

struct census {
    struct model *model;
    int device;
    GHashTable *holders; /* by stack */
    struct holdings holdings;
};

static void add_holder(struct census *census, const struct site *site, bool is_tensor, uint64_t bytes)
{
    struct holder *holder = g_hash_table_lookup(census->holders, GUINT_TO_POINTER(site->stack));

    if (!site->thread) {
        census->holdings.unlisted += bytes;
        return;
    }
    if (!holder) {
        holder = g_memdup2(&(struct holder){*site, .has_tensors = is_tensor}, sizeof *holder);
        g_hash_table_insert(census->holders, GUINT_TO_POINTER(site->stack), holder);
    }
    holder->bytes += bytes;
    holder->count++;
}

/* An allocation with tensors in it is a framework's, whose own line says little. */
static void add_region(struct census *census, const struct region *region)
{
    uint64_t size = region->end - region->start, in_tensors = 0;

    for (struct interval *at = intervals_first(census->model->tensors.tree, region->start, region->end); at;
         at = intervals_next(at, region->start, region->end)) {
        uint64_t bytes = MIN(at->end, region->end) - MAX(at->start, region->start);

        add_holder(census, &((const struct tensor *)at)->first_use, true, bytes);
        in_tensors += bytes;
    }
    if (in_tensors)
        census->holdings.cached += size - in_tensors;
    else
        add_holder(census, &region->lifetime.made, false, size);
    census->holdings.total += size;
}

/* Mapped memory is on no known device, and counts for any. */
static bool takes_room_on(const struct region *region, int device)
{
    if (device < 0)
        return region_is_on_host(region);
    if (region->kind == TRACE_MEMORY_POOL)
        return region->pool_context && region->pool_context->device == device;
    return region->kind == TRACE_MEMORY_DEVICE && (region->device == device || region->device < 0);
}

static void add_regions(struct census *census, const struct regions *regions)
{
    for (struct interval *at = intervals_first(regions->tree, 0, UINT64_MAX); at;
         at = intervals_next(at, 0, UINT64_MAX))
        if (region_is_alive((struct region *)at) && takes_room_on((struct region *)at, census->device))
            add_region(census, (struct region *)at);
}

static int largest_first(const void *left, const void *right)
{
    const struct holder *a = left, *b = right;

    return a->bytes != b->bytes ? COMPARE(b->bytes, a->bytes) : COMPARE(a->site.stack, b->site.stack);
}

struct holdings list_holders(struct checker *checker, int device, struct finding *finding)
{
    g_autoptr(GHashTable) by_stack = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    struct census census = {checker->model, device, .holders = by_stack};
    unsigned listed = 0;

    add_regions(&census, &checker->model->regions);
    add_regions(&census, &checker->model->mappings);

    g_autoptr(GList) holders = g_list_sort(g_hash_table_get_values(by_stack), largest_first);
    for (const GList *at = holders; at; at = at->next) {
        const struct holder *holder = at->data;

        if (listed++ >= MOST_LISTED) {
            census.holdings.unlisted += holder->bytes;
            continue;
        }
        g_autofree char *size = size_phrase(holder->bytes);
        finding_add_site(finding, "holder", &holder->site,
                         g_strdup_printf("%s in %" PRIu64 " %s%s", size, holder->count,
                                         holder->has_tensors ? "tensor" : "allocation",
                                         holder->count == 1 ? "" : "s"),
                         NULL);
    }
    return census.holdings;
}
