#include "analyzer/cli/roll_call.h"

#include "analyzer/cli/command.h"
#include "trace/roll_call.h"

#include <errno.h>
#include <signal.h>
#include <sys/random.h>
#include <unistd.h>

struct roll_call {
    struct trace_roll_call keys;
    int socket;
    int is_over;
    GThread *listener;
    GArray *answers; /* struct trace_answer */
};

static bool draw_keys(struct trace_roll_call *keys)
{
    unsigned char *bytes = (unsigned char *)keys;

    if (getrandom(keys, sizeof *keys, 0) != sizeof *keys)
        return false;
    for (size_t i = 0; i < sizeof *keys; i++)
        bytes[i] = "0123456789abcdef"[bytes[i] % 16];
    return true;
}

static void *listen_for_answers(void *data)
{
    struct roll_call *call = data;
    struct trace_answer answer;

    for (;;) {
        bool is_over = g_atomic_int_get(&call->is_over);
        ssize_t size = recv(call->socket, &answer, sizeof answer, is_over ? MSG_DONTWAIT : 0);

        if (size <= 0 && is_over)
            return NULL;
        if (size == sizeof answer && memcmp(answer.secret, call->keys.secret, sizeof answer.secret) == 0)
            g_array_append_val(call->answers, answer);
    }
}

/* Signals are for the main thread, which passes them on to the program. */
static GThread *start_listener(struct roll_call *call)
{
    sigset_t all, previous;

    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &previous);

    GThread *listener = g_thread_new("roll call", listen_for_answers, call);
    pthread_sigmask(SIG_SETMASK, &previous, NULL);
    return listener;
}

static bool open_socket(struct roll_call *call)
{
    struct sockaddr_un address = trace_roll_call_address(&call->keys);

    call->socket = socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0);
    return call->socket >= 0 && bind(call->socket, (struct sockaddr *)&address, sizeof address) == 0;
}

struct roll_call *roll_call_start(char ***environment)
{
    g_autofree struct roll_call *call = g_new0(struct roll_call, 1);

    if (!draw_keys(&call->keys) || !open_socket(call)) {
        say("cannot listen for processes that leave no trace: %s", g_strerror(errno));
        return NULL;
    }

    g_autofree char *value = g_strndup((const char *)&call->keys, sizeof call->keys);
    *environment = g_environ_setenv(*environment, TRACE_ROLL_CALL_VARIABLE, value, true);
    call->answers = g_array_new(false, false, sizeof(struct trace_answer));
    call->listener = start_listener(call);
    return g_steal_pointer(&call);
}

/* False if the trace is there. */
static bool report_absence(const struct trace_answer *answer, const char *folder, struct report *report)
{
    g_autofree char *file = g_strndup(answer->file, sizeof answer->file);
    g_autofree char *path = g_build_filename(folder, file, NULL), *why = NULL;
    const char *advice;

    if (answer->error == EACCES && answer->user != geteuid()) {
        why = g_strdup_printf("as user %u, it cannot write to the folder of traces", answer->user);
        advice = "run cudatrace as that user";
    } else if (answer->error) {
        why = g_strdup_printf("it could not create a trace: %s", g_strerror(answer->error));
        advice = "make room for one, or choose another folder with --dir";
    } else if (!g_file_test(path, G_FILE_TEST_EXISTS)) {
        why = g_strdup("its trace is not in the run's folder");
        advice = "keep the program from deleting traces and from changing CUDATRACE_DIR";
    } else {
        return false;
    }

    g_autofree char *subject = g_strdup_printf("process %u (%.*s), which used CUDA: %s", answer->pid,
                                               (int)sizeof answer->program, answer->program, why);
    report_add_gap(report, &(struct gap){"unrecorded-process", 1, subject, false, advice});
    return true;
}

bool roll_call_finish(struct roll_call *call, const char *folder, struct report *report)
{
    bool any_is_absent = false;

    if (!call)
        return false;
    /* What is queued can still be read. */
    g_atomic_int_set(&call->is_over, true);
    shutdown(call->socket, SHUT_RD);
    g_thread_join(call->listener);
    close(call->socket);
    for (guint i = 0; i < call->answers->len; i++)
        any_is_absent |=
            report_absence(&g_array_index(call->answers, struct trace_answer, i), folder, report);
    g_array_unref(call->answers);
    g_free(call);
    return any_is_absent;
}
