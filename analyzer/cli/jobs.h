/* Runs numbered jobs on several threads, so that nothing shows that they did not run one after another. */
#ifndef ANALYZER_CLI_JOBS_H
#define ANALYZER_CLI_JOBS_H

struct job;

/* The cores that this process may use, but no more than its memory is likely to bear. */
unsigned default_thread_count(void);

/* Calls `work` for each number below `count`. What the jobs say() comes out in that order. */
void run_jobs(unsigned count, unsigned thread_count,
              void (*work)(struct job *job, unsigned number, void *data), void *data);

/* Between these a job is alone, and every earlier job has had its turn. At most once in a job. */
void job_begin_turn(struct job *job);
void job_end_turn(struct job *job);

#endif
