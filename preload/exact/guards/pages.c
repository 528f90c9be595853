#include "preload/exact/guards/pages.h"

#include <sys/mman.h>

enum {
    MOST_GUARDS = 512,
    MOST_OPENINGS = 512,
    STEPS_PER_GUARD = 4096,
    HITS_PER_EXACT_GUARD = 16,
    /* A step costs two signals and two system calls, so the process as a whole is rationed too. */
    MOST_SAVED_STEPS = 32768,
    NANOSECONDS_PER_STEP = 500000,
};

struct opening {
    const void *owner;
    struct range pages;
    int protection;
};

static struct guard guards[MOST_GUARDS];
static struct opening openings[MOST_OPENINGS];
static unsigned guard_count, opening_count;
static uint64_t generation = 1;
static bool stopped;

bool pages_any_guarded(void)
{
    return load_relaxed(&guard_count);
}

uint64_t pages_generation(void)
{
    return load_relaxed(&generation);
}

/* Whether `range` holds `address`. Lowers `until` to where the answer changes. */
static bool holds(struct range range, uintptr_t address, uintptr_t *until)
{
    uintptr_t edge = address < range.start ? range.start : range.end;

    if (edge > address && edge < *until)
        *until = edge;
    return address >= range.start && address < range.end;
}

static int allowed_by_guards(uintptr_t address, uintptr_t *until)
{
    int protection = PROT_READ | PROT_WRITE;

    for (const struct guard *guard = guards; guard < guards + guard_count; guard++)
        if (holds(guard->pages, address, until))
            protection &= guard->gpu_writes ? PROT_NONE : PROT_READ;
    return protection;
}

int pages_allowed(uintptr_t address)
{
    uintptr_t until = UINTPTR_MAX;

    return allowed_by_guards(address, &until);
}

static int protection_at(uintptr_t address, uintptr_t *until)
{
    int protection = allowed_by_guards(address, until);

    for (unsigned i = 0; i < opening_count; i++)
        if (holds(openings[i].pages, address, until))
            protection |= openings[i].protection;
    return protection;
}

/* Only for pages of a present or just-released guard: any other page's protection is the program's. */
static void protect(struct range pages)
{
    store_relaxed(&generation, generation + 1);
    while (pages.start < pages.end) {
        uintptr_t until = pages.end;
        int protection = protection_at(pages.start, &until);

        mprotect((void *)pages.start, until - pages.start, protection);
        pages.start = until;
    }
}

static void protect_guarded(struct range pages)
{
    while (pages.start < pages.end) {
        uintptr_t until = pages.end;

        if (allowed_by_guards(pages.start, &until) != (PROT_READ | PROT_WRITE))
            protect((struct range){pages.start, until});
        pages.start = until;
    }
}

static bool is_wide_open(struct range pages)
{
    for (const struct opening *opening = openings; opening < openings + opening_count; opening++)
        if (opening->protection & PROT_WRITE && opening->pages.start <= pages.start &&
            pages.end <= opening->pages.end)
            return true;
    return false;
}

bool pages_guard(struct guard guard)
{
    for (struct guard *same = guards; same < guards + guard_count; same++)
        if (same->bytes.start == guard.bytes.start && same->bytes.end == guard.bytes.end &&
            same->gpu_writes == guard.gpu_writes && same->queued.stream == guard.queued.stream) {
            guard.pages = same->pages;
            *same = guard;
            return true;
        }
    if (stopped || guard_count == MOST_GUARDS)
        return false;
    guards[guard_count] = guard;
    store_release(&guard_count, guard_count + 1);
    /* A copy's own pages are open until its call ends, and are protected then. */
    if (!is_wide_open(guard.pages))
        protect(guard.pages);
    return true;
}

static void release(unsigned index)
{
    struct range pages = guards[index].pages;

    guards[index] = guards[guard_count - 1];
    store_release(&guard_count, guard_count - 1);
    protect(pages);
}

void pages_release(struct range range)
{
    for (unsigned i = guard_count; i--;)
        if (ranges_overlap(guards[i].bytes, range))
            release(i);
}

static bool is_at_or_before(struct position position, struct position limit)
{
    return position.serial && position.serial <= limit.serial &&
           (limit.stream == ANY_STREAM || position.stream == ANY_STREAM || position.stream == limit.stream);
}

static bool precedes(const struct guard *guard, struct position position)
{
    return is_at_or_before(guard->queued, position) || is_at_or_before(guard->follower, position);
}

void pages_release_until(struct position complete)
{
    for (unsigned i = guard_count; i--;)
        if (precedes(&guards[i], complete))
            release(i);
}

void pages_follow(struct position awaited, struct position follower, bool widens)
{
    for (struct guard *guard = guards; guard < guards + guard_count; guard++) {
        if (!precedes(guard, awaited) || guard->follower.stream == follower.stream ||
            guard->queued.stream == follower.stream)
            continue;
        if (widens && guard->follower.serial)
            guard->follower.stream = ANY_STREAM;
        else
            guard->follower = follower;
    }
}

void pages_stop(void)
{
    stopped = true;
    pages_release(ALL_ADDRESSES);
}

void pages_open(const void *owner, struct range bytes, int protection)
{
    if (opening_count == MOST_OPENINGS) {
        pages_stop();
        return;
    }
    openings[opening_count++] = (struct opening){owner, pages_around(bytes), protection};
    protect_guarded(pages_around(bytes));
}

void pages_close(const void *owner)
{
    for (unsigned i = opening_count; i--;) {
        struct opening closed = openings[i];

        if (closed.owner == owner) {
            openings[i] = openings[--opening_count];
            protect_guarded(closed.pages);
        }
    }
}

static bool conflicts(const struct guard *guard, struct range bytes, bool is_write)
{
    return (is_write || guard->gpu_writes) && ranges_overlap(guard->bytes, bytes);
}

bool pages_conflict(struct range bytes, bool is_write)
{
    for (unsigned i = 0; i < guard_count; i++)
        if (conflicts(&guards[i], bytes, is_write))
            return true;
    return false;
}

static bool process_can_afford_step(void)
{
    static uint64_t spent_until;
    uint64_t now = wall_clock_ns(), oldest = now - (uint64_t)MOST_SAVED_STEPS * NANOSECONDS_PER_STEP;

    if (spent_until < oldest)
        spent_until = oldest;
    if (spent_until > now)
        return false;
    spent_until += NANOSECONDS_PER_STEP;
    return true;
}

struct touch_outcome pages_touch(uintptr_t address, bool is_write)
{
    struct range byte = {address, address + 1};
    struct touch_outcome outcome = {0};
    bool can_afford = process_can_afford_step();

    for (unsigned i = guard_count; i--;) {
        struct guard *guard = &guards[i];
        bool is_hit = conflicts(guard, byte, is_write);

        if (!ranges_overlap(guard->pages, byte) || !(is_write || guard->gpu_writes))
            continue;
        outcome.is_hit |= is_hit;
        if (is_hit && guard->is_exact && ++guard->hits == HITS_PER_EXACT_GUARD) {
            release(i);
        } else if (++guard->steps == STEPS_PER_GUARD || !can_afford) {
            outcome.gave_up = true;
            outcome.lost = guard->bytes.start;
            release(i);
        }
    }
    return outcome;
}
