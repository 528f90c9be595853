#include "preload/util/base.h"

#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

int hold_cancellation(void)
{
    int state;

    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &state);
    return state;
}

void allow_cancellation(int held_state)
{
    pthread_setcancelstate(held_state, NULL);
}

/* A closed pipe or a file at its size limit raises a signal that would end the program. */
static void write_without_signals(const char *text, size_t length)
{
    sigset_t raised, previous;

    sigemptyset(&raised);
    sigaddset(&raised, SIGPIPE);
    sigaddset(&raised, SIGXFSZ);
    pthread_sigmask(SIG_BLOCK, &raised, &previous);
    if (write(STDERR_FILENO, text, length) < 0 && (errno == EPIPE || errno == EFBIG))
        sigtimedwait(&raised, NULL, &(struct timespec){0});
    pthread_sigmask(SIG_SETMASK, &previous, NULL);
}

void say(const char *format, ...)
{
    char line[1024] = "cudatrace: ";
    size_t length = strlen(line);
    va_list arguments;

    va_start(arguments, format);
    vsnprintf(line + length, sizeof line - length - 1, format, arguments);
    va_end(arguments);
    length = strlen(line);
    line[length++] = '\n';

    int cancel_state = hold_cancellation();
    write_without_signals(line, length);
    allow_cancellation(cancel_state);
}

uint64_t wall_clock_ns(void)
{
    struct timespec now;

    clock_gettime(CLOCK_REALTIME, &now);
    return (uint64_t)now.tv_sec * 1000000000 + now.tv_nsec;
}

enum {
    LANES = 8,
    BLOCK_BYTES = LANES * sizeof(uint64_t),
    FEWEST_BLOCKS = 4
};

/* Each step of a hash waits for the one before it, so independent lanes are several times as fast. */
static uint64_t hash_blocks(uint64_t hash, const unsigned char *bytes, size_t count)
{
    /* Not 0, which words of zeros would leave unchanged. */
    uint64_t lanes[LANES] = {1, 2, 3, 4, 5, 6, 7, 8}, word;

    for (; count--; bytes += BLOCK_BYTES) {
#pragma GCC unroll 8
        for (size_t i = 0; i < LANES; i++) {
            memcpy(&word, bytes + i * sizeof word, sizeof word);
            lanes[i] = hash_word(lanes[i], word);
        }
    }
    for (size_t i = 0; i < LANES; i++)
        hash = hash_word(hash, lanes[i]);
    return hash;
}

uint64_t hash_bytes(uint64_t hash, const void *bytes, size_t size)
{
    const unsigned char *next = bytes;
    size_t blocks = size / BLOCK_BYTES;
    uint64_t word;

    hash = hash_word(hash, size + 1);
    if (blocks >= FEWEST_BLOCKS) {
        hash = hash_blocks(hash, next, blocks);
        next += blocks * BLOCK_BYTES;
        size %= BLOCK_BYTES;
    }
    for (; size >= sizeof word; size -= sizeof word, next += sizeof word) {
        memcpy(&word, next, sizeof word);
        hash = hash_word(hash, word);
    }
    word = 0;
    memcpy(&word, next, size);
    return hash_word(hash, word);
}
