/* What every command shares: its description, option parsing, messages and output. */
#ifndef ANALYZER_CLI_COMMAND_H
#define ANALYZER_CLI_COMMAND_H

#include "analyzer/read/trace.h"

#include <getopt.h>
#include <stdio.h>

enum status {
    STATUS_CLEAN,
    STATUS_FINDINGS,
    STATUS_TROUBLE, /* usage, an unusable trace, an incomplete check, or output that could not be written */
};

struct command {
    const char *name;
    const char *operands;
    const char *summary;
    const char *help;
    const char *short_options; /* for getopt; has ":h" first, after any "+" */
    const struct option *options;
    int (*main)(int argc, char **argv); /* argv[0] is the command's name */
};

extern const struct command analyze_command, run_command, dump_command, summary_command, timeline_command,
    kernels_command, pack_command;
extern const struct command explain_command, doctor_command, recorder_command;

#define HELP_OPTION                                                                                          \
    {                                                                                                        \
        "help", no_argument, NULL, 'h'                                                                       \
    }

/* The next option's value, or -1 with `optind` at the operands. Exits on --help and on a mistake. */
int next_option(const struct command *command, int argc, char **argv);

/* Prints on stdout and gives the exit status. */
int print_help(const struct command *command);

/* `command` is NULL for a mistake before one is named. */
G_NORETURN void usage_error(const struct command *command, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* One line on stderr. */
void say(const char *format, ...) G_GNUC_PRINTF(1, 2);

/* What this thread said last, for the report. */
const char *last_message(void);

/* From now on, what this thread says is added to `messages` instead; NULL ends that. */
void hold_messages(GString *messages);

/* Says why if it gives NULL. */
struct trace *open_trace_or_say(const char *path);

/* Says so if it would. */
bool would_overwrite_trace(const char *output);

/* Flushes, and closes all but the standard streams. Says why if anything was not written. */
bool finish_output(FILE *out, const char *name);

#endif
