#include "analyzer/cli/command.h"

#include "analyzer/cli/progress.h"
#include "analyzer/report/lines.h"

#include <errno.h>
#include <stdlib.h>

static _Thread_local GString *held_messages;
static GPrivate last_said = G_PRIVATE_INIT(g_free);

const char *last_message(void)
{
    return g_private_get(&last_said);
}

void hold_messages(GString *messages)
{
    held_messages = messages;
}

static void G_GNUC_PRINTF(1, 0) say_list(const char *format, va_list arguments)
{
    g_autofree char *message = g_strdup_vprintf(format, arguments);
    g_autofree char *shown = printable(message);
    g_autofree char *line = g_strconcat("cudatrace: ", shown, "\n", NULL);

    g_private_replace(&last_said, g_steal_pointer(&message));
    if (held_messages)
        g_string_append(held_messages, line);
    else
        progress_print(line);
}

void say(const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    say_list(format, arguments);
    va_end(arguments);
}

void usage_error(const struct command *command, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    say_list(format, arguments);
    va_end(arguments);
    fprintf(stderr, "Try 'cudatrace %s%s--help'.\n", command ? command->name : "", command ? " " : "");
    exit(STATUS_TROUBLE);
}

int print_help(const struct command *command)
{
    printf("Usage: cudatrace %s %s\n%s\n\n%s", command->name, command->operands, command->summary,
           command->help);
    return finish_output(stdout, "standard output") ? STATUS_CLEAN : STATUS_TROUBLE;
}

int next_option(const struct command *command, int argc, char **argv)
{
    int option = getopt_long(argc, argv, command->short_options, command->options, NULL);
    const char *word = argv[optind - 1];

    if (option == 'h')
        exit(print_help(command));
    if (option == ':')
        usage_error(command, "%s needs a value", word);
    if (option == '?' && optopt && !g_str_has_prefix(word, "--"))
        usage_error(command, "%s has no option -%c", command->name, optopt);
    if (option == '?')
        usage_error(command, "%s has no option %s", command->name, word);
    return option;
}

struct trace *open_trace_or_say(const char *path)
{
    g_autoptr(GError) error = NULL;
    struct trace *trace = trace_open(path, &error);

    if (!trace)
        say("%s", error->message);
    return trace;
}

/* By its contents too: a trace may have any name, or be reached through a link. */
static bool is_trace(const char *path)
{
    char magic[sizeof TRACE_MAGIC] = "";
    FILE *file = g_file_test(path, G_FILE_TEST_IS_REGULAR) ? fopen(path, "re") : NULL;
    bool has_magic = file && fread(magic, strlen(TRACE_MAGIC), 1, file) && g_str_equal(magic, TRACE_MAGIC);

    if (file)
        fclose(file);
    return has_magic || g_str_has_suffix(path, ".ctrace");
}

bool would_overwrite_trace(const char *output)
{
    if (!is_trace(output))
        return false;
    say("%s: the output is not a trace, and would overwrite one of that name", output);
    return true;
}

bool finish_output(FILE *out, const char *name)
{
    bool written = fflush(out) == 0 && !ferror(out);
    int error = errno;

    if (out != stdout && out != stderr && fclose(out) != 0) {
        written = false;
        error = errno;
    }
    if (!written)
        say("cannot write %s: %s", name, g_strerror(error));
    return written;
}
