/* --sysroot and --debug-dir, and what may lie at a path that a trace names. */
#include "tests/analyzer/double_free.h"
#include "tests/analyzer/judge.h"
#include "tests/support/files.h"
#include "tests/support/tracing.h"

#define SOURCE_LINE "release  double_free.c:14"

struct moved {
    char *trace, *program; /* the latter is gone */
    char *kept;            /* holds it as "whole", "stripped" and "debug" */
    char *folder;          /* empty */
};

/* The script runs in the folder, and knows $program, its folder $home, $kept, and $id: "xx/yyyy". */
static void arrange(const struct moved *moved, const char *script)
{
    g_autofree char *whole =
        g_strconcat("program=$1 home=${1%/*} kept=$2\n"
                    "id=$(readelf -n $kept/whole | sed -n 's,.*Build ID: \\(..\\),\\1/,p')\n"
                    "put() { mkdir -p \"${2%/*}\"; cp \"$kept/$1\" \"$2\"; }\n",
                    script, NULL);
    struct outcome outcome =
        run_program(STRINGS("sh", "-ec", whole, "sh", moved->program, moved->kept), NULL, moved->folder);

    ck_assert_msg(outcome.status == 0, "%s", outcome.errors);
}

static struct moved record_and_move(void)
{
    struct moved moved = {
        .program = build_double_free("app", "-g"), .kept = scratch_folder(), .folder = scratch_folder()};

    moved.trace = trace_of_program(STRINGS(moved.program), NULL);
    output_of(STRINGS("mv", moved.program, g_build_filename(moved.kept, "whole", NULL)));
    arrange(&moved, "cd $kept; objcopy --only-keep-debug whole debug\n"
                    "objcopy --strip-all --add-gnu-debuglink=debug whole stripped");
    return moved;
}

static char *analyze_with(const char *trace, const char *option, const char *folder)
{
    struct outcome outcome = cudatrace("analyze", trace, option, folder);

    ck_assert_msg(outcome.status == 1 && !*outcome.errors, "ended with %d: %s", outcome.status,
                  outcome.errors);
    return outcome.output;
}

static const char *hint_with(const char *trace, const char *option, const char *folder)
{
    json_t *report = json_loads(cudatrace("analyze", "--format=json", trace, option, folder).output, 0, NULL);

    ck_assert_str_eq(findings_in(report, false), "error lifetime/double-free");
    ck_assert(json_is_null(json_at(report, "findings/0/sites/0/stack/0/line")));
    return text_at(report, "hints/0");
}

/* With a stripped program in place, a sysroot is not read through, so only the named way can succeed. */
static const char *const layouts[][2] = {
    {"--sysroot", "put whole .$program"},
    {"--sysroot", "put whole some/other/name"},
    {"--sysroot",
     "put stripped $program; put whole opt/real/app; mkdir -p .${home%/*}; ln -s /opt/real .$home"},
    {"--sysroot", "put stripped $program; put whole opt/app; mkdir -p .$home; ln -s "
                  "../../../../../../../../opt/app .$program"},
    {"--sysroot", "put stripped .$program; put debug .$home/debug"},
    {"--sysroot", "put stripped .$program; put debug .$home/.debug/debug"},
    {"--sysroot", "put stripped .$program; put debug usr/lib/debug$home/debug"},
    {"--sysroot", "put stripped .$program; put debug usr/lib/debug/.build-id/$id.debug"},
    {"--debug-dir", "put debug .build-id/$id.debug"},
    {"--debug-dir", "put whole .build-id/$id"},
    {"--debug-dir",
     "put stripped a/first; put debug b/c/second; mkfifo pipe; ln -s . loop; echo text >notes"},
    {"--debug-dir", "ln -s $kept/whole link"},
    {"--debug-dir", "cp /bin/sh $program; cp /bin/sh app; put whole old/app"},
};

TABLE_TEST(the_recorded_build_is_found, layouts)
{
    struct moved moved = record_and_move();

    arrange(&moved, layouts[row][1]);
    ck_assert_ptr_null(strstr(analyze_with(moved.trace, NULL, NULL), SOURCE_LINE));

    const char *report = analyze_with(moved.trace, layouts[row][0], moved.folder);
    assert_contains(report, SOURCE_LINE);
    ck_assert_ptr_null(strstr(report, "hint"));
}

TEST(debug_information_needs_its_supplement)
{
    struct moved moved = record_and_move();

    arrange(&moved,
            "cd $kept; echo 'int shared;' | cc -g -shared -Wl,--build-id=0x41424344 -xc - -o supplement\n"
            "printf '/gone/supplement\\0ABCD' >link\n"
            "objcopy --add-section .gnu_debugaltlink=link whole $program");
    assert_contains(hint_with(moved.trace, "--debug-dir", moved.folder), "without line information");
    arrange(&moved, "put supplement any/name");
    assert_contains(analyze_with(moved.trace, "--debug-dir", moved.folder), SOURCE_LINE);
}

TEST(links_do_not_lead_out_of_a_sysroot)
{
    struct moved moved = record_and_move();

    arrange(&moved, "mkdir -p .$home; ln -s $kept/whole .$program");
    assert_contains(hint_with(moved.trace, "--sysroot", moved.folder), "is in no --sysroot");
    arrange(&moved, "ln -sf $program .$program");
    assert_contains(hint_with(moved.trace, "--sysroot", moved.folder), "is in no --sysroot");
}

