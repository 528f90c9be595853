/* A disk that has room for a trace's first few chunks only. */
#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

enum {
    ROOM = 300000
};

int posix_fallocate(int fd, off_t offset, off_t length)
{
    return offset + length > ROOM || ftruncate(fd, offset + length) != 0 ? ENOSPC : 0;
}
