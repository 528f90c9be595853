/* A library that takes locks and uses CUDA at length from its constructor, which may run before the
 * recorder's. */
#include <cuda.h>
#include <dlfcn.h>
#include <pthread.h>
#include <stdlib.h>

static void pass_locks(void)
{
    static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
    static pthread_rwlock_t shared = PTHREAD_RWLOCK_INITIALIZER;

    if (pthread_mutex_lock(&mutex) || pthread_mutex_unlock(&mutex) || pthread_rwlock_rdlock(&shared) ||
        pthread_rwlock_unlock(&shared))
        abort();
}

__attribute__((constructor)) static void construct(void)
{
    pass_locks();
    for (int i = 0; i < 100; i++)
        if (cuInit(0))
            abort();
}

/* A lock that went through the loader would clear its error. */
__attribute__((destructor)) static void destruct(void)
{
    if (dlsym(RTLD_DEFAULT, "no such symbol"))
        abort();
    pass_locks();
    if (!dlerror())
        abort();
}
