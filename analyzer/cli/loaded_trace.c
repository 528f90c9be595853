#include "analyzer/cli/loaded_trace.h"

#include "analyzer/cli/command.h"
#include "analyzer/read/call.h"

bool subject_open(struct subject *subject, const char *path, const struct folders *folders)
{
    *subject = (struct subject){.activity = progress_add("opening")};
    subject->trace = open_trace_or_say(path);
    if (!subject->trace) {
        progress_remove(subject->activity);
        return false;
    }
    subject->symbols = symbols_new(subject->trace);
    symbols_use_folders(subject->symbols, folders);
    subject->kernels = kernel_reader_new(subject->trace);
    return true;
}

void subject_close(struct subject *subject)
{
    progress_remove(subject->activity);
    kernel_reader_free(subject->kernels);
    symbols_free(subject->symbols);
    trace_close(subject->trace);
}

void subject_announce(const struct subject *subject, const char *verb)
{
    progress_change(subject->activity, (struct activity){verb, subject->trace, subject->kernels});
}

void subject_announce_symbols(const struct subject *subject)
{
    progress_change(subject->activity, (struct activity){.verb = "finding source lines"});
}

struct analysis *subject_analyze(const struct subject *subject)
{
    subject_announce(subject, "analyzing");
    return analyze(subject->trace, subject->symbols, subject->kernels);
}

void subject_read_all_kernels(const struct subject *subject,
                              void (*visit)(void *data, const struct call *launch, const struct footprint *),
                              void *data)
{
    subject_announce(subject, "reading kernels");
    kernel_reader_load_all(subject->kernels);
    trace_rewind(subject->trace);
    for (const struct call *call; (call = trace_next(subject->trace));) {
        struct call action;

        if (call->head.record.op == TRACE_OP_GRAPH_NODE && call_decode_action(call, &action))
            call = &action;
        if (call->head.record.op != TRACE_OP_LAUNCH || call->head.result)
            continue;

        const struct footprint *footprint = kernel_reader_footprint(subject->kernels, call);
        if (visit)
            visit(data, call, footprint);
    }
}
