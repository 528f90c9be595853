#include "preload/exact/threads/sync_clock.h"

#include "preload/ring/ring.h"

enum {
    SLOT_COUNT = 1 << 14,
    SENDER_BITS = 22,
    SENDER_MASK = (1 << SENDER_BITS) - 1,
};

/* Each holds the stamp and sender of its last release. Objects that share one only gain order. */
static uint64_t slots[SLOT_COUNT];
static uint64_t broadcast_slot;

static THREAD_LOCAL uint64_t own_clock;
static THREAD_LOCAL uint32_t sender;

static uint64_t *slot_of(uintptr_t address)
{
    return &slots[hash_word(0, address) % SLOT_COUNT];
}

static void acquire(uint64_t message)
{
    if ((message & SENDER_MASK) != sender && message >> SENDER_BITS > own_clock)
        own_clock = message >> SENDER_BITS;
}

/* A releasing thread also acquires the value that it overwrites, so no order is lost. */
static void release(uint64_t *slot)
{
    static uint32_t sender_count;
    uint64_t stamp = ring_last_stamp(), old = load_relaxed(slot), message;

    if (unlikely(!sender))
        sender = __atomic_fetch_add(&sender_count, 1, __ATOMIC_RELAXED) % SENDER_MASK + 1;
    do {
        acquire(old);
        if (old >> SENDER_BITS > stamp)
            stamp = old >> SENDER_BITS;
        message = stamp << SENDER_BITS | sender;
    } while (message != old &&
             !__atomic_compare_exchange_n(slot, &old, message, true, __ATOMIC_RELAXED, __ATOMIC_RELAXED));
}

void sync_clock_release(uintptr_t address)
{
    release(slot_of(address));
}

void sync_clock_acquire(uintptr_t address)
{
    acquire(load_relaxed(slot_of(address)));
}

void sync_clock_broadcast(void)
{
    release(&broadcast_slot);
}

void sync_clock_acquire_all(void)
{
    own_clock = ring_last_stamp();
}

uint64_t sync_clock_read(void)
{
    acquire(load_relaxed(&broadcast_slot));
    return own_clock;
}
