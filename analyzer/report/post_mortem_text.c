#include "analyzer/report/post_mortem_text.h"

#include "analyzer/base/compare.h"
#include "analyzer/report/processes.h"
#include "analyzer/report/site_text.h"

#include <inttypes.h>

enum {
    MOST_PROCESSES = 16,
    MOST_CALLS = 8
};

#define SHORTEST_SECONDS 0.001

char *describe_ending(const struct reported_trace *trace)
{
    if (trace->state == PROCESS_EXITED)
        return NULL;
    if (trace->state == PROCESS_RUNNING)
        return g_strdup("is still running");
    if (trace->state == PROCESS_UNKNOWN)
        return g_strdup("did not exit cleanly, or was still running when this trace was taken");
    if (trace->signal)
        return g_strdup_printf("did not exit cleanly: killed by signal %d (%s)", trace->signal,
                               g_strsignal(trace->signal));
    if (trace->exit_status >= 0)
        return g_strdup_printf("did not exit cleanly: ended with status %d, by _exit or after an exec",
                               trace->exit_status);
    return g_strdup("did not exit cleanly");
}

/* Equal strings have one address. */
static gboolean is_same_line(const void *left, const void *right)
{
    const struct reported_site *a = left, *b = right;

    return a->stack_id == b->stack_id && a->kernel == b->kernel && a->place == b->place &&
           a->thread == b->thread && a->count == b->count;
}

static bool is_same_work(const struct reported_work *a, const struct reported_work *b)
{
    if (a->sites->len != b->sites->len || a->omitted != b->omitted)
        return false;
    for (size_t i = 0; i < a->sites->len; i++)
        if (!is_same_line(a->sites->pdata[i], b->sites->pdata[i]))
            return false;
    return true;
}

static void write_work(const char *heading, const struct reported_work *work, const struct look *look,
                       FILE *out)
{
    write_line(out, "  %s%s:", heading, work->sites->len > 1 ? ", head of the chain first" : "");
    write_sites(work->sites, look, out);
    if (work->omitted)
        write_line(out, INDENT "and %" PRIu64 " more", work->omitted);
}

/* The first of the calls before `end` that waits for just this work, or NULL. */
static const struct reported_call *waiter_for(const struct reported_trace *trace, size_t end,
                                              const struct reported_work *work)
{
    for (size_t i = 0; i < end; i++) {
        const struct reported_call *call = trace->open_calls->pdata[i];

        if (is_same_work(&call->awaited, work))
            return call;
    }
    return NULL;
}

static void write_call_heading(const struct reported_call *call, bool is_running, FILE *out)
{
    g_autoptr(GString) line = g_string_new(NULL);
    g_autofree char *thread = describe_thread(call->site);
    bool is_timed = call->seconds >= SHORTEST_SECONDS;

    g_string_printf(line, "%s %s %s %s", thread,
                    is_timed ? (is_running ? "has been" : "had been") : (is_running ? "is" : "was"),
                    call->is_polling ? "polling with" : "in", call->site->call);
    if (is_timed)
        g_string_append_printf(line, " for %s%.*f s", is_running ? "" : "at least ",
                               call->seconds < 1 ? 3 : 1, call->seconds);
    if (call->is_polling)
        g_string_append(line, ", or outside CUDA since it was told \"not ready\"");
    write_wrapped(out, "  ", line->str);
}

static void write_call(const struct reported_trace *trace, size_t index, const struct look *look, FILE *out)
{
    const struct reported_call *call = trace->open_calls->pdata[index];
    const struct reported_call *alike = waiter_for(trace, index, &call->awaited);
    const char *verb = call->is_wait ? "waiting for" : "perhaps waiting for";
    g_autoptr(GPtrArray) site = g_ptr_array_new();

    g_ptr_array_add(site, call->site);
    write_call_heading(call, trace->state == PROCESS_RUNNING, out);
    write_sites(site, look, out);
    if (!call->awaited.sites->len)
        write_line(out, "  the trace shows no unfinished work ahead of it");
    else if (alike)
        write_line(out, "  %s the same work as thread %" PRIu32, verb, alike->site->thread);
    else
        write_work(verb, &call->awaited, look, out);
}

