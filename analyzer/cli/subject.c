#include "analyzer/cli/subject.h"

#include "analyzer/cli/command.h"
#include "analyzer/read/call.h"

bool subject_open(struct subject *subject, const char *path)
{
    struct trace *trace = open_trace_or_say(path);

    if (trace)
        *subject = (struct subject){trace, symbols_new(trace), kernel_reader_new(trace)};
    return trace;
}

void subject_close(struct subject *subject)
{
    kernel_reader_free(subject->kernels);
    symbols_free(subject->symbols);
    trace_close(subject->trace);
}

struct analysis *subject_analyze(const struct subject *subject)
{
    return analyze(subject->trace, subject->symbols, subject->kernels);
}

void subject_read_all_kernels(const struct subject *subject,
                              void (*visit)(void *data, const struct call *launch, const struct footprint *),
                              void *data)
{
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
