/* Programs that take, close or lose the use of file descriptors while they are recorded. */
#include "tests/recorder/probes/linked/fixture.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    LIMIT = 64,
    NOBODY = 65534,
    ROUNDS_THAT_GROW_THE_FILE = 10000
};

static void take_every_descriptor(void)
{
    OK(setrlimit(RLIMIT_NOFILE, &(struct rlimit){LIMIT, LIMIT}));
    while (open("/dev/null", O_RDONLY) >= 0)
        continue;
    REQUIRE(errno == EMFILE);
}

static void close_every_descriptor(void)
{
    for (int fd = STDERR_FILENO + 1; fd < FD_SETSIZE; fd++)
        close(fd);
}

static void work(void)
{
    for (int i = 0; i < ROUNDS_THAT_GROW_THE_FILE; i++)
        clear_bytes(1);
}

static void work_without_descriptors(void)
{
    take_every_descriptor();
    work();
    REQUIRE(waitpid(-1, NULL, WNOHANG | __WALL) < 0 && errno == ECHILD);
    close_every_descriptor();
    work();
}

SCENARIO(runs_out_of_descriptors)
{
    set_up();
    work_without_descriptors();
}

SCENARIO(takes_the_recorders_descriptor_too)
{
    set_up();
    close_every_descriptor();
    work_without_descriptors();
}

SCENARIO(starts_without_descriptors)
{
    take_every_descriptor();
    OK(cuInit(0));
    close_every_descriptor();
    set_up();
    work();
}

SCENARIO(changes_user_first)
{
    OK(setuid(NOBODY));
    OK(cuInit(0));
}

SCENARIO(changes_user_while_recorded)
{
    set_up();
    OK(setuid(NOBODY));
    work();
}
