/* A kernel's fault surfaces in some later call. This names the kernels that may have caused it. */
#include "analyzer/base/compare.h"
#include "analyzer/checks/check.h"
#include "analyzer/findings/fault_blame.h"
#include "analyzer/findings/messages.h"
#include "analyzer/findings/unfinished.h"

#include <cuda.h>
#include <inttypes.h>
#include <string.h>

/* The driver's queues hold about a thousand launches, so older ones had most likely finished. */
enum {
    MOST_EXAMINED = 4096
};

/* The first call that returned the error. */
struct surfaced_fault {
    struct site site;
    uint64_t exit;
    const char *name;
    const struct context *context;
    char *place;
    struct suspicion suspicion; /* if it is a launch */
    bool is_narrowed;           /* markers tell which work was in flight */
};

struct faults {
    struct checker *checker;
    int result;                      /* what every call returns until there is a new context */
    struct surfaced_fault *surfaced; /* not reported yet, or NULL */
};

static const struct bad_launch *as_bad_launch(struct faults *faults, const struct work *work)
{
    const struct bad_launch *launch = last_bad_launch(faults->checker, &work->site);
    int fault = faults->result;
    bool may_explain = fault != CUDA_ERROR_ASSERT && fault != CUDA_ERROR_LAUNCH_TIMEOUT;

    return may_explain && launch && launch->tick == work->tick ? launch : NULL;
}

static struct suspicion examine(struct faults *faults, const struct work *work)
{
    const struct bad_launch *bad = as_bad_launch(faults, work);

    if (bad && bad->parameter < 0)
        return (struct suspicion){NEAR_CERTAIN, g_strdup_printf("an address that it uses %s", bad->reason)};
    if (bad)
        return (struct suspicion){bad->is_proven ? NEAR_CERTAIN : LIKELY,
                                  g_strdup_printf("argument %d %s", bad->parameter + 1, bad->reason)};
    if (!work->operation)
        return (struct suspicion){UNREMARKABLE, g_strdup("whose kernels are not known")};
    return suspicion_of(faults->checker, faults->result, &work->operation->call, work->operation);
}

/* Among equals the newest: a fault ends all work at once, and the next call reports it. */
static int likeliest_first(const void *left, const void *right)
{
    const struct work *a = left, *b = right;

    if (a->rank != b->rank)
        return (int)b->rank - (int)a->rank;
    return a->standing != b->standing ? COMPARE(b->standing, a->standing) : COMPARE(b->tick, a->tick);
}

static bool runs_kernels(struct checker *checker, const struct work *work)
{
    if (work->operation)
        return operation_kind(work->operation) == TRACE_OP_LAUNCH;
    return strstr(call_name(checker, &work->site), "GraphLaunch");
}

/* With `context` NULL, those of all. */
static GArray *kernels_in_flight(struct checker *checker, const struct context *context, bool heeds_markers)
{
    g_autoptr(GArray) all = unfinished_work(checker->model, context ? &context->all : NULL);
    GArray *kernels = g_array_new(false, false, sizeof(struct work));

    for (unsigned i = 0; i < all->len; i++) {
        struct work work = g_array_index(all, struct work, i);

        work.detail = NULL;
        if (!heeds_markers)
            work.standing = WORK_UNKNOWN;
        if (runs_kernels(checker, &work) && may_be_running(&work))
            g_array_append_val(kernels, work);
    }
    return kernels;
}

/* The recorder reads the markers when a call of the driver fails. After any other, they may be out of date.
 */
static GArray *find_suspects(struct checker *checker, struct surfaced_fault *fault)
{
    fault->is_narrowed = checker->model->progress && fault->site.api;

    GArray *suspects = kernels_in_flight(checker, fault->context, fault->is_narrowed);
    if (suspects->len)
        return suspects;
    g_array_unref(suspects);
    return kernels_in_flight(checker, NULL, fault->is_narrowed);
}

static bool any_holds_up_marker(const GArray *suspects)
{
    for (unsigned i = 0; i < suspects->len; i++)
        if (g_array_index(suspects, struct work, i).standing != WORK_UNKNOWN)
            return true;
    return false;
}

static void clear_suspect(void *work)
{
    g_free((char *)((struct work *)work)->detail);
}

/* Of struct work, whose details it owns. */
static GArray *rank_suspects(struct faults *faults, struct surfaced_fault *fault)
{
    GArray *suspects = find_suspects(faults->checker, fault);

    g_array_set_clear_func(suspects, clear_suspect);
    g_array_sort(suspects, likeliest_first);
    for (unsigned i = 0; i < suspects->len; i++) {
        struct work *work = &g_array_index(suspects, struct work, i);

        if (i < MOST_EXAMINED || as_bad_launch(faults, work)) {
            struct suspicion suspicion = examine(faults, work);

            work->rank = suspicion.likelihood;
            work->detail = suspicion.reason;
        }
    }
    /* With CUDA_LAUNCH_BLOCKING=1, a launch returns its own fault. */
    if (fault->suspicion.reason && !any_holds_up_marker(suspects)) {
        struct work own = {fault->site, .detail = fault->suspicion.reason,
                           .rank = fault->suspicion.likelihood, .standing = WORK_UNKNOWN};

        g_array_append_val(suspects, own);
        fault->suspicion.reason = NULL;
    }
    g_array_sort(suspects, likeliest_first);
    return suspects;
}

