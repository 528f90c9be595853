/* Finds the traces in a folder. */
#ifndef ANALYZER_CLI_SEARCH_H
#define ANALYZER_CLI_SEARCH_H

#include <glib.h>
#include <stdbool.h>

/*
 * Appends the paths of the *.ctrace files at any depth, sorted, each once. Links are followed.
 * False, after saying so, if a folder could not be read.
 */
bool find_traces(const char *folder, GPtrArray *paths);

/* Appends the path of a file, or the traces in a folder. False, after saying so, if there are none. */
bool add_operand(const char *operand, GPtrArray *paths);

#endif
