/* Threads as their user sees them. */
#ifndef ANALYZER_FINDINGS_THREADS_H
#define ANALYZER_FINDINGS_THREADS_H

#include "analyzer/findings/checker.h"

/* PyTorch runs backward() on a thread of its own for each device, while the caller waits. */
static inline bool is_on_autograd_thread(const struct checker *checker, const struct site *site)
{
    const char *name = trace_name(checker->model->trace, site->names.thread);

    return name && g_str_has_prefix(name, "pt_autograd_");
}

/* Whether two threads that the user made were involved. */
static inline bool crosses_threads(const struct checker *checker, const struct site *a, const struct site *b)
{
    return a->thread != b->thread && !is_on_autograd_thread(checker, a) && !is_on_autograd_thread(checker, b);
}

#endif
