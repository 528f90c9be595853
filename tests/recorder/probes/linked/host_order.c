/* Sleeps and locks, as exact mode sees them and as the program must go on seeing them. */
#include "tests/recorder/probes/linked/fixture.h"

#include <dlfcn.h>
#include <errno.h>
#include <link.h>
#include <linux/futex.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

enum {
    SHORT_US = 1000,
    LONG_US = 30000,
    NAP_US = 400000,
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_barrier_t started;

static void pass_lock(void)
{
    OK(pthread_mutex_lock(&lock));
    OK(pthread_mutex_unlock(&lock));
}

static void wake_nobody(void)
{
    int word = 0;

    OK(syscall(SYS_futex, &word, FUTEX_WAKE_PRIVATE, 1));
}

static void do_nothing(void) {}

static void *work_then(void *signal)
{
    pthread_barrier_wait(&started);
    usleep(LONG_US);
    OK(cuCtxSetCurrent(context));
    OK(cuStreamSynchronize(stream));
    ((void (*)(void))signal)();
    return NULL;
}

static void sleep_through_work(void (*rest)(void), void (*signal)(void))
{
    pthread_t worker;

    set_up();
    OK(pthread_barrier_init(&started, NULL, 2));
    OK(pthread_create(&worker, NULL, work_then, (void *)signal));
    pthread_barrier_wait(&started);
    rest();
    printf("sleeper %ld\n", syscall(SYS_gettid));
    OK(cuMemsetD8(first, 0, 1));
    OK(pthread_join(worker, NULL));
}

static void nap_then_lock(void)
{
    usleep(NAP_US);
    pass_lock();
    pass_lock();
}

static void poll_slowly(void)
{
    for (int i = 0; i < NAP_US / LONG_US; i++)
        usleep(LONG_US);
}

SCENARIO(sleeps_then_takes_its_own_lock)
{
    sleep_through_work(nap_then_lock, do_nothing);
}

SCENARIO(sleeps_then_takes_a_shared_lock)
{
    sleep_through_work(nap_then_lock, pass_lock);
}

SCENARIO(sleeps_through_a_futex_call)
{
    sleep_through_work(nap_then_lock, wake_nobody);
}

SCENARIO(sleeps_in_a_loop)
{
    sleep_through_work(poll_slowly, do_nothing);
}

static void unlock(void *unused)
{
    (void)unused;
    OK(pthread_mutex_unlock(&lock));
}

static void *wait_forever(void *condition)
{
    OK(pthread_mutex_lock(&lock));
    pthread_cleanup_push(unlock, NULL);
    while (pthread_cond_wait(condition, &lock) == 0)
        continue;
    pthread_cleanup_pop(true);
    return NULL;
}

static void cancel_a_waiter(void)
{
    pthread_cond_t condition = PTHREAD_COND_INITIALIZER;
    pthread_t waiter;
    void *result;

    OK(pthread_create(&waiter, NULL, wait_forever, &condition));
    usleep(SHORT_US);
    OK(pthread_cancel(waiter));
    OK(pthread_join(waiter, &result));
    REQUIRE(result == PTHREAD_CANCELED);
    pass_lock();
}

static void lock_in_a_child(void)
{
    pid_t child = fork();

    if (child == 0) {
        pass_lock();
        _exit(usleep(SHORT_US));
    }
    wait_for_success(child);
}

/* Runs before every constructor, as an allocator's start may. */
static void use_libc(void)
{
    errno = EDOM;
    pass_lock();
    OK(usleep(1));
    wake_nobody();
    REQUIRE(errno == EDOM);
    REQUIRE(nanosleep(NULL, NULL) == -1 && errno == EFAULT);
    REQUIRE(syscall(SYS_close, -1) == -1 && errno == EBADF);
    REQUIRE(syscall(SYS_getpid) == getpid());
}

static void use_libc_early(int count, char **arguments)
{
    if (count > 1 && strcmp(arguments[1], "libc_behaves_the_same") == 0)
        use_libc();
}

__attribute__((section(".preinit_array"), used)) static void (*const early)(int, char **) = use_libc_early;

SCENARIO(libc_behaves_the_same)
{
    Dl_info older;

    set_up();
    use_libc();
    cancel_a_waiter();
    lock_in_a_child();
    REQUIRE(dladdr(dlvsym(RTLD_DEFAULT, "pthread_cond_wait", "GLIBC_2.2.5"), &older));
    REQUIRE(!strstr(older.dli_fname, "libcudatrace"));
}

/* Where this program's procedure linkage table leads for a function. */
static void *destination_of(const char *function)
{
    const ElfW(Rela) *relocations = NULL;
    const ElfW(Sym) *symbols = NULL;
    const char *names = NULL;

    for (const ElfW(Dyn) *tag = _DYNAMIC; tag->d_tag != DT_NULL; tag++) {
        if (tag->d_tag == DT_JMPREL)
            relocations = (const void *)tag->d_un.d_ptr;
        if (tag->d_tag == DT_SYMTAB)
            symbols = (const void *)tag->d_un.d_ptr;
        if (tag->d_tag == DT_STRTAB)
            names = (const void *)tag->d_un.d_ptr;
    }
    REQUIRE(relocations && symbols && names);
    while (strcmp(names + symbols[ELF64_R_SYM(relocations->r_info)].st_name, function) != 0)
        relocations++;
    return *(void **)(_r_debug.r_map->l_addr + relocations->r_offset);
}

static void print_destination_after_calls(const char *function, unsigned calls)
{
    Dl_info found;

    while (calls--)
        OK(cuStreamSynchronize(stream));
    REQUIRE(dladdr(destination_of(function), &found));
    printf("leads_to %s\n", basename(found.dli_fname));
}

SCENARIO(locks_in_a_long_run)
{
    pthread_rwlock_t later = PTHREAD_RWLOCK_INITIALIZER;

    set_up();
    pass_lock();
    print_destination_after_calls("pthread_mutex_lock", 100);
    OK(pthread_rwlock_trywrlock(&later));
    print_destination_after_calls("pthread_rwlock_trywrlock", 400);
    REQUIRE(pthread_rwlock_trywrlock(&later) == EBUSY);
    use_libc();
    cancel_a_waiter();
    lock_in_a_child();
}
