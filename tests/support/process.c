#include "tests/support/process.h"

#include <check.h>
#include <glib.h>
#include <sys/wait.h>

struct outcome run_program(const char *const *arguments, const char *const *variables, const char *folder)
{
    g_auto(GStrv) environment = g_environ_setenv(NULL, "PATH", g_getenv("PATH"), TRUE);
    struct outcome outcome;
    GError *error = NULL;
    int status;

    for (; variables && *variables; variables++) {
        g_auto(GStrv) parts = g_strsplit(*variables, "=", 2);

        environment = g_environ_setenv(environment, parts[0], parts[1], TRUE);
    }
    if (!g_spawn_sync(folder, (char **)arguments, environment, G_SPAWN_SEARCH_PATH, NULL, NULL,
                      &outcome.output, &outcome.errors, &status, &error))
        ck_abort_msg("%s", error->message);
    outcome.status = WIFEXITED(status) ? WEXITSTATUS(status) : KILLED_BY + WTERMSIG(status);
    return outcome;
}
