/* Finds libcudatrace.so, and gets it into a program. */
#ifndef ANALYZER_CLI_RECORDER_H
#define ANALYZER_CLI_RECORDER_H

#include <glib.h>

/* In ../lib or ../libexec, seen from the folder that really holds this executable. For g_free(). */
char *recorder_find(GError **error);

/* Like g_environ_setenv(). */
char **recorder_preload(char **environment, const char *recorder);

#endif
