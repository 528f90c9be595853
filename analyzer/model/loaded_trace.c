#include "analyzer/model/loaded_trace.h"

#include "analyzer/model/memory/measured.h"

struct loaded_trace *loaded_trace_new(struct trace *trace)
{
    struct loaded_trace loaded = {trace, symbols_new(trace), kernel_reader_new(trace), NULL};

    return g_memdup2(&loaded, sizeof loaded);
}

void loaded_trace_free(struct loaded_trace *loaded)
{
    measurements_free(loaded->measurements);
    kernel_reader_free(loaded->kernels);
    symbols_free(loaded->symbols);
    trace_close(loaded->trace);
    g_free(loaded);
}

void loaded_trace_collect_measurements(struct loaded_trace *loaded)
{
    if (!loaded->measurements)
        loaded->measurements = measurements_collect(loaded->trace);
}

struct model *loaded_trace_begin_pass(const struct loaded_trace *loaded, struct observer observer)
{
    struct model *model = model_new(loaded->trace, loaded->symbols, loaded->kernels, observer);

    model->measurements = loaded->measurements;
    trace_rewind(loaded->trace);
    return model;
}
