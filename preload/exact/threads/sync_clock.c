#include "preload/exact/threads/sync_clock.h"

#include "preload/ring/ring.h"

enum {
    MAILBOX_COUNT = 1 << 14,
    SENDER_BITS = 22,
    SENDER_MASK = (1 << SENDER_BITS) - 1,
};

/* Each holds the stamp and sender of its last release. Objects that share one only gain order. */
static uint64_t mailboxes[MAILBOX_COUNT];
static uint64_t everyones_mailbox;

static THREAD_LOCAL uint64_t heard;
static THREAD_LOCAL uint32_t sender;

static uint64_t *mailbox_of(uintptr_t address)
{
    return &mailboxes[hash_word(0, address) % MAILBOX_COUNT];
}

static void hear(uint64_t message)
{
    if ((message & SENDER_MASK) != sender && message >> SENDER_BITS > heard)
        heard = message >> SENDER_BITS;
}

/* The sender hears what it replaces, and everyone else hears the sender, so nothing is lost. */
static void post(uint64_t *mailbox)
{
    static uint32_t sender_count;
    uint64_t stamp = ring_last_stamp(), old = load_relaxed(mailbox), message;

    if (unlikely(!sender))
        sender = __atomic_fetch_add(&sender_count, 1, __ATOMIC_RELAXED) % SENDER_MASK + 1;
    do {
        hear(old);
        if (old >> SENDER_BITS > stamp)
            stamp = old >> SENDER_BITS;
        message = stamp << SENDER_BITS | sender;
    } while (message != old &&
             !__atomic_compare_exchange_n(mailbox, &old, message, true, __ATOMIC_RELAXED, __ATOMIC_RELAXED));
}

void sync_clock_release(uintptr_t address)
{
    post(mailbox_of(address));
}

void sync_clock_acquire(uintptr_t address)
{
    hear(load_relaxed(mailbox_of(address)));
}

void sync_clock_broadcast(void)
{
    post(&everyones_mailbox);
}

void sync_clock_acquire_all(void)
{
    heard = ring_last_stamp();
}

uint64_t sync_clock_read(void)
{
    hear(load_relaxed(&everyones_mailbox));
    return heard;
}
