#include "analyzer/findings/race_cause.h"

#include "analyzer/findings/messages.h"
#include "analyzer/findings/threads.h"
#include "analyzer/model/order/copy_batches.h"

struct race {
    struct checker *checker;
    struct finding *finding;
    const struct operation *earlier, *later;
    const char *first, *second; /* their streams' names */
};

static bool came_after(const struct moment *moment, const struct operation *operation)
{
    return moment->site.thread && moment->tick >= operation->tick;
}

static const char *blame(const struct race *race, const struct site *site)
{
    finding_add_site(race->finding, "cause", site, NULL, NULL);
    return call_name(race->checker, site);
}

static char *mistaken_wait(const struct race *race)
{
    const struct timeline_history *first = &race->earlier->timeline->history;
    const struct timeline_history *second = &race->later->timeline->history;

    if (race->earlier->tick <= race->earlier->timeline->waited.tick &&
        !race->earlier->timeline->waited_by_function)
        return g_strdup_printf("only %s comes between them; it waits today, but CUDA does not promise that",
                               blame(race, &race->earlier->timeline->waited.site));
    if (second->empty_wait.site.thread && second->empty_wait.tick >= second->wait.tick)
        return g_strdup_printf(
            "%s was given an event that had not been recorded yet, so it waited for nothing",
            blame(race, &second->empty_wait.site));
    if (came_after(&first->not_ready, race->earlier))
        return g_strdup_printf("%s answered that %s was not ready; a query does not wait",
                               blame(race, &first->not_ready.site), race->first);
    if (second->awaited == race->earlier->timeline && second->awaited_start &&
        came_after(&second->awaited_record, race->earlier))
        return g_strdup_printf("%s waits for the launch completion event of %s, which fires when the kernel "
                               "starts, not when it ends",
                               race->second, blame(race, &second->awaited_record.site));
    if (second->awaited == race->earlier->timeline && came_after(&second->wait, race->earlier))
        return g_strdup_printf("%s waits for an event, but its %s came before the %s on %s", race->second,
                               blame(race, &second->awaited_record.site), operation_noun(race->earlier),
                               race->first);
    if (came_after(&first->destroyed, race->earlier))
        return g_strdup_printf("%s does not wait for the work of %s", blame(race, &first->destroyed.site),
                               race->first);
    if (came_after(&first->recorded, race->earlier))
        return g_strdup_printf("%s marks the end of the %s on %s, but %s does not wait for that event",
                               blame(race, &first->recorded.site), operation_noun(race->earlier), race->first,
                               race->second);
    return NULL;
}

static bool is_default(const struct operation *operation)
{
    return operation->stream.kind == STREAM_LEGACY || operation->stream.kind == STREAM_PER_THREAD;
}

static char *missing_wait(const struct race *race)
{
    const struct operation *earlier = race->earlier, *later = race->later;
    GString *why = g_string_new(NULL);

    g_string_printf(why, "nothing waited for %s between the two calls", race->first);
    if (operation_kind(earlier) != TRACE_OP_LAUNCH && !earlier->replay.tick &&
        !(earlier->call.head.flags & TRACE_CALL_ASYNC))
        g_string_append_printf(why, "; this %s can return before the device memory is written",
                               call_name(race->checker, &earlier->site));
    if (earlier->stream.context != later->stream.context)
        g_string_append(why, "; streams of different contexts never wait for each other");
    else if (earlier->stream.kind == STREAM_PER_THREAD && later->stream.kind == STREAM_PER_THREAD)
        g_string_append(why, "; each thread has a default stream of its own");
    else if (is_default(earlier) || is_default(later))
        g_string_append(why, earlier->stream.kind == STREAM_LEGACY || later->stream.kind == STREAM_LEGACY
                                 ? "; the default stream and a non-blocking stream do not wait for each other"
                                 : "; a per-thread default stream does not wait for other streams");
    if (crosses_threads(race->checker, &earlier->site, &later->site))
        g_string_append(why, "; a host lock orders the calls, not the work that they queue");
    return g_string_free(why, false);
}

