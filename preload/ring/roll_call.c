#include "preload/ring/roll_call.h"

#include "preload/util/descriptors.h"
#include "trace/roll_call.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/time.h>
#include <unistd.h>

/* The listener's queue is short, so many ranks may have to wait. A stopped listener must hold nobody. */
static const struct timeval patience = {.tv_sec = 2};

static struct trace_roll_call call; /* zeros outside `cudatrace run` */

/* At the start, since the program may clear its environment. */
__attribute__((constructor)) static void read_variable(void)
{
    const char *value = secure_getenv(TRACE_ROLL_CALL_VARIABLE);

    if (!*call.socket && value && strlen(value) == sizeof call)
        memcpy(&call, value, sizeof call);
}

static int send_answer(void *answer)
{
    struct sockaddr_un address = trace_roll_call_address(&call);
    int fd = socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0), error;

    if (fd < 0)
        return errno;
    setsockopt(fd, SOL_SOCKET, SO_SNDTIMEO, &patience, sizeof patience);
    do {
        ssize_t sent = sendto(fd, answer, sizeof(struct trace_answer), MSG_NOSIGNAL,
                              (struct sockaddr *)&address, sizeof address);

        error = sent < 0 ? errno : 0;
    } while (error == EINTR);
    close(fd);
    return error;
}

bool roll_call_answer(const char *path, int error)
{
    struct trace_answer answer = {.pid = getpid(), .user = geteuid(), .error = error};

    read_variable(); /* another library's constructor may be the first to use CUDA */
    if (!*call.socket)
        return false;
    memcpy(answer.secret, call.secret, sizeof answer.secret);
    snprintf(answer.program, sizeof answer.program, "%s", program_invocation_short_name);
    snprintf(answer.file, sizeof answer.file, "%s", strrchr(path, '/') + 1);
    return with_spare_descriptor(send_answer, &answer) == 0;
}
