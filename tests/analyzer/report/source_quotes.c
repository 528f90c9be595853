/* Which source lines a report quotes, and where it finds their files. */
#include "analyzer/report/contents.h"
#include "tests/analyzer/judge.h"
#include "tests/support/files.h"

#include <sys/stat.h>
#include <unistd.h>

#define CALL "cudaFree(p);"

static char *add_file(const char *folder, const char *name, const char *contents, int mode)
{
    char *path = g_build_filename(folder, name, NULL);

    ck_assert_int_eq(g_mkdir_with_parents(g_path_get_dirname(path), 0700), 0);
    ck_assert(g_file_set_contents_full(path, contents, -1, G_FILE_SET_CONTENTS_NONE, 0600, NULL));
    ck_assert_int_eq(chmod(path, mode), 0);
    return path;
}

/* What a report quotes for a call of cudaFree in the file's second line. */
static const char *quote(const char *root, const char *file, uint64_t trace_start, int offset)
{
    struct reported_site site = {.call = "cudaFree",
                                 .stack = g_array_new(FALSE, FALSE, sizeof(struct frame))};
    struct source_lines *lines = source_lines_new(source_tree_new(root));

    g_array_append_vals(site.stack, &(struct frame){.file = file, .line = 2}, 1);
    source_lines_add_start(lines, trace_start);

    char *line = source_line(lines, &site, own_frame(site.stack), offset);
    return line ? line : "(none)";
}

static const struct {
    const char *name;
    int mode;
    bool is_in_tree, is_quoted;
} files[] = {
    {"app.cu", 0600, true, true},        {"APP.CPP", 0644, false, true},
    {"settings.py", 0600, false, false}, {"id_rsa", 0644, true, false},
    {"key.pem", 0644, true, false},      {".config/token.py", 0644, false, false},
    {".secrets.py", 0644, true, false},  {"src.c/credentials", 0644, true, false},
};

TABLE_TEST(only_source_files_are_quoted, files)
{
    char *folder = scratch_folder(), *path = add_file(folder, files[row].name, "\n" CALL, files[row].mode);

    ck_assert_str_eq(quote(files[row].is_in_tree ? folder : scratch_folder(), path, UINT64_MAX, 0),
                     files[row].is_quoted ? CALL : "(none)");
}

TEST(links_pipes_and_huge_files_are_not_read)
{
    ck_assert_int_eq(chdir(scratch_folder()), 0);
    ck_assert_int_eq(symlink(add_file(".", "key", "\n" CALL, 0644), "link.cu"), 0);
    ck_assert_int_eq(mkfifo("pipe.cu", 0644), 0);
    ck_assert_int_eq(truncate(add_file(".", "huge.cu", "\n" CALL, 0644), 1 << 30), 0);
    for (const char *const *name = STRINGS("link.cu", "pipe.cu", "huge.cu"); *name; name++)
        ck_assert_str_eq(quote(".", g_canonicalize_filename(*name, NULL), UINT64_MAX, 0), "(none)");
}

TEST(lines_are_printable_and_bounded)
{
    char *folder = scratch_folder();
    char *path = add_file(folder, "a.cu", g_strconcat("\n\ta\033[2J\r\n", g_strnfill(5000, 'x'), NULL), 0644);

    ck_assert_str_eq(quote(folder, path, UINT64_MAX, 0), "    a?[2J");
    ck_assert_str_eq(quote(folder, path, UINT64_MAX, 1), g_strconcat(g_strnfill(160, 'x'), "...", NULL));
    ck_assert_str_eq(quote(folder, path, UINT64_MAX, 2), "(none)");
    ck_assert_str_eq(quote(folder, path, UINT64_MAX, -2), "(none)");
}

TEST(a_newer_or_moved_file_must_still_name_the_call)
{
    char *folder = scratch_folder(), *edited = add_file(folder, "edited.cu", "\nreturn;\n" CALL, 0644);

    ck_assert_str_eq(quote(folder, edited, 0, 0), "(none)");
    ck_assert_str_eq(quote(folder, "/container/edited.cu", UINT64_MAX, 0), "(none)");
    ck_assert_str_eq(quote(folder, add_file(folder, "fresh.cu", "\n" CALL, 0644), 0, 0), CALL);
}

static const char *const recorded_paths[][2] = {
    {"/container/work/src/main.cu", "src/main.cu"},
    {"./src/main.cu", "src/main.cu"},
    {"../../src/main.cu", "src/main.cu"},
    {"/container/work/main.cu", "main.cu"},
    {"only.cu", "src/only.cu"},
    {"main.cu", NULL},
    {"/container/absent.cu", NULL},
};

TABLE_TEST(files_are_found_in_the_enclosing_repository, recorded_paths)
{
    char *root = scratch_folder();

    for (const char *const *name = STRINGS(".git/only.cu", "main.cu", "src/main.cu", "src/only.cu"); *name;
         name++)
        add_file(root, *name, "", 0644);
    ck_assert_int_eq(chdir(g_build_filename(root, "src", NULL)), 0);
    ck_assert_pstr_eq(
        source_tree_find(source_tree_new(NULL), &(struct frame){.file = recorded_paths[row][0]}),
        recorded_paths[row][1]);
}

TEST(another_projects_file_is_not_taken_for_ours)
{
    struct frame frame = {.file = add_file(scratch_folder(), "main.cu", "theirs", 0644)};

    ck_assert_int_eq(chdir(scratch_folder()), 0);
    add_file(".", ".git", "", 0644);
    add_file(".", "main.cu", "ours", 0644);
    ck_assert_ptr_null(source_tree_find(source_tree_new(NULL), &frame));
}

TEST(options_name_the_checkout_and_switch_quoting_off)
{
    char *scrubbed = packed_copy(recorded_trace("mutex_handover.non_blocking"), "--scrub");
    char *root = g_strconcat("--source-root=", g_get_current_dir(), "/testapps", NULL);

    assert_contains(cudatrace("analyze", root, scrubbed).output, "| CHECK(cudaMemcpyAsync(");
    ck_assert_ptr_null(strstr(cudatrace("analyze", root, "--no-source", scrubbed).output, "CHECK"));
    ck_assert_int_eq(cudatrace("analyze", "--source-root=absent", scrubbed).status, 2);
}