static char *fix_for(const struct race *race, struct remedy *remedy)
{
    const struct site *site = &race->later->site;

    if (operation_kind(race->later) == TRACE_OP_FREE) {
        *remedy = (struct remedy){REMEDY_EVENT, {"record", "wait"}};
        return g_strdup_printf(
            "free it on %s, or make %s wait for an event recorded there after the last use", race->first,
            race->second);
    }
    if (crosses_threads(race->checker, &race->earlier->site, site)) {
        *remedy = (struct remedy){
            REMEDY_HAND_OVER,
            {in_terms_of(race->checker, site, "cudaStreamSynchronize", "cuStreamSynchronize")}};
        return g_strdup_printf(
            "%s(%s) in thread %u before it hands the buffer over, or record an event there and "
            "wait for it in thread %u",
            remedy->steps[0], race->first, race->earlier->site.thread, site->thread);
    }
    *remedy = (struct remedy){REMEDY_EVENT,
                              {in_terms_of(race->checker, site, "cudaEventRecord", "cuEventRecord"),
                               in_terms_of(race->checker, site, "cudaStreamWaitEvent", "cuStreamWaitEvent")}};
    return g_strdup_printf(
        "%s(event, %s) after the earlier %s, then %s(%s, event) before the later %s; or queue "
        "both on one stream",
        remedy->steps[0], race->first, operation_noun(race->earlier), remedy->steps[1], race->second,
        operation_noun(race->later));
}

static bool in_one_batch(const struct operation *a, const struct operation *b)
{
    return is_batch_member(&a->call) && is_batch_member(&b->call) && a->site.thread == b->site.thread &&
           a->stream.context == b->stream.context && a->call.copy.stream == b->call.copy.stream;
}

static void explain_race(struct checker *checker, struct finding *finding, const struct operation *earlier,
                         const struct operation *later)
{
    g_autofree char *first = stream_name(&earlier->stream);
    g_autofree char *second = stream_name(&later->stream);
    struct race race = {checker, finding, earlier, later, first, second};

    if (in_one_replay(earlier, later)) {
        finding->why =
            g_strdup("no path of edges joins the two nodes, and inside a graph only edges order work");
        finding->fix = g_strdup("add a dependency between the nodes; in a capture, record an event after one "
                                "and wait for it before the other");
        finding->remedy.kind = REMEDY_DEPENDENCY;
        return;
    }
    if (is_early_read(later)) {
        finding->why =
            g_strdup("the copy's srcAccessOrder lets it read its source ahead of its stream, and of "
                     "all that the stream waits for");
        finding->fix = g_strdup_printf("ask for the source in stream order, or synchronize %s first", first);
        return;
    }
    if (in_one_batch(earlier, later)) {
        finding->why = g_strdup("the copies of a batch run in any order");
        finding->fix = g_strdup("put the copy that depends on the other in a later batch");
        return;
    }
    finding->why = mistaken_wait(&race);
    if (!finding->why)
        finding->why = missing_wait(&race);
    finding->fix = fix_for(&race, &finding->remedy);
}

static char *message_for(const struct checker *checker, const struct placed_access *earlier,
                         const struct placed_access *later)
{
    if (operation_kind(later->operation) == TRACE_OP_FREE &&
        operation_kind(earlier->operation) != TRACE_OP_ALLOCATE)
        return g_strdup_printf("memory is freed on one stream while a %s on another %s it",
                               operation_noun(earlier->operation), access_verb(earlier));
    if (operation_kind(earlier->operation) == TRACE_OP_ALLOCATE)
        return g_strdup_printf("a %s is not ordered after the allocation of its memory on another stream",
                               operation_noun(later->operation));
    if (in_one_replay(earlier->operation, later->operation))
        return g_strdup_printf("a %s in a graph %s a buffer while a %s on another branch %s it",
                               operation_noun(later->operation), access_verb(later),
                               operation_noun(earlier->operation), access_verb(earlier));
    if (is_early_read(later->operation))
        return g_strdup_printf("a copy may read its source while an earlier %s %s it",
                               operation_noun(earlier->operation), access_verb(earlier));
    if (in_one_batch(earlier->operation, later->operation))
        return g_strdup_printf("within one batch, a copy %s a buffer while another %s it", access_verb(later),
                               access_verb(earlier));
    if (crosses_threads(checker, &earlier->operation->site, &later->operation->site))
        return g_strdup_printf("one thread's %s %s a buffer while another's %s %s it",
                               operation_noun(later->operation), access_verb(later),
                               operation_noun(earlier->operation), access_verb(earlier));
    return g_strdup_printf("a %s %s a buffer while a %s on another stream %s it",
                           operation_noun(later->operation), access_verb(later),
                           operation_noun(earlier->operation), access_verb(earlier));
}

