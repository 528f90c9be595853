/* Gives findings on PyTorch's autograd thread, which runs no Python, the line that called backward(). */
#include "analyzer/checks/check.h"
#include "analyzer/findings/threads.h"
#include "analyzer/symbols/packages.h"

/* The caller waits inside backward(), so its own last CUDA call shows where it is. */
enum stack_kind {
    NOT_LOOKED_AT,
    WITHOUT_PYTHON,
    IN_PYTHON,
    IN_BACKWARD,
};

struct caller {
    struct site site;
    enum stack_kind kind;
    uint64_t since; /* the stamp of the first call that the autograd thread made for it */
};

struct autograd {
    struct checker *checker;
    GHashTable *stack_kinds;
    struct caller latest;
    GArray *callers; /* a new one only when the line changes */
};

/* Asks only for Python's frames, since native ones would have their binaries read. */
static enum stack_kind look_at_stack(struct symbols *symbols, uint32_t stack)
{
    static const char *const backward_functions[] = {"_make_grads", "_engine_run_backward", NULL};
    enum stack_kind kind = WITHOUT_PYTHON;
    size_t count = 0;
    const uint64_t *frames = trace_stack(symbols_trace(symbols), stack, &count);

    for (size_t i = 0; frames && i < count && kind != IN_BACKWARD; i++) {
        if (trace_frame_module(frames[i]) != TRACE_SCRIPT_MODULE)
            continue;

        const char *function = g_array_index(symbols_of_frame(symbols, frames[i]), struct frame, 0).function;

        kind = function && g_strv_contains(backward_functions, function) ? IN_BACKWARD : IN_PYTHON;
    }
    return kind;
}

static void note_caller(struct autograd *autograd, const struct site *site)
{
    void *key = GUINT_TO_POINTER(site->stack);
    enum stack_kind kind = GPOINTER_TO_UINT(g_hash_table_lookup(autograd->stack_kinds, key));

    if (kind == NOT_LOOKED_AT) {
        kind = look_at_stack(autograd->checker->symbols, site->stack);
        g_hash_table_insert(autograd->stack_kinds, key, GUINT_TO_POINTER(kind));
    }
    /* A data loader's thread goes on meanwhile. */
    if (kind != WITHOUT_PYTHON &&
        (kind >= autograd->latest.kind || site->thread == autograd->latest.site.thread))
        autograd->latest = (struct caller){*site, kind, 0};
}

static void note_call(void *state, const struct step *step)
{
    struct autograd *autograd = state;
    GArray *callers = autograd->callers;

    if (!is_on_autograd_thread(autograd->checker, &step->site)) {
        note_caller(autograd, &step->site);
    } else if (!callers->len || g_array_index(callers, struct caller, callers->len - 1).site.stack !=
                                    autograd->latest.site.stack) {
        autograd->latest.since = step->site.stamp;
        g_array_append_val(callers, autograd->latest);
    }
}

static const struct caller *caller_of(const struct autograd *autograd, const struct site *site)
{
    for (guint i = autograd->callers->len; i-- && is_on_autograd_thread(autograd->checker, site);)
        if (g_array_index(autograd->callers, struct caller, i).since <= site->stamp)
            return &g_array_index(autograd->callers, struct caller, i);
    return NULL;
}

/* With a gradient given, backward() makes no call itself, and only an earlier line is known. */
static void add_callers(const struct autograd *autograd, struct finding *finding)
{
    const struct caller *added = NULL;

    for (guint i = 0, count = MIN(finding->sites->len, 2); i < count; i++) {
        const struct caller *caller =
            caller_of(autograd, &g_array_index(finding->sites, struct finding_site, i).site);

        if (!caller || caller == added || caller->kind == NOT_LOOKED_AT)
            continue;
        added = caller;
        g_array_append_vals(finding->sites,
                            &(struct finding_site){.role = "from",
                                                   .site = caller->site,
                                                   .python_call = caller->kind == IN_BACKWARD
                                                                      ? "backward()"
                                                                      : "a backward() after this line"},
                            1);
    }
}

static void *start(struct checker *checker)
{
    if (!trace_has_python_frames(checker->model->trace))
        return NULL;

    struct autograd autograd = {checker, g_hash_table_new(NULL, NULL),
                                .callers = g_array_new(false, false, sizeof(struct caller))};

    return g_memdup2(&autograd, sizeof autograd);
}

static void finish(void *state)
{
    struct autograd *autograd = state;
    const GPtrArray *findings = autograd->checker->findings.list;

    for (guint i = 0; i < findings->len; i++)
        add_callers(autograd, findings->pdata[i]);
    g_array_unref(autograd->callers);
    g_hash_table_unref(autograd->stack_kinds);
    g_free(autograd);
}

const struct check autograd_check = {start, {.call = note_call}, .finish = finish};
