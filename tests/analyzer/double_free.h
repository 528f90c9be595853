/* A program with one finding, built as a test wants it, and what the analyzer says of its trace. */
#ifndef TESTS_ANALYZER_DOUBLE_FREE_H
#define TESTS_ANALYZER_DOUBLE_FREE_H

/* Builds it as `name` in a new folder, with one compiler option, and gives its path. */
char *build_double_free(const char *name, const char *option);
void rebuild_double_free(const char *program, const char *option);
/* Builds it so, and records it. */
char *trace_of_build(const char *name, const char *option);

/* `format` is "text" or "json". */
char *report_on(const char *trace, const char *format);

#endif
