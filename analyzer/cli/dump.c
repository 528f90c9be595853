#include "analyzer/cli/arguments.h"
#include "analyzer/cli/folder_options.h"
#include "analyzer/read/results.h"

#include <errno.h>
#include <inttypes.h>
#include <signal.h>
#include <time.h>

enum {
    OPTION_STACKS = FOLDER_OPTIONS_END,
    NS_PER_US = 1000,
    NS_PER_SECOND = 1000000000
};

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

static void append_outcome(GString *line, const struct trace_call *head)
{
    if (head->flags & TRACE_CALL_NO_RESULT)
        g_string_append(line, " = ?");
    else if (!head->span)
        g_string_append(line, " <unfinished>");
    else
        g_string_append_printf(line, " = %s%s <%.6f>", result_name(head->result, head->runtime_api),
                               head->flags & TRACE_CALL_HANDLED ? " (handled)" : "",
                               (double)head->duration * TRACE_DURATION_UNIT_NS / NS_PER_SECOND);
}

static void append_stack(GString *line, const GArray *frames)
{
    for (guint i = 0; i < frames->len; i++) {
        const struct frame *frame = &g_array_index(frames, struct frame, i);

        g_string_append_printf(line, "    %s  ", frame->function ? frame->function : "?");
        if (frame->file)
            g_string_append_printf(line, "%s:%u\n", frame->file, frame->line);
        else
            g_string_append_printf(line, "%s+%#" PRIx64 "\n", frame->module ? frame->module : "?",
                                   frame->offset);
    }
}

/* False, with errno set, if the output failed. */
static bool print_calls(struct trace *trace, struct symbols *symbols, bool with_stacks)
{
    g_autoptr(GString) line = g_string_new(NULL);

    for (const struct call *call; (call = trace_next(trace)); g_string_truncate(line, 0)) {
        append_time(line, call->head.time);
        g_string_append_printf(line, " %u", call->head.thread);
        append_context(line, trace, call->head.context);
        append_names(line, trace, &call->head);
        g_string_append_c(line, '(');
        append_arguments(line, trace, symbols, call);
        g_string_append_c(line, ')');
        append_outcome(line, &call->head);
        g_string_append_c(line, '\n');
        if (with_stacks)
            append_stack(line, symbols_stack(symbols, call->head.stack));
        if (fputs(line->str, stdout) == EOF)
            return false;
    }
    return fflush(stdout) == 0;
}

static void say_what_is_missing(const struct trace_facts *facts)
{
    if (facts->header.horizon)
        say("%s wrapped: of its oldest calls, only some that create or end objects remain", facts->path);
    if (facts->damaged)
        say("%s is cut or damaged after these calls", facts->path);
    else if (facts->header.flags & TRACE_FILE_STOPPED)
        say("%s ends before its process did: the recorder stopped", facts->path);
}

static int dump_file(const char *path, bool with_stacks, const struct folders *folders)
{
    struct trace *trace = open_trace_or_say(path);
    int status = STATUS_CLEAN;

    if (!trace)
        return STATUS_TROUBLE;

    /* A reader such as `head` may leave early; that is no failure. */
    signal(SIGPIPE, SIG_IGN);

    struct symbols *symbols = symbols_new(trace);
    symbols_use_folders(symbols, folders);
    if (print_calls(trace, symbols, with_stacks)) {
        say_what_is_missing(trace_facts(trace));
    } else if (errno != EPIPE) {
        say("cannot write standard output: %s", g_strerror(errno));
        status = STATUS_TROUBLE;
    }
    symbols_free(symbols);
    trace_close(trace);
    return status;
}

static int dump_main(int argc, char **argv)
{
    struct folders *folders = NULL;
    bool with_stacks = false;

    for (int option; (option = next_option(&dump_command, argc, argv)) != -1;) {
        if (option == OPTION_STACKS)
            with_stacks = true;
        else
            add_folder_option(&folders, &dump_command, option, optarg);
    }
    if (argc - optind != 1)
        usage_error(&dump_command, "dump takes one trace");

    int status = dump_file(argv[optind], with_stacks, folders);
    folders_free(folders);
    return status;
}

const struct command dump_command = {
    .name = "dump",
    .operands = "[OPTION]... TRACE",
    .summary = "List a trace's calls, one a line.",
    .help = "  --stacks              follow each call with its call stack\n" FOLDER_HELP "\n"
            "A line reads: time thread context/device runtime > driver(arguments) = result <seconds>\n",
    .short_options = ":h",
    .options =
        (const struct option[]){
            {"stacks", no_argument, NULL, OPTION_STACKS}, FOLDER_OPTIONS, HELP_OPTION, {0}},
    .main = dump_main,
};
