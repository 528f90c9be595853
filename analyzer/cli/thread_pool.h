/* Runs numbered tasks on several threads, so that nothing shows that they did not run one after another. */
#ifndef ANALYZER_CLI_THREAD_POOL_H
#define ANALYZER_CLI_THREAD_POOL_H

struct task;

/* The cores that this process may use, but no more than its memory is likely to bear. */
unsigned default_thread_count(void);

/* Calls `work` for each number below `count`. What the tasks say() comes out in that order. */
void run_tasks(unsigned count, unsigned thread_count,
               void (*work)(struct task *task, unsigned number, void *data), void *data);

/* Between these a task is alone, and every earlier task has had its turn. At most once in a task. */
void task_begin_turn(struct task *task);
void task_end_turn(struct task *task);

#endif
