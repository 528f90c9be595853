#include "analyzer/views/call_line.h"

#include "analyzer/read/results.h"
#include "analyzer/report/lines.h"
#include "analyzer/views/amounts.h"
#include "analyzer/views/records.h"
#include "analyzer/views/values.h"

#include <inttypes.h>
#include <time.h>

const char *call_result_name(const struct call *call)
{
    if (call->head.flags & TRACE_CALL_NO_RESULT || !call->head.span)
        return NULL;
    return result_name(call->head.result, call->head.runtime_api);
}

static void append_time(GString *line, uint64_t nanoseconds)
{
    time_t seconds = (time_t)(nanoseconds / NS_PER_SECOND);
    struct tm local = {0};

    localtime_r(&seconds, &local);
    g_string_append_printf(line, "%02d:%02d:%02d.%06" PRIu64, local.tm_hour, local.tm_min, local.tm_sec,
                           nanoseconds % NS_PER_SECOND / NS_PER_US);
}

static void append_context(GString *line, const struct trace *trace, uint16_t id)
{
    const struct trace_context *context = trace_context(trace, id);

    if (!context)
        g_string_append(line, " ctx-/dev- ");
    else if (context->device < 0)
        g_string_append_printf(line, " ctx%u/dev? ", id);
    else
        g_string_append_printf(line, " ctx%u/dev%d ", id, context->device);
}

static void append_names(GString *line, const struct trace *trace, const struct trace_call *head)
{
    const char *runtime = trace_api_name(trace, head->runtime_api),
               *driver = trace_api_name(trace, head->api);

    if (runtime)
        g_string_append_printf(line, "%s%s", runtime, driver ? " > " : "");
    if (driver || !runtime)
        g_string_append(line, driver ? driver : "?");
}

static void append_outcome(GString *line, const struct call *call)
{
    const char *result = call_result_name(call);

    if (result)
        g_string_append_printf(line, " = %s%s <%.6f>", result,
                               call->head.flags & TRACE_CALL_HANDLED ? " (handled)" : "",
                               (double)call_nanoseconds(call) / NS_PER_SECOND);
    else
        g_string_append(line, call_is_open(call) ? " <unfinished>" : " = ?");
}

/* At the end, so that the fields before them keep their places. */
static void append_given_names(GString *line, const struct trace *trace, const struct call_names *names)
{
    const char *const *ranges = trace_ranges(trace, names->ranges);

    if (names->thread)
        g_string_append_printf(line, " on \"%s\"", trace_name(trace, names->thread));
    for (size_t i = 0; ranges && ranges[i]; i++)
        g_string_append_printf(line, "%s\"%s\"", i ? " > " : " in ", ranges[i]);
}

static void write_frames(const GArray *frames, FILE *out)
{
    for (guint i = 0; i < frames->len; i++) {
        const struct frame *frame = &g_array_index(frames, struct frame, i);
        const char *function = frame->function ? frame->function : "?";

        if (frame->file)
            write_line(out, "    %s  %s:%u", function, frame->file, frame->line);
        else
            write_line(out, "    %s  %s+%#" PRIx64, function, frame->module ? frame->module : "?",
                       frame->offset);
    }
}

void write_call_text(const struct listed_call *listed, bool with_stack, FILE *out)
{
    const struct call *call = listed->call;
    g_autoptr(GString) line = g_string_new(NULL);

    append_time(line, call->head.time);
    g_string_append_printf(line, " %u", call->head.thread);
    append_context(line, listed->trace, call->head.context);
    append_names(line, listed->trace, &call->head);
    g_string_append_c(line, '(');
    append_arguments(line, listed);
    g_string_append_c(line, ')');
    append_outcome(line, call);
    append_given_names(line, listed->trace, &call->names);
    write_line(out, "%s", line->str);
    if (with_stack)
        write_frames(symbols_stack(listed->symbols, call->head.stack), out);
}

static json_t *convert_ranges(const char *const *ranges)
{
    json_t *list = json_array();

    for (; ranges && *ranges; ranges++)
        json_array_append_new(list, text_value(*ranges));
    return list;
}

void write_call_json(const struct listed_call *listed, bool with_stack, FILE *out)
{
    const struct trace *trace = listed->trace;
    const struct call *call = listed->call;
    const struct trace_call *head = &call->head;
    const struct trace_context *context = trace_context(trace, head->context);
    const char *result = call_result_name(call);
    json_t *object = json_object();

    set_field(object, "order", count_value(head->entry));
    set_field(object, "time", seconds_value(head->time));
    set_field(object, "thread", count_value(head->thread));
    set_field(object, "thread_name", text_value(trace_name(trace, call->names.thread)));
    set_field(object, "context", context ? count_value(head->context) : NULL);
    set_field(object, "device", context ? device_value(context->device) : NULL);
    set_field(object, "stream", stream_value(listed->stream));
    set_field(object, "call",
              text_value(trace_api_name(trace, head->runtime_api ? head->runtime_api : head->api)));
    set_field(object, "driver_call", text_value(trace_api_name(trace, head->api)));
    set_field(object, "arguments", convert_arguments(listed));
    set_field(object, "result", text_value(result));
    set_field(object, "code", result ? json_integer(head->result) : NULL);
    set_field(object, "handled", json_boolean(head->flags & TRACE_CALL_HANDLED));
    set_field(object, "unfinished", json_boolean(call_is_open(call)));
    set_field(object, "seconds", result ? seconds_value(call_nanoseconds(call)) : NULL);
    set_field(object, "ranges", convert_ranges(trace_ranges(trace, call->names.ranges)));
    if (with_stack)
        set_field(object, "stack", stack_value(symbols_stack(listed->symbols, head->stack)));
    write_compact(object, out);
    fputc('\n', out);
}
