/* Finds the files that a trace names in the user's checkout, which need not be where they were built. */
#ifndef ANALYZER_REPORT_SOURCE_TREE_H
#define ANALYZER_REPORT_SOURCE_TREE_H

#include "analyzer/symbols/symbols.h"

struct source_tree;

/* Without a `root`: the repository around the working folder, else around the first file asked for. */
struct source_tree *source_tree_new(const char *root);
void source_tree_free(struct source_tree *tree);

/* Absolute, and without links. The working folder if there is no repository. */
const char *source_tree_root(struct source_tree *tree);

/* The path of the frame's file from the root; NULL if it is a library's, or not in the tree. */
const char *source_tree_find(struct source_tree *tree, const struct frame *frame);

#endif
