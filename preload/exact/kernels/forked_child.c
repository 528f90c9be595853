#include "preload/exact/kernels/forked_child.h"

#include "preload/arch/x86_64/cpu.h"
#include "preload/util/loader.h"
#include "preload/writer/fork.h"

#include <errno.h>
#include <pthread.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

static void *code;
static size_t code_size;

/* Built aside, so that a system which allows no new code keeps the old. */
static void make_code_return(void)
{
    if (!fork_came_after_init())
        return;

    int saved_errno = errno;
    void *returns =
        mmap(NULL, code_size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0);

    if (returns != MAP_FAILED) {
        memset(returns, RETURN_INSTRUCTION, code_size);
        if (mprotect(returns, code_size, PROT_READ | PROT_EXEC) != 0 ||
            mremap(returns, code_size, code_size, MREMAP_MAYMOVE | MREMAP_FIXED, code) == MAP_FAILED)
            munmap(returns, code_size);
    }
    errno = saved_errno;
}

void forked_child_spare_parent(const void *function)
{
    uintptr_t page_mask = getpagesize() - 1;
    struct module library;

    for (size_t i = 0; !code && module_at((uintptr_t)function, &library) && i < library.header_count; i++) {
        const ElfW(Phdr) *segment = &library.headers[i];
        uintptr_t start = library.bias + segment->p_vaddr;

        /* A segment at the file's start also holds tables that the loader needs. */
        if (segment->p_type != PT_LOAD || !(segment->p_flags & PF_X) || !segment->p_offset)
            continue;
        code = (void *)(start & ~page_mask);
        code_size = ((start & page_mask) + segment->p_memsz + page_mask) & ~page_mask;
        pthread_atfork(NULL, NULL, make_code_return);
    }
}
