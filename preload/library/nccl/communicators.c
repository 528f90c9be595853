#include "preload/library/nccl/communicators.h"

#include "preload/state/define.h"
#include "preload/state/thread.h"
#include "preload/util/safe_read.h"
#include "preload/util/shared_map.h"

#include <stdlib.h>

int ncclCommCount(void *handle, int *size);
int ncclCommUserRank(void *handle, int *rank);
int ncclCommCuDevice(void *handle, int *device);

struct expected {
    struct expected *next;
    struct communicator *communicator;
    void *const *place;
    uint32_t thread; /* whose open group it is in, or 0 */
};

static struct shared_map by_handle = SHARED_MAP(1 << 17);
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct expected *expected;

static void define_communicator(struct communicator *communicator)
{
    struct trace_communicator record = {
        .identity = communicator->identity, .rank = communicator->rank, .size = communicator->size};

    if (communicator->identity && communicator->rank >= 0 && communicator->rank < communicator->size)
        communicator->id = define(TRACE_COMMUNICATOR, &record, sizeof record, "", 0);
}

struct communicator *communicator_new(uint64_t identity, int rank, int size)
{
    struct communicator *communicator = malloc(sizeof *communicator);

    if (!communicator)
        return NULL;
    *communicator =
        (struct communicator){identity, .rank = rank, .size = size, .device = -1, .setups = !size};
    define_communicator(communicator);
    return communicator;
}

static void remember(const void *handle, struct communicator *communicator)
{
    shared_map_put(&by_handle, (uintptr_t)handle, &communicator, sizeof(void *));
}

/* By now the program may have freed the place. */
static void *handle_at(void *const *place)
{
    void *handle;

    return safe_read(&handle, place, sizeof handle) ? handle : NULL;
}

/* Takes the first that `matches` off the list. The caller frees it. */
static struct expected *take_expected(bool (*matches)(const struct expected *, const void *), const void *key)
{
    struct expected *found = NULL;

    pthread_mutex_lock(&lock);
    for (struct expected **link = &expected; *link; link = &(*link)->next) {
        if (matches(*link, key)) {
            found = *link;
            *link = found->next;
            break;
        }
    }
    pthread_mutex_unlock(&lock);
    return found;
}

static bool is_at(const struct expected *each, const void *place)
{
    return each->place == place;
}

static bool has_handle(const struct expected *each, const void *handle)
{
    return handle_at(each->place) == handle;
}

static bool is_in_group_of(const struct expected *each, const void *thread)
{
    return each->thread == *(const uint32_t *)thread;
}

static void wait_for_handle(struct communicator *communicator, void *const *place, uint32_t thread)
{
    struct expected *added = malloc(sizeof *added);

    if (!added)
        return;
    pthread_mutex_lock(&lock);
    *added = (struct expected){expected, communicator, place, thread};
    expected = added;
    pthread_mutex_unlock(&lock);
}

void communicator_expect(struct communicator *communicator, void *const *place, bool is_grouped)
{
    void *handle = load_acquire(place);

    free(take_expected(is_at, place));
    if (handle)
        remember(handle, communicator);
    else
        wait_for_handle(communicator, place, is_grouped ? self.id : 0);
}

struct communicator *communicator_find(const void *handle)
{
    struct communicator *communicator = NULL;

    if (!handle || shared_map_get(&by_handle, (uintptr_t)handle, &communicator, sizeof(void *)))
        return communicator;
    struct expected *found = take_expected(has_handle, handle);

    if (found)
        remember(handle, communicator = found->communicator);
    free(found);
    return communicator;
}

static void describe(const struct library_scope *scope, void *handle, struct communicator *communicator)
{
    __typeof__(&ncclCommCount) count = LIBRARY_SIBLING(scope, ncclCommCount);
    __typeof__(&ncclCommCount) user_rank = LIBRARY_SIBLING(scope, ncclCommUserRank);
    __typeof__(&ncclCommCount) device = LIBRARY_SIBLING(scope, ncclCommCuDevice);
    int rank, size;

    if (!communicator->size) {
        if (!count || !user_rank || count(handle, &size) || user_rank(handle, &rank))
            return;
        communicator->rank = rank;
        communicator->size = size;
        define_communicator(communicator);
    }
    if (device)
        device(handle, &communicator->device);
    module_at((uintptr_t)scope->real, &communicator->library);
    store_release(&communicator->is_described, true);
}

struct communicator *communicator_ready(const struct library_scope *scope, void *handle)
{
    struct communicator *communicator = communicator_find(handle);

    if (!communicator && handle && (communicator = communicator_new(0, 0, 0)))
        remember(handle, communicator);
    if (communicator && !load_acquire(&communicator->is_described))
        describe(scope, handle, communicator);
    return communicator;
}

void communicators_collect(const struct library_scope *scope, bool is_complete)
{
    for (struct expected *found; (found = take_expected(is_in_group_of, &self.id)); free(found)) {
        void *handle = is_complete ? *found->place : NULL;

        if (handle) {
            remember(handle, found->communicator);
            describe(scope, handle, found->communicator);
        } else {
            wait_for_handle(found->communicator, found->place, 0);
        }
    }
}

void communicator_forget(const void *handle)
{
    shared_map_remove(&by_handle, (uintptr_t)handle);
}

uint64_t *communicator_counter(struct communicator *communicator, const struct trace_collective *call)
{
    enum trace_channel channel = trace_collective_row(call->kind).channel;

    if (channel == TRACE_CHANNEL_SETUP)
        return &communicator->setups;
    /* NCCL drops a call with nothing to move. */
    if (channel == TRACE_CHANNEL_NONE || !call->count)
        return NULL;
    if (channel == TRACE_CHANNEL_COLLECTIVES)
        return &communicator->collectives;
    if (call->peer < 0 || call->peer >= communicator->size)
        return NULL;
    if (!communicator->transfers)
        communicator->transfers = calloc(communicator->size, 2 * sizeof *communicator->transfers);
    if (!communicator->transfers) {
        communicator->id = 0;
        return NULL;
    }
    return &communicator->transfers[2 * (size_t)call->peer + (channel == TRACE_CHANNEL_RECEIVES)];
}
