/* Where the report goes, and in which formats: --format and --output. */
#ifndef ANALYZER_CLI_OUTPUTS_H
#define ANALYZER_CLI_OUTPUTS_H

#include "analyzer/cli/command.h"
#include "analyzer/cli/formats.h"

struct outputs;

struct outputs *outputs_new(void);
void outputs_free(struct outputs *outputs);

/* These keep their strings' addresses. Without a `path`, the format replaces the last one that had none. */
void outputs_add(struct outputs *outputs, const struct report_format *format, const char *path);
/* `value` is NAME or NAME:FILE; a bad one exits. */
void outputs_add_format(struct outputs *outputs, const struct command *command, const char *value);
void outputs_set_path(struct outputs *outputs, const char *path);

/* No output may be this file. */
void outputs_protect(struct outputs *outputs, const char *input);

/* Leaves what the files hold. Says why if one cannot be used. */
bool outputs_open(struct outputs *outputs, FILE *standard);

/* So that an old report never passes for that of a run that was cut short. */
bool outputs_empty(struct outputs *outputs);

/* Once they are open. */
bool outputs_need_diagrams(const struct outputs *outputs);

/* Closes the files too. Says why if anything was not written. */
bool outputs_write(struct outputs *outputs, const struct report *report);

#endif
