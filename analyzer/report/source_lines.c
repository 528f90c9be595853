#include "analyzer/report/source_lines.h"

#include "analyzer/report/contents.h"
#include "analyzer/report/lines.h"
#include "analyzer/symbols/demangle.h"
#include "analyzer/symbols/packages.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

enum {
    LARGEST_FILE = 4 << 20,
    MOST_BYTES_KEPT = 64 << 20,
    MOST_CHARACTERS = 160,
    NS_PER_SECOND = 1000000000,
};

#define TAB_SPACES "    "

static const char *const source_suffixes[] = {"c",   "cc",  "cpp", "cxx", "c++", "cu",  "cuh", "h",   "hh",
                                              "hpp", "hxx", "inl", "ipp", "tpp", "tcc", "py",  "pyx", "cuf",
                                              "f",   "f90", "f95", "f03", "f08", "rs",  "go",  "jl",  NULL};

struct source_file {
    char *text;
    GArray *starts; /* where each line starts in the text, as uint32_t */
    uint64_t changed;
    bool is_original; /* at the path that the trace names */
};

struct source_lines {
    struct source_tree *tree;
    GHashTable *files; /* a recorded path -> struct source_file, or NULL */
    size_t bytes_kept;
    uint64_t first_start;
};

static void free_file(void *value)
{
    struct source_file *file = value;

    if (!file)
        return;
    g_array_unref(file->starts);
    g_free(file->text);
    g_free(file);
}

struct source_lines *source_lines_new(struct source_tree *tree)
{
    struct source_lines lines = {tree, g_hash_table_new_full(g_str_hash, g_str_equal, g_free, free_file),
                                 .first_start = UINT64_MAX};

    return g_memdup2(&lines, sizeof lines);
}

void source_lines_free(struct source_lines *lines)
{
    g_hash_table_unref(lines->files);
    g_free(lines);
}

void source_lines_add_start(struct source_lines *lines, uint64_t start_time)
{
    lines->first_start = MIN(lines->first_start, start_time);
}

static uint64_t time_of_change(const struct stat *status)
{
    return (uint64_t)status->st_mtim.tv_sec * NS_PER_SECOND + status->st_mtim.tv_nsec;
}

/* The path has no links. Keys and settings are hidden, private, or have no source file's suffix. */
static bool may_be_quoted(const char *path, const struct stat *status, const char *root)
{
    const char *dot = strrchr(path, '.');
    g_autofree char *suffix = g_ascii_strdown(dot ? dot + 1 : "", -1);
    size_t length = strlen(root);
    bool is_in_tree = g_str_has_prefix(path, root) && path[length] == '/';

    return S_ISREG(status->st_mode) && status->st_size <= LARGEST_FILE &&
           g_strv_contains(source_suffixes, suffix) && !strstr(is_in_tree ? path + length : path, "/.") &&
           (is_in_tree || status->st_mode & S_IROTH);
}

static GArray *line_starts(const char *text)
{
    GArray *starts = g_array_new(FALSE, FALSE, sizeof(uint32_t));

    for (uint32_t at = 0; text[at]; at++)
        if (!at || text[at - 1] == '\n')
            g_array_append_val(starts, at);
    return starts;
}

static struct source_file *read_file(struct source_lines *lines, const struct frame *frame)
{
    const char *relative = source_tree_find(lines->tree, frame), *root = source_tree_root(lines->tree);
    g_autofree char *original = g_path_is_absolute(frame->file) ? realpath(frame->file, NULL) : NULL;
    g_autofree char *in_tree = relative ? g_build_filename(root, relative, NULL) : NULL;
    g_autofree char *path = in_tree ? realpath(in_tree, NULL) : g_strdup(original);
    struct source_file file = {.is_original = g_strcmp0(path, original) == 0};
    struct stat status;

    if (!path || stat(path, &status) != 0 || !may_be_quoted(path, &status, root) ||
        lines->bytes_kept > MOST_BYTES_KEPT || !g_file_get_contents(path, &file.text, NULL, NULL))
        return NULL;
    file.starts = line_starts(file.text);
    file.changed = time_of_change(&status);
    lines->bytes_kept += status.st_size + file.starts->len * sizeof(uint32_t);
    return g_memdup2(&file, sizeof file);
}

static char *text_of_line(const struct source_file *file, int64_t number)
{
    if (number < 1 || number > file->starts->len)
        return NULL;

    const char *start = file->text + g_array_index(file->starts, uint32_t, number - 1);
    g_autoptr(GString) raw =
        g_string_new_len(start, (gssize)MIN(strcspn(start, "\r\n"), 4 * MOST_CHARACTERS + 1));
    g_string_replace(raw, "\t", TAB_SPACES, 0);

    g_autofree char *line = g_strchomp(printable(raw->str));
    if (g_utf8_strlen(line, -1) <= MOST_CHARACTERS)
        return g_steal_pointer(&line);
    *g_utf8_offset_to_pointer(line, MOST_CHARACTERS) = '\0';
    return g_strconcat(line, "...", NULL);
}

static bool is_unchanged(const struct source_lines *lines, const struct source_file *file,
                         const struct frame *frame)
{
    struct stat binary;

    if (frame->module && stat(frame->module, &binary) == 0 && file->changed > time_of_change(&binary))
        return false;
    return file->is_original && file->changed <= lines->first_start;
}

static bool mentions(const char *line, const char *function)
{
    g_autofree char *name = function ? name_unqualified(function) : NULL;

    return name && *name && strstr(line, name);
}

/* A fresh checkout makes every file new, so a line is also believed if it names what it calls. */
static bool names_callee(const char *line, const struct reported_site *site, const struct frame *frame)
{
    bool is_innermost = frame == &g_array_index(site->stack, struct frame, 0);

    if (!is_innermost && mentions(line, frame[-1].function))
        return true;
    return frame == own_frame(site->stack) && (mentions(line, site->call) || mentions(line, site->kernel));
}

char *source_line(struct source_lines *lines, const struct reported_site *site, const struct frame *frame,
                  int offset)
{
    if (!lines || !frame->file || (frame->is_library && (!frame_package(frame) || frame_framework(frame))))
        return NULL;
    if (!g_hash_table_contains(lines->files, frame->file))
        g_hash_table_insert(lines->files, g_strdup(frame->file), read_file(lines, frame));

    const struct source_file *file = g_hash_table_lookup(lines->files, frame->file);
    g_autofree char *own = file ? text_of_line(file, frame->line) : NULL;

    if (!own || !(is_unchanged(lines, file, frame) || names_callee(own, site, frame)))
        return NULL;
    return text_of_line(file, (int64_t)frame->line + offset);
}
