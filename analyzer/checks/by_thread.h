/* The state of a check whose verdict depends on what the thread does next. */
#ifndef ANALYZER_CHECKS_BY_THREAD_H
#define ANALYZER_CHECKS_BY_THREAD_H

#include "analyzer/checks/check.h"

struct by_thread {
    struct checker *checker;
    GHashTable *unsettled; /* at most one for each thread */
};

static inline void *by_thread_start(struct checker *checker)
{
    struct by_thread state = {checker, g_hash_table_new_full(NULL, NULL, NULL, g_free)};

    return g_memdup2(&state, sizeof state);
}

static inline void by_thread_put(struct by_thread *state, const struct step *step, const void *item,
                                 size_t size)
{
    g_hash_table_insert(state->unsettled, GUINT_TO_POINTER(step->site.thread), g_memdup2(item, size));
}

static inline void *by_thread_get(const struct by_thread *state, const struct step *step)
{
    return g_hash_table_size(state->unsettled)
               ? g_hash_table_lookup(state->unsettled, GUINT_TO_POINTER(step->site.thread))
               : NULL;
}

static inline void by_thread_remove(struct by_thread *state, const struct step *step)
{
    g_hash_table_remove(state->unsettled, GUINT_TO_POINTER(step->site.thread));
}

/* Reports what is left, and frees the state. */
static inline void by_thread_finish(struct by_thread *state, void (*report)(struct checker *, void *item))
{
    GHashTableIter at;
    void *item;

    for (g_hash_table_iter_init(&at, state->unsettled); g_hash_table_iter_next(&at, NULL, &item);)
        report(state->checker, item);
    g_hash_table_unref(state->unsettled);
    g_free(state);
}

#endif
