#include "tests/recorder/fence.h"

#include <check.h>
#include <sys/mman.h>

uint8_t *fenced_bytes(size_t size)
{
    size_t room = (size / HOST_PAGE_BYTES + 1) * HOST_PAGE_BYTES;
    uint8_t *pages = mmap(NULL, room + HOST_PAGE_BYTES, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

    ck_assert_int_eq(mprotect(pages, room, PROT_READ | PROT_WRITE), 0);
    return pages + room - size;
}