static bool is_shown(const struct reported_trace *trace, size_t calls, const struct reported_site *site)
{
    for (size_t i = 0; i < calls; i++) {
        const struct reported_call *call = trace->open_calls->pdata[i];

        if (g_ptr_array_find_with_equal_func(call->awaited.sites, site, is_same_line, NULL))
            return true;
    }
    return false;
}

/* Leaves out what the first `calls` open calls have shown. */
static void write_unfinished(const struct reported_trace *trace, size_t calls, const struct look *look,
                             FILE *out)
{
    const GPtrArray *all = trace->unfinished.sites;
    g_autoptr(GPtrArray) rest = g_ptr_array_new();

    for (size_t i = 0; i < all->len; i++)
        if (!is_shown(trace, calls, all->pdata[i]))
            g_ptr_array_add(rest, all->pdata[i]);
    if (rest->len)
        write_work(rest->len < all->len ? "other work not seen to finish" : "work not seen to finish",
                   &(struct reported_work){rest, trace->unfinished.omitted}, look, out);
}

static void write_post_mortem(const GPtrArray *group, const struct look *look, FILE *out)
{
    const struct reported_trace *trace = group->pdata[0];
    g_autofree char *ending = describe_ending(trace);
    g_autofree char *process = describe_group(group);
    size_t listed = MIN(trace->open_calls->len, MOST_CALLS);
    uint64_t omitted = trace->open_calls->len - listed + trace->omitted_calls;

    write_line(out, "%s, %s", process, ending);
    if (group->len > 1)
        write_line(out, "  they stand at the same place; this is rank %" PRIu32, trace->rank);
    if (trace->lost)
        write_line(out, "  the oldest events are lost, and with them any work that was queued that early");
    else if (!listed)
        write_line(out, "  no thread %s in a CUDA call", trace->state == PROCESS_RUNNING ? "is" : "was");
    for (size_t i = 0; i < listed; i++)
        write_call(trace, i, look, out);
    if (omitted)
        write_line(out, "  and %" PRIu64 " more thread%s in CUDA calls", omitted, plural(omitted));
    write_unfinished(trace, listed, look, out);
    fputc('\n', out);
}

static void append_lines(GString *state, const GPtrArray *sites)
{
    for (size_t i = 0; i < sites->len; i++)
        g_string_append_printf(state, " %s", ((const struct reported_site *)sites->pdata[i])->key);
}

/* Lines alone: times, threads and counts differ between ranks that are stuck in the same way. */
static char *standing_key(const struct reported_trace *trace)
{
    g_autofree char *ending = describe_ending(trace);
    GString *state = g_string_new(ending);

    for (size_t i = 0; i < trace->open_calls->len; i++) {
        const struct reported_call *call = trace->open_calls->pdata[i];

        g_string_append_printf(state, "\n%s:", call->site->key);
        append_lines(state, call->awaited.sites);
    }
    append_lines(g_string_append_c(state, '\n'), trace->unfinished.sites);
    return g_string_free(state, FALSE);
}

static int smallest_first(const void *left, const void *right)
{
    return COMPARE((*(const GPtrArray *const *)left)->len, (*(const GPtrArray *const *)right)->len);
}

/* The footer names every process that did not exit cleanly, so one that left nothing open needs no more. */
void write_post_mortems(const struct report *report, const struct look *look, FILE *out)
{
    g_autoptr(GPtrArray) open = g_ptr_array_new();
    size_t omitted = 0;

    for (size_t i = 0; i < report->traces->len; i++) {
        struct reported_trace *trace = report->traces->pdata[i];

        if (trace->open_calls->len || trace->unfinished.sites->len)
            g_ptr_array_add(open, trace);
    }
    g_autoptr(GPtrArray) groups = group_ranks(open, standing_key);

    /* The rank that is unlike the others is the one to look at. */
    g_ptr_array_sort(groups, smallest_first);
    for (size_t i = 0; i < groups->len; i++) {
        if (i < MOST_PROCESSES)
            write_post_mortem(groups->pdata[i], look, out);
        else
            omitted += ((const GPtrArray *)groups->pdata[i])->len;
    }
    if (omitted) {
        write_line(out, "and %zu more with calls or work left open; --format json lists them", omitted);
        fputc('\n', out);
    }
}
