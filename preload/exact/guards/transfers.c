/* Input and output on guarded memory: the pages are open for the call, which counts as an access. */
#include "preload/exact/guards/areas.h"
#include "preload/exact/guards/log.h"
#include "preload/util/libc.h"

#include <errno.h>
#include <limits.h>
#include <pthread.h>
#include <sys/mman.h>
#include <sys/socket.h>

typedef uintptr_t word;
typedef long transfer_function(word, word, word, word, word, word);

enum layout {
    PLAIN,
    ITEMS, /* the length is an item's, and their count follows it */
    VECTOR,
    MESSAGE,
};

struct form {
    enum libc_function function;
    enum layout layout;
    unsigned buffer, length;
    bool fills;
};

struct transfer {
    bool is_open;
    struct range conflict; /* the first buffer that may conflict with queued work */
    size_t bytes_before;   /* in the buffers before it */
};

static void open_buffer(struct transfer *transfer, struct iovec buffer, bool fills)
{
    struct range bytes = {(uintptr_t)buffer.iov_base, (uintptr_t)buffer.iov_base + buffer.iov_len};

    if (bytes.start < bytes.end && signal_lock()) {
        /* Even with no guard on it yet: one may come while the call blocks. */
        if (areas_find(bytes)) {
            pages_open(transfer, bytes, PROT_READ | PROT_WRITE);
            transfer->is_open = true;
            if (!transfer->conflict.end && pages_conflict(bytes, fills))
                transfer->conflict = bytes;
        }
        signal_unlock();
    }
    if (!transfer->conflict.end)
        transfer->bytes_before += buffer.iov_len;
}

static void open_buffers(struct transfer *transfer, const struct form *form, const word *words)
{
    struct iovec single = {(void *)words[form->buffer], words[form->length]};
    const struct iovec *buffers = &single;
    size_t count = 1;

    if (form->layout == ITEMS) {
        single.iov_len *= words[form->length + 1];
    } else if (form->layout == VECTOR) {
        buffers = single.iov_base;
        count = (unsigned)single.iov_len;
    } else if (form->layout == MESSAGE && single.iov_base) {
        buffers = ((const struct msghdr *)single.iov_base)->msg_iov;
        count = ((const struct msghdr *)single.iov_base)->msg_iovlen;
    }
    for (size_t i = 0; buffers && count <= IOV_MAX && i < count; i++)
        open_buffer(transfer, buffers[i], form->fills);
}

static void close_buffers(void *transfer)
{
    if (signal_lock()) {
        pages_close(transfer);
        signal_unlock();
    }
}

static long pass_on(const struct form *form, const word *w)
{
    return ((transfer_function *)libc_function(form->function))(w[0], w[1], w[2], w[3], w[4], w[5]);
}

static long pass_on_and_close(struct transfer *transfer, const struct form *form, const word *words)
{
    long result;

    pthread_cleanup_push(close_buffers, transfer);
    result = pass_on(form, words);
    pthread_cleanup_pop(true);
    return result;
}

static long transfer_guarded(const struct form *form, const word *words, struct caller from)
{
    struct transfer transfer = {0};

    open_buffers(&transfer, form, words);
    if (!transfer.is_open)
        return pass_on(form, words);

    long result = pass_on_and_close(&transfer, form, words);
    size_t moved = result <= 0 ? 0 : result * (form->layout == ITEMS ? words[form->length] : 1);
    struct range bytes = transfer.conflict;
    int saved_errno = errno;

    if (bytes.end && moved > transfer.bytes_before) {
        if (moved - transfer.bytes_before < bytes.end - bytes.start)
            bytes.end = bytes.start + moved - transfer.bytes_before;
        log_access(from, bytes, form->fills);
    }
    errno = saved_errno;
    return result;
}

/* Every argument travels in a register, so surplus ones do no harm. */
#define FUNCTION(name)
#define TRANSFER(name, ...)                                                                                  \
    transfer_function guarded_##name INTERPOSES(name);                                                       \
    long guarded_##name(word a, word b, word c, word d, word e, word f)                                      \
    {                                                                                                        \
        static const struct form form = {LIBC_##name, __VA_ARGS__};                                          \
                                                                                                             \
        if (likely(!areas_exist()))                                                                          \
            return ((transfer_function *)libc_function(LIBC_##name))(a, b, c, d, e, f);                      \
        return transfer_guarded(&form, (word[]){a, b, c, d, e, f}, OWN_CALLER());                            \
    }
#include "preload/util/libc.def"
