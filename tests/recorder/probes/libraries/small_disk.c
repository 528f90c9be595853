/* A disk of 8 MiB that holds nothing but the traces in the working folder. */
#include <glob.h>
#include <stddef.h>
#include <sys/stat.h>
#include <sys/statvfs.h>

enum {
    DISK_SIZE = 8 << 20
};

int fstatvfs(int fd, struct statvfs *disk)
{
    struct stat status;
    glob_t traces = {0};

    (void)fd;
    *disk = (struct statvfs){.f_frsize = 1, .f_blocks = DISK_SIZE, .f_bavail = DISK_SIZE};
    glob("*.ctrace", 0, NULL, &traces);
    for (size_t i = 0; i < traces.gl_pathc; i++)
        if (stat(traces.gl_pathv[i], &status) == 0)
            disk->f_bavail -= status.st_size;
    globfree(&traces);
    return 0;
}