static void doubt_for_overlap(struct checker *checker, struct finding *finding,
                              const struct conflict *conflict, enum overlap overlap)
{
    bool is_bounded = (conflict->earlier->access.is_bound && !conflict->earlier->is_implied) ||
                      (conflict->later->access.is_bound && !conflict->later->is_implied);

    if (overlap == OVERLAP_UNKNOWN_MEMORY)
        finding_downgrade(
            finding, "the memory is in no known allocation; unless it is the device runtime's, which keeps "
                     "order itself, the race is real");
    else if (overlap != OVERLAP_PROVEN)
        finding_downgrade(finding,
                          "which bytes the kernel touches is not known, only %s; if it "
                          "touches those that the other does, the race is real%s",
                          is_bounded ? "a range that holds them" : "the pointer that it was given",
                          exact_mode_advice(checker));
}

bool is_on_reused_block(const struct conflict *conflict)
{
    const struct tensor *earlier = conflict->earlier->tensor, *later = conflict->later->tensor;

    return earlier && later && !earlier->is_alive && earlier != later;
}

void describe_race(struct checker *checker, struct finding *finding, const struct conflict *conflict,
                   enum overlap overlap)
{
    const struct placed_access *earlier = conflict->earlier, *later = conflict->later;

    finding->message = message_for(checker, earlier, later);
    finding->evidence = evidence_name(MIN(earlier->access.evidence, later->access.evidence));
    finding_add_access(checker, finding, later);
    finding_add_access(checker, finding, earlier);
    finding_add_site(finding, "replay", &later->operation->replay.site, NULL, NULL);
    if (!in_one_replay(earlier->operation, later->operation))
        finding_add_site(finding, "replay", &earlier->operation->replay.site, NULL, NULL);
    if (earlier->tensor || later->tensor)
        finding_set_tensor(finding, earlier->tensor ? earlier->tensor : later->tensor);
    else
        finding_set_memory(finding, later->region);
    if (is_on_reused_block(conflict))
        explain_reuse(finding, earlier->operation, earlier->tensor);
    else
        explain_race(checker, finding, earlier->operation, later->operation);
    doubt_for_overlap(checker, finding, conflict, overlap);
}

void explain_reuse(struct finding *finding, const struct operation *user, const struct tensor *tensor)
{
    g_autofree char *stream = stream_name(&user->stream);
    g_autofree char *owner =
        tensor->owner.context ? stream_name(&tensor->owner) : g_strdup("the stream that allocated it");
    bool is_race = finding->rule != RULE_TENSOR_DIED_IN_USE;

    finding->why = g_strdup_printf(
        "the tensor was freed before the %s on %s had finished, and the caching allocator %s its block to "
        "a new tensor; it waits only for %s, and for those named with record_stream",
        operation_noun(user), stream, is_race ? "gave" : "may give", owner);
    finding->fix = g_strdup_printf(
        "call tensor.record_stream(%s) before the last reference goes, or keep the tensor until %s "
        "has waited for that stream with wait_stream",
        stream, owner);
    finding->remedy = (struct remedy){REMEDY_EVENT, {"record", "wait"}};
    finding->has_framework_fix = true;
}
