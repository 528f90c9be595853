/*
 * Functions that glibc gained after 2.28, in terms of older ones. Newer headers turn ordinary calls into
 * these, in our code and in the distribution's static libraries. No header that declares them is included,
 * since each glibc declares them differently.
 */
#include <stdarg.h>
#include <stddef.h>
#include <sys/syscall.h>

enum {
    STAT_LAYOUT = 1,       /* the only `struct stat` that x86-64 has had */
    CLOSE_RANGE_CALL = 436 /* older headers lack it */
};

long syscall(long number, ...);
size_t strlen(const char *text);
size_t strnlen(const char *text, size_t most);
void *memcpy(void *to, const void *from, size_t size);

/* Defines `name` as a call of libc's `older`, with the arguments that follow. */
#define FORWARD(type, name, parameters, older, ...)                                                          \
    type older_##name() __asm__(#older);                                                                     \
    type newer_##name parameters __asm__(#name);                                                             \
    type newer_##name parameters                                                                             \
    {                                                                                                        \
        return older_##name(__VA_ARGS__);                                                                    \
    }

#define STAT_FAMILY(bits)                                                                                    \
    FORWARD(int, stat##bits, (const char *path, void *out), __xstat, STAT_LAYOUT, path, out)                 \
    FORWARD(int, lstat##bits, (const char *path, void *out), __lxstat, STAT_LAYOUT, path, out)               \
    FORWARD(int, fstat##bits, (int fd, void *out), __fxstat, STAT_LAYOUT, fd, out)                           \
    FORWARD(int, fstatat##bits, (int fd, const char *path, void *out, int flags), __fxstatat, STAT_LAYOUT,   \
            fd, path, out, flags)

STAT_FAMILY()
STAT_FAMILY(64)

/* C23's forms differ only in that they read "0b101". */
#define STRTO(name)                                                                                          \
    FORWARD(long, __isoc23_##name, (const char *text, char **end, int base), name, text, end, base)
#define STRTO_IN_LOCALE(name)                                                                                \
    FORWARD(long, __isoc23_##name, (const char *text, char **end, int base, void *locale), name, text, end,  \
            base, locale)
#define SCAN(name)                                                                                           \
    FORWARD(int, __isoc23_v##name, (void *from, const char *format, va_list list), __isoc99_v##name, from,   \
            format, list)                                                                                    \
    int __isoc23_##name(void *from, const char *format, ...)                                                 \
    {                                                                                                        \
        va_list list;                                                                                        \
                                                                                                             \
        va_start(list, format);                                                                              \
        int count = newer___isoc23_v##name(from, format, list);                                              \
        va_end(list);                                                                                        \
        return count;                                                                                        \
    }

STRTO(strtol)
STRTO(strtoul)
STRTO(strtoll)
STRTO(strtoull)
STRTO(strtoimax)
STRTO(strtoumax)
STRTO_IN_LOCALE(strtoll_l)
STRTO_IN_LOCALE(strtoull_l)
SCAN(sscanf)
SCAN(fscanf)

int gettid(void)
{
    return (int)syscall(SYS_gettid);
}

/* An older kernel answers ENOSYS, as it does through a newer glibc. */
int close_range(unsigned first, unsigned last, int flags)
{
    return (int)syscall(CLOSE_RANGE_CALL, first, last, flags);
}

size_t strlcpy(char *to, const char *from, size_t room)
{
    size_t length = strlen(from);

    if (room) {
        size_t kept = length < room ? length : room - 1;

        memcpy(to, from, kept);
        to[kept] = '\0';
    }
    return length;
}

size_t strlcat(char *to, const char *from, size_t room)
{
    size_t used = strnlen(to, room);

    return used + strlcpy(to + used, from, room - used);
}
