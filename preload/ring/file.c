#include "preload/ring/file.h"

#include "preload/ring/disk.h"
#include "preload/ring/roll_call.h"
#include "preload/util/base.h"
#include "preload/util/descriptors.h"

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

enum {
    OVER_ALLOWANCE = -1 /* beside the values of errno */
};

struct mapping {
    uintptr_t start, size;
    struct mapping *older;
};

static struct file {
    const char *folder;
    char path[PATH_MAX + 128];
    /* Kept, since on NFS a close flushes every dirty page. The program may close it and reuse the number. */
    int fd;
    dev_t device;
    ino_t inode;
    off_t size;
    struct mapping *mappings;
} file = {.fd = -1};

/* Up to `count` pieces of `unit` bytes at the file's end. */
struct extension {
    size_t unit, count;
    void *mapping;
};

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
static int append_mapping(int fd, struct extension *extension)
{
    struct rlimit limit;
    int error;

    extension->count =
        disk_allowance(fd, file.folder, file.size, extension->count * extension->unit) / extension->unit;

    size_t size = extension->count * extension->unit;
    if (!size)
        return OVER_ALLOWANCE;
    if (getrlimit(RLIMIT_FSIZE, &limit) == 0 && file.size + size > limit.rlim_cur)
        return EFBIG;
    while ((error = posix_fallocate(fd, file.size, (off_t)size)) == EINTR)
        continue;
    if (error)
        return error;

    void *mapping = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, file.size);
    if (mapping == MAP_FAILED)
        return errno;
    madvise(mapping, size, MADV_DONTFORK);
    note_mapping(mapping, size);
    file.size += (off_t)size;
    extension->mapping = mapping;
    return 0;
}

static bool is_the_trace(int fd, struct stat *status)
{
    return fstat(fd, status) == 0 && status->st_dev == file.device && status->st_ino == file.inode;
}

static int append_and_keep(int fd, struct extension *extension)
{
    int error = append_mapping(fd, extension);

    file.fd = move_descriptor_aside(fd);
    return error;
}

static int create(void *extension)
{
    int fd = open(file.path, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    struct stat status = {0};

    if (fd < 0)
        return errno;
    fstat(fd, &status);
    file.device = status.st_dev;
    file.inode = status.st_ino;
    return append_and_keep(fd, extension);
}

static int grow(void *extension)
{
    struct stat status;

    if (is_the_trace(file.fd, &status))
        return status.st_nlink ? append_mapping(file.fd, extension) : ENOENT;

    int fd = open(file.path, O_RDWR | O_NOFOLLOW | O_CLOEXEC);
    if (fd < 0)
        return errno;
    if (is_the_trace(fd, &status))
        return append_and_keep(fd, extension);
    close(fd);
    return ESTALE;
}

static const char *problem_text(int error)
{
    return error == OVER_ALLOWANCE ? "traces may not take more than half of the disk's free space"
                                   : strerror(error);
}

static int create_unique(const struct trace_header *header, struct extension *extension)
{
    uint64_t unique = header->start_time;
    int error;

    do {
        unique = hash_word(unique, 1);
        snprintf(file.path, sizeof file.path, "%s/cudatrace.%s.%u.%08x.ctrace", file.folder, header->host,
                 header->pid, (unsigned)unique);
        error = with_spare_descriptor(create, extension);
    } while (error == EEXIST);
    return error;
}

struct trace_header *file_create(const char *folder)
{
    struct trace_header initial = {.version = TRACE_VERSION, .pid = getpid(), .start_time = wall_clock_ns()};
    struct extension extension = {.unit = TRACE_HEADER_SIZE, .count = 1};

    memcpy(initial.magic, TRACE_MAGIC, sizeof initial.magic);
    gethostname(initial.host, sizeof initial.host - 1);
    snprintf(initial.program, sizeof initial.program, "%s", program_invocation_short_name);
    file_close();
    file = (struct file){.folder = folder, .fd = -1};
    make_folders(folder);

    int error = create_unique(&initial, &extension);
    if (error)
        say("cannot create a trace in %s: %s; not recording", folder, problem_text(error));
    else
        *(struct trace_header *)extension.mapping = initial;
    /* With nobody to tell, the empty file stays, so that no analysis of the folder passes. */
    if (roll_call_answer(file.path, error == OVER_ALLOWANCE ? ENOSPC : error) && error)
        unlink(file.path);
    return extension.mapping;
}

void *file_grow(size_t *count, const char **problem)
{
    struct extension extension = {.unit = TRACE_CHUNK_SIZE, .count = *count};
    int error = with_spare_descriptor(grow, &extension);

    *count = error ? 0 : extension.count;
    *problem = error ? problem_text(error) : NULL;
    return extension.mapping;
}

void file_close(void)
{
    struct stat status;

    if (is_the_trace(file.fd, &status))
        close(file.fd);
    file.fd = -1;
}

const char *file_path(void)
{
    return file.path;
}
