#include "analyzer/cli/recorder.h"

#include "analyzer/cli/command.h"

#include <errno.h>
#include <stdbool.h>
#include <string.h>
#include <unistd.h>

#define RECORDER_NAME "libcudatrace.so"

/* Why the loader cannot be given it, or NULL. */
static const char *obstacle_to(const char *recorder)
{
    if (access(recorder, R_OK) != 0)
        return g_strerror(errno);
    if (strchr(recorder, ':'))
        return "LD_PRELOAD cannot hold a path with a colon";
    if (strchr(recorder, ' ') && strchr(recorder, ';'))
        return "the loader cannot be given a path with both a space and a semicolon";
    return NULL;
}

char *recorder_find(GError **error)
{
    g_autofree char *self = g_file_read_link("/proc/self/exe", NULL);

    if (!self) {
        g_set_error_literal(error, G_FILE_ERROR, G_FILE_ERROR_NOENT,
                            "cannot find " RECORDER_NAME ", because /proc/self/exe cannot be read");
        return NULL;
    }

    g_autofree char *recorder = g_canonicalize_filename("../../lib/" RECORDER_NAME, self);
    /* A wheel has it here, since `pip install --target` drops whatever goes to lib/. */
    g_autofree char *from_wheel = g_canonicalize_filename("../../libexec/" RECORDER_NAME, self);
    if (g_file_test(from_wheel, G_FILE_TEST_EXISTS) && !g_file_test(recorder, G_FILE_TEST_EXISTS)) {
        g_free(recorder);
        recorder = g_steal_pointer(&from_wheel);
    }

    const char *obstacle = obstacle_to(recorder);
    if (!obstacle)
        return g_steal_pointer(&recorder);
    g_set_error(error, G_FILE_ERROR, G_FILE_ERROR_FAILED, "cannot use the recorder %s: %s", recorder,
                obstacle);
    return NULL;
}

/* The program's own entries stay first: AddressSanitizer, for one, insists on that. */
static char **append_to_list(char **environment, const char *name, const char *entry)
{
    const char *own = g_environ_getenv(environment, name);
    g_autofree char *list = own && *own ? g_strconcat(own, ":", entry, NULL) : g_strdup(entry);

    return g_environ_setenv(environment, name, list, true);
}

char **recorder_preload(char **environment, const char *recorder)
{
    /* A space splits LD_PRELOAD, but not LD_LIBRARY_PATH. */
    if (strchr(recorder, ' ')) {
        g_autofree char *libraries = g_path_get_dirname(recorder);

        environment = append_to_list(environment, "LD_LIBRARY_PATH", libraries);
        recorder = RECORDER_NAME;
    }
    return append_to_list(environment, "LD_PRELOAD", recorder);
}

static int recorder_main(int argc, char **argv)
{
    g_autoptr(GError) error = NULL;

    if (next_option(&recorder_command, argc, argv) != -1 || optind < argc)
        usage_error(&recorder_command, "recorder takes no operands");

    g_autofree char *recorder = recorder_find(&error);
    if (!recorder) {
        say("%s", error->message);
        return STATUS_TROUBLE;
    }
    if (strchr(recorder, ' '))
        say("LD_PRELOAD cannot hold a space: put the folder on LD_LIBRARY_PATH and preload " RECORDER_NAME);
    puts(recorder);
    return finish_output(stdout, "standard output") ? STATUS_CLEAN : STATUS_TROUBLE;
}

const struct command recorder_command = {
    .name = "recorder",
    .operands = "[OPTION]...",
    .summary = "Print the recorder's path, for LD_PRELOAD.",
    .help = "",
    .short_options = ":h",
    .options = (const struct option[]){HELP_OPTION, {0}},
    .main = recorder_main,
};
