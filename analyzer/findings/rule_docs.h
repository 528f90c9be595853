/* What docs/rules.md, which is built in, says of each kind and rule. Results are for g_free(). */
#ifndef ANALYZER_FINDINGS_RULE_DOCS_H
#define ANALYZER_FINDINGS_RULE_DOCS_H

#include "analyzer/findings/rules.h"

/* Prose is plain text, with one line for each paragraph. It is empty where the page has none. */
char *manual_on_kind(enum kind kind);
char *manual_on_rule(enum rule_id rule);

/* The first clause of the rule's prose. */
char *manual_gist(enum rule_id rule);

/* The wrong and the right code, and what the names in all examples stand for. */
char *manual_example(enum rule_id rule);
/* In the words of PyTorch and CuPy; empty if the rule has none. */
char *manual_python_example(enum rule_id rule);
char *manual_legend(void);

#endif
