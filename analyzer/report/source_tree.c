#include "analyzer/report/source_tree.h"

#include <fts.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

enum {
    MOST_INDEXED_FILES = 200000
};

struct source_tree {
    char *root;
    bool is_chosen;      /* by the user */
    GHashTable *found;   /* a recorded path -> its path from the root, or NULL */
    GHashTable *by_name; /* a file name -> the same; NULL if several files have it */
};

struct source_tree *source_tree_new(const char *root)
{
    struct source_tree *tree = g_new0(struct source_tree, 1);

    tree->root = root ? realpath(root, NULL) : NULL;
    tree->is_chosen = tree->root;
    tree->found = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    return tree;
}

void source_tree_free(struct source_tree *tree)
{
    g_clear_pointer(&tree->by_name, g_hash_table_unref);
    g_hash_table_unref(tree->found);
    g_free(tree->root);
    g_free(tree);
}

static char *repository_around(const char *path)
{
    g_autofree char *folder = realpath(path, NULL);

    for (char *end = folder ? strchr(folder, '\0') : NULL; end && end > folder; end = strrchr(folder, '/')) {
        *end = '\0';

        g_autofree char *marker = g_build_filename(folder, ".git", NULL);
        if (g_file_test(marker, G_FILE_TEST_EXISTS))
            return g_steal_pointer(&folder);
    }
    return NULL;
}

static void settle_root(struct source_tree *tree, const char *file)
{
    if (!tree->root)
        tree->root = repository_around(".");
    if (!tree->root && file)
        tree->root = repository_around(file);
    if (!tree->root)
        tree->root = realpath(".", NULL);
    if (!tree->root)
        tree->root = g_strdup("/");
}

const char *source_tree_root(struct source_tree *tree)
{
    settle_root(tree, NULL);
    return tree->root;
}

/* NULL if the path is elsewhere. */
static const char *below_root(const struct source_tree *tree, const char *path)
{
    size_t length = tree->root[1] ? strlen(tree->root) : 0;

    return path && strncmp(path, tree->root, length) == 0 && path[length] == '/' ? path + length + 1 : NULL;
}

static void index_names(struct source_tree *tree)
{
    FTS *walk =
        fts_open((char *[]){tree->root, NULL}, FTS_PHYSICAL | FTS_NOCHDIR | FTS_NOSTAT | FTS_XDEV, NULL);
    size_t count = 0;

    tree->by_name = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    for (FTSENT *entry; walk && count < MOST_INDEXED_FILES && (entry = fts_read(walk)); count++) {
        bool is_repeat = g_hash_table_contains(tree->by_name, entry->fts_name);

        if (entry->fts_level && entry->fts_name[0] == '.')
            fts_set(walk, entry, FTS_SKIP);
        else if (entry->fts_info == FTS_F || entry->fts_info == FTS_NSOK)
            g_hash_table_insert(tree->by_name, g_strdup(entry->fts_name),
                                is_repeat ? NULL : g_strdup(below_root(tree, entry->fts_path)));
    }
    /* What was not seen may hold the same names. */
    if (count == MOST_INDEXED_FILES)
        g_hash_table_remove_all(tree->by_name);
    if (walk)
        fts_close(walk);
}

/* A scrubbed trace has nothing but names. */
static char *find_by_name(struct source_tree *tree, const char *name)
{
    if (!tree->by_name)
        index_names(tree);
    return g_strdup(g_hash_table_lookup(tree->by_name, name));
}

/* The longest end of the path that is a file in the tree. */
static char *find_by_ending(const struct source_tree *tree, const char *path)
{
    struct stat original, copy;
    /* If the file is still where it was built, one of the same name may be another project's. */
    bool must_be_copy = !tree->is_chosen && stat(path, &original) == 0;

    for (const char *slash = path; slash; slash = strchr(slash + 1, '/')) {
        g_autofree char *candidate = g_build_filename(tree->root, slash, NULL);

        if (stat(candidate, &copy) == 0 && S_ISREG(copy.st_mode) &&
            (!must_be_copy || copy.st_size == original.st_size))
            return g_strdup(slash + 1);
    }
    return NULL;
}

static char *find(struct source_tree *tree, const char *recorded)
{
    if (!strchr(recorded, '/'))
        return find_by_name(tree, recorded);

    /* This leaves no ".." that could lead out of the tree. */
    g_autofree char *path = g_canonicalize_filename(recorded, "/");
    g_autofree char *real = realpath(path, NULL);

    return below_root(tree, real) ? g_strdup(below_root(tree, real)) : find_by_ending(tree, path);
}

const char *source_tree_find(struct source_tree *tree, const struct frame *frame)
{
    if (!frame->file || frame->is_library)
        return NULL;
    settle_root(tree, frame->file);
    if (!g_hash_table_contains(tree->found, frame->file))
        g_hash_table_insert(tree->found, g_strdup(frame->file), find(tree, frame->file));
    return g_hash_table_lookup(tree->found, frame->file);
}
