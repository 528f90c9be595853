#include "analyzer/kernel/reuse.h"

#include "analyzer/base/address.h"
#include "analyzer/kernel/cache.h"

#include <string.h>

enum {
    MOST_BYTES = 32 << 20,
    MOST_WAYS = 32, /* in which launches of one shape depend on their arguments */
};

/* Each access starts at its distance from a word of the arguments. */
struct precedent {
    struct footprint *footprint;
    GArray *anchors;
};

static void precedent_free(void *data)
{
    struct precedent *precedent = data;

    g_free(precedent->footprint);
    g_array_unref(precedent->anchors);
    g_free(precedent);
}

struct reuse reuse_new(void)
{
    return (struct reuse){.shapes = table_new((GDestroyNotify)g_ptr_array_unref),
                          .precedents = table_new(precedent_free)};
}

void reuse_clear(struct reuse *reuse)
{
    table_clear(&reuse->shapes);
    table_clear(&reuse->precedents);
}

static uint64_t word_at(const struct trace_launch *launch, const unsigned char *arguments, unsigned index)
{
    uint64_t word = 0;

    memcpy(&word, arguments + 8 * index, MIN(sizeof word, launch->argument_bytes - 8 * index));
    return word;
}

static uint64_t precedent_key(uint64_t key, const GArray *dependencies, const struct trace_launch *launch,
                              const unsigned char *arguments)
{
    for (unsigned i = 0; i < dependencies->len; i++) {
        const struct dependency *on = &g_array_index(dependencies, struct dependency, i);
        uint64_t word = word_at(launch, arguments, on->word);
        unsigned kind = on->on_kind ? 1 + !word + 2 * may_be_address(word) + 4 * resembles_address(word) : 0;

        key = hash_pair(word & on->mask, hash_pair(on->mask, hash_pair((uint64_t)on->word << 8 | kind, key)));
    }
    return key;
}

static struct footprint *moved(const struct footprint *footprint, const GArray *anchors,
                               const struct trace_launch *launch, const unsigned char *arguments,
                               int direction)
{
    struct footprint *copy =
        g_memdup2(footprint, sizeof *footprint + footprint->count * sizeof *footprint->accesses);

    for (unsigned i = 0; i < copy->count; i++)
        copy->accesses[i].extent.start +=
            direction * word_at(launch, arguments, g_array_index(anchors, uint32_t, i));
    return copy;
}

static gboolean is_same_way(const void *left, const void *right)
{
    const GArray *a = left, *b = right;

    return a->len == b->len && (!a->len || !memcmp(a->data, b->data, a->len * sizeof(struct dependency)));
}

static void add_way(struct reuse *reuse, uint64_t shape, GArray *dependencies)
{
    GPtrArray *ways = table_get(&reuse->shapes, shape);

    if (!ways)
        table_set(&reuse->shapes, shape,
                  ways = g_ptr_array_new_with_free_func((GDestroyNotify)g_array_unref));
    if (g_ptr_array_find_with_equal_func(ways, dependencies, is_same_way, NULL))
        return;
    g_ptr_array_insert(ways, 0, g_array_ref(dependencies));
    g_ptr_array_set_size(ways, MIN(ways->len, MOST_WAYS));
    reuse->bytes += sizeof *ways + dependencies->len * sizeof(struct dependency);
}

struct footprint *reuse_footprint(struct reuse *reuse, struct program *program,
                                  const struct trace_kernel *kernel, const struct trace_launch *launch,
                                  const unsigned char *arguments)
{
    uint64_t shape = shape_key(kernel, launch);
    const GPtrArray *ways = table_get(&reuse->shapes, shape);

    for (unsigned i = 0; ways && i < ways->len; i++) {
        const struct precedent *precedent =
            table_get(&reuse->precedents, precedent_key(shape, ways->pdata[i], launch, arguments));

        if (precedent)
            return moved(precedent->footprint, precedent->anchors, launch, arguments, 1);
    }
    if (reuse->bytes > MOST_BYTES) {
        reuse_clear(reuse);
        *reuse = reuse_new();
    }

    struct derivation derivation = program_derive(program, kernel, launch, arguments);
    struct precedent precedent = {moved(derivation.footprint, derivation.anchors, launch, arguments, -1),
                                  derivation.anchors};

    table_set(&reuse->precedents, precedent_key(shape, derivation.dependencies, launch, arguments),
              g_memdup2(&precedent, sizeof precedent));
    add_way(reuse, shape, derivation.dependencies);
    g_array_unref(derivation.dependencies);
    reuse->bytes += (derivation.footprint->count + 2) * sizeof(struct access);
    reuse->executions++;
    return derivation.footprint;
}
