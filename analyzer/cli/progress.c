#include "analyzer/cli/progress.h"

#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

enum {
    FIRST_DELAY_US = 1000000,
    INTERVAL_US = 200000,
    NS_PER_US = 1000,
};

/* One for the process, like the terminal. */
static struct {
    pthread_mutex_t lock;
    pthread_cond_t stopped;
    pthread_t reporter;
    bool is_running;
    unsigned trace_count, done_count;
    GQueue activities;
    int shown_length;
} progress = {.lock = PTHREAD_MUTEX_INITIALIZER};

/* With spaces, since not every terminal knows the escape sequence. */
static void clear_line(void)
{
    if (progress.shown_length)
        fprintf(stderr, "\r%*s\r", progress.shown_length, "");
    progress.shown_length = 0;
}

static char *describe(const struct activity *activity)
{
    GString *line = g_string_new("cudatrace: ");

    if (progress.trace_count > 1)
        g_string_append_printf(line, "%u of %u traces done; ", progress.done_count, progress.trace_count);
    if (!activity->trace)
        g_string_append(line, activity->verb);
    else if (kernel_reader_is_disassembling(activity->kernels))
        g_string_append(line, "disassembling kernels");
    else
        g_string_append_printf(line, "%s %.0f%%", activity->verb, 100 * trace_fraction_read(activity->trace));
    return g_string_free(line, FALSE);
}

static bool is_in_background(void)
{
    pid_t foreground = tcgetpgrp(STDERR_FILENO);

    return foreground > 0 && foreground != getpgrp();
}

/* A line that wrapped could not be taken back. */
static int longest_line(void)
{
    struct winsize size;

    return ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col ? size.ws_col - 1 : INT_MAX;
}

static void show(const struct activity *activity)
{
    g_autofree char *line = describe(activity);
    int longest = longest_line();

    progress.shown_length = MIN(MAX(progress.shown_length, (int)strlen(line)), longest);
    fprintf(stderr, "\r%-*.*s", progress.shown_length, progress.shown_length, line);
}

/* False once the work has stopped. */
static bool pause_for(gint64 microseconds)
{
    gint64 end = g_get_monotonic_time() + microseconds;
    struct timespec deadline = {end / G_USEC_PER_SEC, end % G_USEC_PER_SEC * NS_PER_US};

    while (progress.is_running && pthread_cond_timedwait(&progress.stopped, &progress.lock, &deadline) == 0)
        continue;
    return progress.is_running;
}

static void *report(G_GNUC_UNUSED void *data)
{
    pthread_mutex_lock(&progress.lock);
    for (gint64 delay = FIRST_DELAY_US; pause_for(delay); delay = INTERVAL_US)
        if (progress.activities.head && !is_in_background())
            show(progress.activities.head->data);
    clear_line();
    pthread_mutex_unlock(&progress.lock);
    return NULL;
}

void progress_start(unsigned trace_count)
{
    pthread_condattr_t attributes;

    if (!isatty(STDERR_FILENO))
        return;
    pthread_condattr_init(&attributes);
    pthread_condattr_setclock(&attributes, CLOCK_MONOTONIC);
    pthread_cond_init(&progress.stopped, &attributes);
    pthread_condattr_destroy(&attributes);

    pthread_mutex_lock(&progress.lock);
    progress.trace_count = trace_count;
    progress.is_running = pthread_create(&progress.reporter, NULL, report, NULL) == 0;
    pthread_mutex_unlock(&progress.lock);
}

void progress_stop(void)
{
    if (!progress.is_running)
        return;
    pthread_mutex_lock(&progress.lock);
    progress.is_running = false;
    pthread_cond_signal(&progress.stopped);
    pthread_mutex_unlock(&progress.lock);
    pthread_join(progress.reporter, NULL);
}

struct activity *progress_add(const char *verb)
{
    struct activity *activity = g_new0(struct activity, 1);

    activity->verb = verb;
    pthread_mutex_lock(&progress.lock);
    g_queue_push_tail(&progress.activities, activity);
    pthread_mutex_unlock(&progress.lock);
    return activity;
}

void progress_change(struct activity *activity, struct activity now)
{
    pthread_mutex_lock(&progress.lock);
    *activity = now;
    pthread_mutex_unlock(&progress.lock);
}

void progress_remove(struct activity *activity)
{
    pthread_mutex_lock(&progress.lock);
    g_queue_remove(&progress.activities, activity);
    progress.done_count++;
    pthread_mutex_unlock(&progress.lock);
    g_free(activity);
}

void progress_print(const char *text)
{
    pthread_mutex_lock(&progress.lock);
    if (*text)
        clear_line();
    fputs(text, stderr);
    pthread_mutex_unlock(&progress.lock);
}