TEST(another_build_is_never_used)
{
    struct moved moved = record_and_move();

    rebuild_double_free(g_build_filename(moved.kept, "other", NULL), "-g3");
    arrange(&moved, "put other .$program; put other .build-id/$id.debug");
    for (const char *const *option = STRINGS("--sysroot", "--debug-dir"); *option; option++) {
        const char *hint = hint_with(moved.trace, *option, moved.folder);

        assert_contains(hint, "build id is not the recorded one");
        assert_contains(hint, "--sysroot or --debug-dir");
    }
}

TEST(without_a_build_id_only_the_recorded_path_counts)
{
    struct moved moved = {
        .program = build_double_free("app", "-g"), .kept = scratch_folder(), .folder = scratch_folder()};

    output_of(STRINGS("objcopy", "--remove-section=.note.gnu.build-id", moved.program));
    moved.trace = trace_of_program(STRINGS(moved.program), NULL);
    output_of(STRINGS("mv", moved.program, g_build_filename(moved.kept, "whole", NULL)));
    arrange(&moved, "put whole .$program");
    assert_contains(analyze_with(moved.trace, "--sysroot", moved.folder), SOURCE_LINE);
    assert_contains(hint_with(moved.trace, "--debug-dir", moved.folder), "is in no --sysroot");
}

TEST(every_command_with_stacks_takes_several_folders)
{
    struct moved moved = record_and_move();
    g_autofree char *empty = g_strconcat("--debug-dir=", moved.folder, NULL);
    g_autofree char *full = g_strconcat("--debug-dir=", moved.kept, NULL);

    assert_contains(cudatrace("analyze", empty, full, empty, moved.trace).output, SOURCE_LINE);
    assert_contains(cudatrace("dump", "--stacks", empty, full, moved.trace).output, "double_free.c:14");
    assert_contains(analyze_with(packed_copy(moved.trace, full), NULL, NULL), SOURCE_LINE);
    arrange(&moved, "put stripped $program");
    assert_contains(cudatrace("run", full, moved.program).errors, SOURCE_LINE);
}

TEST(a_trace_packed_without_lines_gets_them_later)
{
    struct moved moved = record_and_move();
    g_autofree char *packed = packed_copy(moved.trace, "--scrub");

    assert_contains(hint_with(packed, NULL, NULL), "--debug-dir");
    assert_contains(analyze_with(packed, "--debug-dir", moved.kept), SOURCE_LINE);
}

TEST(a_folder_must_exist)
{
    for (const char *const *command = STRINGS("analyze", "run", "dump", "pack"); *command; command++) {
        struct outcome missing = cudatrace(*command, "--sysroot", "absent", "true");
        struct outcome file = cudatrace(*command, "--debug-dir", "/dev/null", "true");

        ck_assert(missing.status == 2 && file.status == 2);
        assert_contains(missing.errors, "--sysroot: cannot read the folder 'absent': No such file");
        assert_contains(file.errors, "--debug-dir: cannot read the folder '/dev/null': Not a directory");
    }
}

static const char *const impostors[] = {
    "mkfifo $program",
    "mkdir $program",
    "ln -s /dev/zero $program",
    "ln -s /proc/self/status $program",
    "truncate -s 1T $program",
    "head -c 100 $kept/whole >$program; truncate -s 1T $program",
    "printf '#!/bin/sh\\ntouch %s/ran' $PWD >$program; chmod +x $program",
    /* libdw would open the file that this section names. */
    ("mkfifo $kept/pipe; printf '%s/pipe\\0an id' $kept >$kept/link\n"
     "objcopy --add-section .gnu_debugaltlink=$kept/link $kept/whole $program"),
    "put stripped $program; mkfifo $home/debug",
};

TABLE_TEST(what_is_no_binary_does_no_harm, impostors)
{
    struct moved moved = record_and_move();

    arrange(&moved, impostors[row]);
    assert_contains(hint_with(moved.trace, NULL, NULL), moved.program);
    ck_assert_uint_eq(list_folder(moved.folder)->len, 0);
}

/* The server is a folder of files, and holds the very build: a client would read it, and fill its cache. */
TEST(debuginfod_is_never_asked)
{
    struct moved moved = record_and_move();
    g_autofree char *cache = scratch_folder();
    g_autofree char *server = g_strconcat("DEBUGINFOD_URLS=file://", moved.folder, NULL);
    g_autofree char *cache_variable = g_strconcat("DEBUGINFOD_CACHE_PATH=", cache, NULL);

    arrange(&moved, "id=buildid/$(echo $id | tr -d /); put debug $id/debuginfo; put whole $id/executable");

    /* The loader tells of every library that is looked for, even one that this machine lacks. */
    struct outcome outcome = run_program(STRINGS(built_path("bin/cudatrace"), "analyze", moved.trace),
                                         STRINGS(server, cache_variable, "LD_DEBUG=libs"), NULL);
    assert_contains(outcome.output, "app+0x");
    assert_contains(outcome.errors, "libc.so");
    ck_assert_ptr_null(strstr(outcome.errors, "debuginfod"));
    ck_assert_uint_eq(list_folder(cache)->len, 0);
}
