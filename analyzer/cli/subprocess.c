#include "analyzer/cli/subprocess.h"

#include <glib.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    PAUSE_MICROSECONDS = 5000
};

static char *await_failure(GPid child, unsigned seconds)
{
    gint64 deadline = g_get_monotonic_time() + (gint64)seconds * G_USEC_PER_SEC;
    int status = 0;

    while (waitpid(child, &status, WNOHANG) == 0) {
        if (g_get_monotonic_time() > deadline) {
            /* It is not waited for: inside a stuck kernel module, it would not even die. */
            kill(child, SIGKILL);
            return g_strdup_printf("hung for %u s", seconds);
        }
        g_usleep(PAUSE_MICROSECONDS);
    }
    if (WIFSIGNALED(status))
        return g_strdup_printf("was killed by signal %d (%s)", WTERMSIG(status), strsignal(WTERMSIG(status)));
    return status ? g_strdup_printf("ended with status %d", WEXITSTATUS(status)) : NULL;
}

char **run_subprocess(const char *const *arguments, char **environment, unsigned seconds, char **failure)
{
    int output = memfd_create("output", MFD_CLOEXEC);
    g_autofree char *output_path = g_strdup_printf("/proc/self/fd/%d", output), *text = NULL;
    g_autoptr(GError) error = NULL;
    GPid child;

    /* If it were inherited as ignored, the status would be thrown away. */
    signal(SIGCHLD, SIG_DFL);
    if (g_spawn_async_with_fds(NULL, (char **)arguments, environment, G_SPAWN_DO_NOT_REAP_CHILD, NULL, NULL,
                               &child, -1, output, output, &error))
        *failure = await_failure(child, seconds);
    else
        *failure = g_strdup_printf("did not start (%s)", error->message);
    g_file_get_contents(output_path, &text, NULL, NULL);
    close(output);
    return g_strsplit(text ? text : "", "\n", -1);
}
