#include "preload/ring/disk.h"

#include "preload/util/descriptors.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <sys/stat.h>
#include <sys/statvfs.h>

enum {
    /* A trace that would fit this many times need not ask about the others, so large jobs start quietly. */
    MOST_PROCESSES = 1 << 16,
    SMALL_TRACE = 1 << 20
};

struct census {
    const char *folder;
    uint64_t bytes;
};

/* The free space plus the traces, when they were last counted. The traces' growth does not change it. */
static uint64_t space;

static int count_traces(void *data)
{
    struct census *census = data;
    DIR *folder = opendir(census->folder);
    struct stat status;

    if (!folder)
        return errno;
    for (const struct dirent *entry; (entry = readdir(folder));)
        if (fnmatch("*.ctrace", entry->d_name, 0) == 0 &&
            fstatat(dirfd(folder), entry->d_name, &status, AT_SYMLINK_NOFOLLOW) == 0)
            census->bytes += status.st_size;
    closedir(folder);
    return 0;
}

/* Large traces stop early, which leaves room for processes that start later or grow at the same moment. */
static uint64_t kept_free(uint64_t size)
{
    return space / 8 * (size < SMALL_TRACE ? 4 : 5);
}

uint64_t disk_allowance(int fd, const char *folder, uint64_t size, uint64_t wanted)
{
    struct statvfs disk;

    /* Some network and FUSE file systems state no size. */
    if (fstatvfs(fd, &disk) != 0 || !disk.f_blocks)
        return wanted;

    uint64_t available = disk.f_bavail * disk.f_frsize;
    if (size + wanted <= available / MOST_PROCESSES)
        return wanted;
    if (!space || available < kept_free(size) + wanted) {
        struct census census = {folder, 0};

        with_spare_descriptor(count_traces, &census);
        space = available + (census.bytes > size ? census.bytes : size);
    }

    uint64_t spare = available > kept_free(size) ? available - kept_free(size) : 0;
    return spare < wanted ? spare : wanted;
}
