#include "preload/ring/file.h"

#include "preload/util/base.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

struct mapping {
    uintptr_t start, size;
    struct mapping *older;
};

/* No descriptor stays open: the program may close it, and the number may then be its own file's. */
static struct {
    char path[PATH_MAX + 128];
    dev_t device;
    ino_t inode;
    off_t size;
    struct mapping *mappings;
} file;

static void make_folders(const char *folder)
{
    char path[PATH_MAX];

    snprintf(path, sizeof path, "%s", folder);
    for (char *slash = strchr(path + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        mkdir(path, 0777);
        *slash = '/';
    }
    mkdir(path, 0777);
}

static void note_mapping(const void *start, size_t size)
{
    struct mapping *mapping = malloc(sizeof *mapping);

    if (!mapping)
        return;
    *mapping = (struct mapping){(uintptr_t)start, size, file.mappings};
    store_release(&file.mappings, mapping);
}

bool file_is_mapped_at(const void *address)
{
    for (const struct mapping *mapping = load_acquire(&file.mappings); mapping; mapping = mapping->older)
        if ((uintptr_t)address - mapping->start < mapping->size)
            return true;
    return false;
}

/* Space is reserved first: a full disk under a mapping raises SIGBUS, a size limit SIGXFSZ. */
static void *append_mapping(int fd, size_t size)
{
    struct rlimit limit;
    int error;

    if (getrlimit(RLIMIT_FSIZE, &limit) == 0 && file.size + size > limit.rlim_cur) {
        errno = EFBIG;
        return NULL;
    }
    while ((error = posix_fallocate(fd, file.size, (off_t)size)) == EINTR)
        continue;
    if (error) {
        errno = error;
        return NULL;
    }

    void *mapping = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, file.size);
    if (mapping == MAP_FAILED)
        return NULL;
    madvise(mapping, size, MADV_DONTFORK);
    note_mapping(mapping, size);
    file.size += (off_t)size;
    return mapping;
}

static void *append_and_close(int fd, size_t size)
{
    void *mapping = append_mapping(fd, size);
    int error = errno;

    close(fd);
    errno = error;
    return mapping;
}

static int open_unique(const char *folder, const char *host)
{
    uint64_t unique = wall_clock_ns();
    int fd;

    do {
        unique = hash_word(unique, 1);
        snprintf(file.path, sizeof file.path, "%s/cudatrace.%s.%d.%08x.ctrace", folder, host, getpid(),
                 (unsigned)unique);
        fd = open(file.path, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    } while (fd < 0 && errno == EEXIST);
    return fd;
}

struct trace_header *file_create(const char *folder)
{
    struct trace_header initial = {.version = TRACE_VERSION, .pid = getpid(), .start_time = wall_clock_ns()};
    struct trace_header *header = NULL;
    struct stat status;

    memcpy(initial.magic, TRACE_MAGIC, sizeof initial.magic);
    gethostname(initial.host, sizeof initial.host - 1);
    snprintf(initial.program, sizeof initial.program, "%s", program_invocation_short_name);
    make_folders(folder);

    int fd = open_unique(folder, initial.host);
    if (fd >= 0 && fstat(fd, &status) == 0) {
        file.device = status.st_dev;
        file.inode = status.st_ino;
        header = append_and_close(fd, TRACE_HEADER_SIZE);
    }
    if (!header) {
        say("cannot create a trace in %s: %s; not recording", folder, strerror(errno));
        if (fd >= 0)
            unlink(file.path);
        return NULL;
    }
    *header = initial;
    return header;
}

void *file_grow(size_t count)
{
    struct stat status;
    int fd = open(file.path, O_RDWR | O_NOFOLLOW | O_CLOEXEC);

    if (fd < 0)
        return NULL;
    if (fstat(fd, &status) != 0 || status.st_dev != file.device || status.st_ino != file.inode) {
        close(fd);
        errno = ESTALE;
        return NULL;
    }
    return append_and_close(fd, count * TRACE_CHUNK_SIZE);
}

const char *file_path(void)
{
    return file.path;
}
