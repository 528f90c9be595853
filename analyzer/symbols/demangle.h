/* C++ names, as people write them. Every result is the caller's to g_free(). */
#ifndef ANALYZER_SYMBOLS_DEMANGLE_H
#define ANALYZER_SYMBOLS_DEMANGLE_H

/* A copy of the input if it is not mangled, or would be absurdly long. */
char *demangle(const char *name);

/* "ns::fill<int>" for "void ns::fill<int>(int*) const". */
char *name_without_signature(const char *demangled);

/* "fill" for the same. */
char *name_unqualified(const char *demangled);

/* Template arguments nested deeper than `kept_depth` become "...". */
char *name_with_templates_elided(const char *demangled, int kept_depth);

/* Short enough for a line of a report. */
char *name_shortened(const char *name);

/* "lambda in main" for "main::{lambda()#1}::operator()", and for Python's "main.<locals>.<lambda>". */
char *name_with_lambda_in_words(const char *name);

#endif
