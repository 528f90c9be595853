/* Where the report goes, and in which formats: --format and --output. */
#ifndef ANALYZER_CLI_OUTPUTS_H
#define ANALYZER_CLI_OUTPUTS_H

#include "analyzer/cli/command.h"
#include "analyzer/report/formats.h"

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

/* Empties the files, but only if all of them can be used; else says why. */
bool outputs_open(struct outputs *outputs, FILE *standard);

/* Once they are open. */
bool outputs_need_scenes(const struct outputs *outputs);

/* Closes the files too. Says why if anything was not written. */
bool outputs_write(struct outputs *outputs, const struct report *report);

#endif
