/* Runs a program that may crash or never end. */
#ifndef ANALYZER_CLI_SUBPROCESS_H
#define ANALYZER_CLI_SUBPROCESS_H

/*
 * Gives the lines that it printed on either stream, for g_strfreev(). Unless it ends with status 0,
 * `failure` gets a phrase such as "was killed by signal 11". A NULL `environment` is this process's.
 */
char **run_subprocess(const char *const *arguments, char **environment, unsigned seconds, char **failure);

#endif
