#include "analyzer/cli/input.h"

#include "analyzer/cli/command.h"
#include "analyzer/read/call.h"

bool input_open(struct input *input, const char *path, const struct folders *folders)
{
    *input = (struct input){.activity = progress_add("opening")};

    struct trace *trace = open_trace_or_say(path);

    if (!trace) {
        progress_remove(input->activity);
        return false;
    }
    input->loaded = loaded_trace_new(trace);
    symbols_use_folders(input->loaded->symbols, folders);
    return true;
}

void input_close(struct input *input)
{
    progress_remove(input->activity);
    loaded_trace_free(input->loaded);
}

void input_announce(const struct input *input, const char *verb)
{
    progress_change(input->activity, (struct activity){verb, input->loaded->trace, input->loaded->kernels});
}

void input_announce_symbols(const struct input *input)
{
    progress_change(input->activity, (struct activity){.verb = "finding source lines"});
}

struct analysis *input_analyze(const struct input *input)
{
    input_announce(input, "analyzing");
    return analyze(input->loaded);
}

void input_read_all_kernels(const struct input *input,
                            void (*visit)(void *data, const struct call *launch, const struct footprint *),
                            void *data)
{
    input_announce(input, "reading kernels");
    kernel_reader_load_all(input->loaded->kernels);
    trace_rewind(input->loaded->trace);
    for (const struct call *call; (call = trace_next(input->loaded->trace));) {
        struct call action;

        if (call->head.record.op == TRACE_OP_GRAPH_NODE && call_decode_action(call, &action))
            call = &action;
        if (call->head.record.op != TRACE_OP_LAUNCH || call->head.result)
            continue;

        const struct footprint *footprint = kernel_reader_footprint(input->loaded->kernels, call);
        if (visit)
            visit(data, call, footprint);
    }
}