static void mention_omitted(struct finding *finding, uint64_t omitted)
{
    if (omitted) {
        g_autofree char *why = finding->why;

        finding->why = g_strdup_printf("%s; launches in flight that are not listed: %" PRIu64, why, omitted);
    }
}

/* One root cause is one finding. */
static void confirm(struct checker *checker, const struct surfaced_fault *fault, struct finding *finding,
                    GArray *suspects)
{
    g_autofree char *why = finding->why;

    finding->severity = SEVERITY_ERROR;
    finding->why = g_strdup_printf("%.*s; %s then returned %s", (int)strcspn(why, ";"), why,
                                   call_name(checker, &fault->site), fault->name);
    finding_add_site(finding, "fault", &fault->site, NULL, NULL);
    mention_omitted(finding, list_work(finding->sites, "queued", g_array_remove_index(suspects, 0)));
}

static const char *ranking_phrase(const struct surfaced_fault *fault, const struct work *first,
                                  unsigned count)
{
    if (!first && fault->site.kernel)
        return "no other kernel was in flight, so it may be this launch's own";
    if (!first)
        return "the trace shows no kernel in flight";
    if (count == 1 && fault->is_narrowed && first->operation)
        return "progress markers show that this was the only kernel in flight";
    if (first->rank > UNREMARKABLE)
        return "the kernels in flight are listed likeliest first, which is no proof";
    return "no argument of the kernels in flight looks wrong, so the newest come first, and last those that "
           "their code clears";
}

static void report(struct faults *faults, const struct surfaced_fault *fault, const GArray *suspects)
{
    const struct work *first = suspects->len ? &g_array_index(suspects, struct work, 0) : NULL;
    struct finding *finding =
        findings_add(&faults->checker->findings,
                     (struct occurrence){RULE_DEVICE_FAULT, SEVERITY_ERROR, .site = &fault->site});

    if (!finding)
        return;
    finding->message = g_strdup_printf("a kernel faulted with %s", fault->name);
    finding->why = g_strdup_printf("%s only returned the error, as every later call will; %s",
                                   call_name(faults->checker, &fault->site),
                                   ranking_phrase(fault, first, suspects->len));
    finding->fix = g_strconcat(
        faults->result == CUDA_ERROR_ASSERT
            ? "the program's standard error names the assertion; check the inputs of the kernel that holds it"
            : "check the pointers and indexes of the kernels in flight; compute-sanitizer names the "
              "instruction",
        suspects->len > 1 ? "; `cudatrace run --markers all` tells kernels apart, outside graphs" : "", NULL);
    mention_omitted(finding, list_work(finding->sites, "queued", suspects));
    if (first && first->operation)
        finding_add_site(finding, "graph", &first->operation->replay.site, NULL, NULL);
    finding_add_site(finding, "call", &fault->site, NULL, g_strdup(fault->place));
}

/* Reports it once the call has returned: other threads launch meanwhile. `step` is NULL at the end. */
static void settle_fault(struct faults *faults, const struct step *step)
{
    struct surfaced_fault *fault = faults->surfaced;

    if (!fault || (step && step->call->head.entry < fault->exit))
        return;

    g_autoptr(GArray) suspects = rank_suspects(faults, fault);
    const struct bad_launch *bad =
        suspects->len ? as_bad_launch(faults, &g_array_index(suspects, struct work, 0)) : NULL;
    if (bad && bad->finding && faults->result == CUDA_ERROR_ILLEGAL_ADDRESS)
        confirm(faults->checker, fault, bad->finding, suspects);
    else
        report(faults, fault, suspects);
    g_free(fault->place);
    g_free(fault->suspicion.reason);
    g_clear_pointer(&faults->surfaced, g_free);
}

/* Every later call of the context returns it too. */
static bool is_fault(int result)
{
    return result == CUDA_ERROR_ILLEGAL_ADDRESS || result == CUDA_ERROR_LAUNCH_TIMEOUT ||
           result == CUDA_ERROR_ASSERT ||
           (result >= CUDA_ERROR_HARDWARE_STACK_ERROR && result <= CUDA_ERROR_LAUNCH_FAILED);
}

static bool explain_failure(void *state, const struct step *step)
{
    struct faults *faults = state;
    int result = step->call->head.result;

    if (!is_fault(result))
        return false;
    if (faults->result == result || faults->surfaced)
        return true;

    struct surfaced_fault fault = {
        .site = step->site,
        .exit = call_exit(step->call),
        .name = step_result_name(faults->checker, step),
        .context = root_of(step->stream ? step->stream->lifetime.context : step->context),
        .place = step->stream ? stream_place(&step->stream->label) : context_place(step->context),
    };
    if (step_op(step) == TRACE_OP_LAUNCH)
        fault.suspicion = suspicion_of(faults->checker, result, step->call, NULL);
    faults->result = result;
    faults->surfaced = g_memdup2(&fault, sizeof fault);
    return true;
}

static void note_call(void *state, const struct step *step)
{
    struct faults *faults = state;

    settle_fault(faults, step);
    if ((step_op(step) == TRACE_OP_PRIMARY_RETAIN || step_op(step) == TRACE_OP_CONTEXT_CREATE) &&
        !step->call->head.result && !faults->surfaced)
        faults->result = 0;
}

static void *start(struct checker *checker)
{
    return g_memdup2(&(struct faults){.checker = checker}, sizeof(struct faults));
}

static void finish(void *faults)
{
    settle_fault(faults, NULL);
    g_free(faults);
}

const struct check faults_check = {start, .observer.call = note_call, .explain_failure = explain_failure,
                                   .finish = finish};
