/* Ways to libc and the kernel that need no dlsym, for calls that come before any constructor. */
#ifndef PRELOAD_ARCH_X86_64_EARLY_LIBC_H
#define PRELOAD_ARCH_X86_64_EARLY_LIBC_H

#include <errno.h>

enum {
    LARGEST_ERRNO = 4095
};

/* Other names that libc has for the same functions. */
void libc_mutex_lock(void), libc_mutex_trylock(void), libc_mutex_unlock(void), libc_once(void);
__asm__(".symver libc_mutex_lock, __pthread_mutex_lock@GLIBC_2.2.5\n"
        ".symver libc_mutex_trylock, __pthread_mutex_trylock@GLIBC_2.2.5\n"
        ".symver libc_mutex_unlock, __pthread_mutex_unlock@GLIBC_2.2.5\n"
        ".symver libc_once, __pthread_once@GLIBC_2.2.5");

static inline long raw_syscall(long first, long second, long third, long fourth, long fifth, long sixth,
                               long seventh)
{
    register long r10 __asm__("r10") = fifth, r8 __asm__("r8") = sixth, r9 __asm__("r9") = seventh;

    __asm__ volatile("syscall"
                     : "+a"(first)
                     : "D"(second), "S"(third), "d"(fourth), "r"(r10), "r"(r8), "r"(r9)
                     : "rcx", "r11", "memory");
    if (first >= 0 || first < -LARGEST_ERRNO)
        return first;
    errno = (int)-first;
    return -1;
}

#endif
