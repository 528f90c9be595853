#include "analyzer/read/ending.h"

#include <errno.h>
#include <fcntl.h>
#include <glib.h>
#include <glob.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <sys/wait.h>
#include <unistd.h>

const char *const process_state_names[] = {[PROCESS_EXITED] = "exited",
                                           [PROCESS_RUNNING] = "running",
                                           [PROCESS_DIED] = "died",
                                           [PROCESS_UNKNOWN] = "unknown"};

/* The mapping tells more than the process id, which outlives an exec and may be reused. */
enum writer {
    WRITER_GONE,
    WRITER_UNSURE,
    WRITER_FOUND,
};

struct identity {
    struct stat status;
    char *path; /* with no links in it */
};

static uint64_t now_ns(void)
{
    return (uint64_t)g_get_real_time() * 1000;
}

static bool is_from_this_host(const struct trace_header *header)
{
    return strncmp(header->host, g_get_host_name(), sizeof header->host - 1) == 0;
}

/* `line` is from a maps file. Overlays and containers change a file's device or its folder. */
static enum writer writer_in_line(const char *line, const struct identity *trace)
{
    g_autofree char *file_id = g_strdup_printf(" %02x:%02x %ju ", major(trace->status.st_dev),
                                               minor(trace->status.st_dev), (uintmax_t)trace->status.st_ino);
    const char *path = strchr(line, '/');

    if (strstr(line, file_id) || g_str_equal(path, trace->path) ||
        (strstr(line, strchr(file_id + 1, ' ')) && g_str_has_suffix(path, strrchr(trace->path, '/'))))
        return WRITER_FOUND;
    /* The file at hand may be a copy of that one. */
    return strstr(path, ".ctrace") ? WRITER_UNSURE : WRITER_GONE;
}

static enum writer writer_in_maps(FILE *maps, const struct identity *trace, bool *is_empty)
{
    enum writer writer = WRITER_GONE;
    g_autofree char *line = NULL;

    for (size_t size = 0; writer != WRITER_FOUND && getline(&line, &size, maps) > 0; *is_empty = false) {
        if (strstr(line, " rw-s ") && strchr(line, '/')) {
            enum writer found = writer_in_line(g_strchomp(line), trace);

            writer = MAX(writer, found);
        }
    }
    return writer;
}

/* Threads share their mappings, but one that has ended shows none. */
static enum writer writer_among(const char *pattern, bool are_threads, const struct identity *trace)
{
    enum writer writer = WRITER_GONE;
    bool is_empty = true;
    glob_t files = {0};

    glob(pattern, GLOB_NOSORT, NULL, &files);
    for (size_t i = 0; i < files.gl_pathc && writer != WRITER_FOUND && (is_empty || !are_threads); i++) {
        FILE *maps = fopen(files.gl_pathv[i], "re");
        enum writer found = maps || errno != EACCES ? WRITER_GONE : WRITER_UNSURE;

        if (maps) {
            found = writer_in_maps(maps, trace, &is_empty);
            fclose(maps);
        }
        writer = MAX(writer, found);
    }
    globfree(&files);
    return writer;
}

static enum writer find_writer(int fd, const char *path, const struct trace_header *header)
{
    g_autofree char *threads = g_strdup_printf("/proc/%u/task/*/maps", header->pid);
    g_autofree char *real_path = realpath(path, NULL);
    struct identity trace = {.path = real_path};

    if (!is_from_this_host(header) || !real_path || fstat(fd, &trace.status) != 0 ||
        access("/proc/self/maps", R_OK) != 0)
        return WRITER_UNSURE;

    enum writer writer = writer_among(threads, true, &trace);
    /* In a container that shares the host's name, a process knows itself by another id. */
    if (writer != WRITER_FOUND && !(header->flags & TRACE_FILE_EXITED) &&
        writer_among("/proc/[0-9]*/maps", false, &trace) == WRITER_FOUND)
        return WRITER_FOUND;
    return writer;
}

struct ending ending_find(int fd, const char *path, struct trace_header *header)
{
    bool is_final = header->flags & (TRACE_FILE_PACKED | TRACE_FILE_DIED);
    enum writer writer = is_final ? WRITER_GONE : find_writer(fd, path, header);
    struct ending ending = {PROCESS_UNKNOWN, .alive_time = header->alive_time};
    struct trace_header latest;

    if (writer == WRITER_FOUND)
        return (struct ending){PROCESS_RUNNING, true, now_ns()};
    if (!is_final && pread(fd, &latest, sizeof latest, 0) == sizeof latest)
        header->flags |= latest.flags & (TRACE_FILE_EXITED | TRACE_FILE_STOPPED);

    /* A recorder that has stopped does not see the exit. */
    bool is_gone = !is_final && writer == WRITER_GONE && !(header->flags & TRACE_FILE_STOPPED);
    if (header->flags & TRACE_FILE_DIED || (is_gone && !(header->flags & TRACE_FILE_EXITED)))
        ending.state = PROCESS_DIED;
    else if (header->flags & TRACE_FILE_EXITED)
        ending.state = PROCESS_EXITED;
    else
        ending.may_be_written = writer == WRITER_UNSURE;
    return ending;
}

void ending_store(const struct ending *ending, struct trace_header *header)
{
    header->alive_time = ending->alive_time;
    if (ending->state == PROCESS_DIED)
        header->flags |= TRACE_FILE_DIED;
    if (ending->state == PROCESS_RUNNING)
        header->flags &= ~TRACE_FILE_EXITED;
}

static bool is_own_raw_trace(const struct trace_header *header, uint32_t pid)
{
    return memcmp(header->magic, TRACE_MAGIC, sizeof header->magic) == 0 &&
           header->version == TRACE_VERSION && !(header->flags & TRACE_FILE_PACKED) && header->pid == pid &&
           is_from_this_host(header);
}

void ending_witness(const char *path, uint32_t pid, int wait_status)
{
    int fd = open(path, O_RDWR | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK);
    struct trace_header header;

    if (fd < 0)
        return;
    if (pread(fd, &header, sizeof header, 0) == sizeof header && is_own_raw_trace(&header, pid) &&
        (WIFSIGNALED(wait_status) || !(header.flags & (TRACE_FILE_EXITED | TRACE_FILE_STOPPED)))) {
        header.flags |= TRACE_FILE_DIED | TRACE_FILE_WITNESSED;
        header.signal = WIFSIGNALED(wait_status) ? WTERMSIG(wait_status) : 0;
        header.exit_status = WIFEXITED(wait_status) ? WEXITSTATUS(wait_status) : 0;
        header.alive_time = now_ns();
        /* If this fails, the report only says less. */
        G_GNUC_UNUSED ssize_t written = pwrite(fd, &header, sizeof header, 0);
    }
    close(fd);
}
