#include "preload/exact/guards/faults.h"

#include "preload/arch/x86_64/signal_context.h"
#include "preload/exact/guards/log.h"
#include "preload/state/thread.h"
#include "preload/util/signals.h"

#include <errno.h>
#include <string.h>
#include <sys/mman.h>

enum {
    MOST_OPERANDS = 4, /* two, each across a page boundary */
};

struct operand {
    uintptr_t address;
    bool is_write;
};

/* The instruction that the thread is stepping through. */
struct step {
    bool is_active;
    unsigned operand_count;
    struct operand operands[MOST_OPERANDS];
    struct caller from;
    uint64_t mask; /* the kernel's part of the thread's signal mask */
};

static THREAD_LOCAL struct step step;
static THREAD_LOCAL uint64_t retried_generation;

static uint64_t bit_of(int number)
{
    return UINT64_C(1) << (number - 1);
}

/* Other signals wait, since their handlers could start a step inside this one. */
static void begin_step(ucontext_t *context)
{
    uint64_t mask = ~(bit_of(SIGSEGV) | bit_of(SIGTRAP) | bit_of(SIGBUS) | bit_of(SIGFPE) | bit_of(SIGILL));

    step = (struct step){.is_active = true, .from = context_as_caller(context)};
    memcpy(&step.mask, &context->uc_sigmask, sizeof step.mask);
    memcpy(&context->uc_sigmask, &mask, sizeof mask);
    context_set_single_step(context, true);
}

static void end_step(ucontext_t *context)
{
    step.is_active = false;
    context_set_single_step(context, false);
    memcpy(&context->uc_sigmask, &step.mask, sizeof step.mask);
    if (signal_lock()) {
        pages_close(&step);
        signal_unlock();
    }
}

static struct operand *operand_on_page(uintptr_t address)
{
    for (unsigned i = 0; i < step.operand_count; i++)
        if (step.operands[i].address / HOST_PAGE_BYTES == address / HOST_PAGE_BYTES)
            return &step.operands[i];
    return NULL;
}

/* Sandboxed kernels do not say that a fault was a write. There it shows as a fault on a readable page. */
static void admit(uintptr_t address, ucontext_t *context)
{
    if (!step.is_active)
        begin_step(context);

    struct operand *known = operand_on_page(address);
    bool is_write = context_fault_was_write(context);

    is_write |= known != NULL;
    if (known)
        *known = (struct operand){address, is_write};
    else if (step.operand_count < MOST_OPERANDS)
        step.operands[step.operand_count++] = (struct operand){address, is_write};
    else
        is_write = true;
    pages_open(&step, (struct range){address, address + 1}, is_write ? PROT_READ | PROT_WRITE : PROT_READ);
}

/* The guard may have gone between the fault and its handler. */
static bool is_worth_retrying(void)
{
    uint64_t previous = retried_generation;

    retried_generation = pages_generation();
    return previous != retried_generation;
}

static bool absorb_fault(uintptr_t address, ucontext_t *context)
{
    bool locked = signal_lock();
    const struct operand *known = step.is_active ? operand_on_page(address) : NULL;
    bool is_guarded = pages_allowed(address) != (PROT_READ | PROT_WRITE) && !(known && known->is_write) &&
                      address != context_pc(context);
    bool absorbed = is_guarded || is_worth_retrying();

    if (is_guarded && locked)
        admit(address, context);
    else if (is_guarded) /* the program's signal handler has interrupted a change to the guards */
        mprotect((void *)(address & -(uintptr_t)HOST_PAGE_BYTES), HOST_PAGE_BYTES, PROT_READ | PROT_WRITE);
    if (locked)
        signal_unlock();
    return absorbed;
}

static void on_fault(int number, siginfo_t *info, void *context)
{
    int saved_errno = errno;
    bool absorbed = is_page_fault(info) && absorb_fault((uintptr_t)info->si_addr, context);

    if (!absorbed && step.is_active)
        end_step(context);
    errno = saved_errno;
    if (!absorbed)
        signals_pass_on(number, info, context);
}

static void account_for(struct operand operand, struct caller from)
{
    if (!signal_lock())
        return;

    struct touch_outcome outcome = pages_touch(operand.address, operand.is_write);
    signal_unlock();
    if (outcome.is_hit)
        log_access(from, (struct range){operand.address, operand.address + 1}, operand.is_write);
    if (outcome.gave_up && !self.busy)
        log_unguarded(outcome.lost);
}

static void on_trap(int number, siginfo_t *info, void *context)
{
    if (!step.is_active || info->si_code <= 0) {
        signals_pass_on(number, info, context);
        return;
    }

    struct step done = step;
    int saved_errno = errno;

    end_step(context);
    for (unsigned i = 0; i < done.operand_count; i++)
        account_for(done.operands[i], done.from);
    errno = saved_errno;
}

void faults_catch(void)
{
    signals_take(SIGTRAP, on_trap);
    signals_take(SIGSEGV, on_fault);
}
