#include "preload/nvtx/text.h"

#include <errno.h>
#include <sys/mman.h>

enum {
    REGISTRY_BYTES = 64 << 20, /* address space: only what is used takes memory */
    BUCKETS = 1 << 16,
    LONGEST_CHARACTER = 4
};

struct entry {
    const struct entry *next;
    char text[];
};

/* Only grows, and has no lock, which a forked child could find taken. */
static struct registry {
    const struct entry *buckets[BUCKETS];
    uint64_t used;
    char entries[REGISTRY_BYTES];
} * registry;

static const char omitted[] = OMITTED_NAME;

static bool continues_a_character(char byte)
{
    return (byte & 0xc0) == 0x80;
}

size_t name_copy(char *to, const char *from)
{
    size_t length = 0;

    for (; from && length < NAME_SIZE - 1 && from[length]; length++)
        to[length] = from[length];
    while (length > NAME_SIZE - LONGEST_CHARACTER && continues_a_character(from[length]))
        length--;
    to[length] = '\0';
    return length;
}

/* libc's conversions follow the program's locale, which is usually ASCII. */
size_t name_from_wide(char *to, const wchar_t *from)
{
    size_t length = 0;

    for (; from && *from && length + LONGEST_CHARACTER < NAME_SIZE; from++) {
        uint32_t code = (uint32_t)*from <= 0x10ffff ? *from : '?';
        int more = (code >= 0x80) + (code >= 0x800) + (code >= 0x10000);

        to[length++] = (char)(more ? 0xff80 >> more | code >> 6 * more : code);
        while (more--)
            to[length++] = (char)(0x80 | (code >> 6 * more & 0x3f));
    }
    to[length] = '\0';
    return length;
}

static bool open_registry(void)
{
    if (load_acquire(&registry))
        return true;

    int saved_errno = errno;
    struct registry *none = NULL, *fresh = mmap(NULL, sizeof *fresh, PROT_READ | PROT_WRITE,
                                                MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (fresh != MAP_FAILED &&
        !__atomic_compare_exchange_n(&registry, &none, fresh, false, __ATOMIC_ACQ_REL, __ATOMIC_ACQUIRE))
        munmap(fresh, sizeof *fresh);
    errno = saved_errno;
    return fresh != MAP_FAILED;
}

static bool are_equal(const char *a, const char *b)
{
    for (; *a && *a == *b; a++)
        b++;
    return *a == *b;
}

static struct entry *new_entry(const char *text, size_t length)
{
    size_t size = (sizeof(struct entry) + length + sizeof(void *)) / sizeof(void *) * sizeof(void *);
    uint64_t start = __atomic_fetch_add(&registry->used, size, __ATOMIC_RELAXED);

    if (start + NAME_SIZE + sizeof(struct entry) > REGISTRY_BYTES)
        return NULL;

    struct entry *entry = (struct entry *)(registry->entries + start);
    name_copy(entry->text, text);
    return entry;
}

const char *name_register(const char *name)
{
    char text[NAME_SIZE];
    size_t length = name_copy(text, name);

    if (!open_registry())
        return omitted;

    const struct entry **bucket = &registry->buckets[hash_bytes(0, text, length) % BUCKETS];
    const struct entry *first = load_acquire(bucket);
    struct entry *added = NULL;
    do {
        for (const struct entry *entry = first; entry; entry = entry->next)
            if (are_equal(entry->text, text))
                return entry->text;
        if (!added && !(added = new_entry(text, length)))
            return omitted;
        added->next = first;
    } while (!__atomic_compare_exchange_n(bucket, &first, added, false, __ATOMIC_RELEASE, __ATOMIC_ACQUIRE));
    return added->text;
}

const char *name_registered(const void *handle)
{
    const struct registry *known = load_acquire(&registry);
    bool is_inside = known && (uintptr_t)handle - (uintptr_t)known->entries < REGISTRY_BYTES - NAME_SIZE;

    return is_inside || handle == omitted ? handle : NULL;
}
