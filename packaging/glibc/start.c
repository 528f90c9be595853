/*
 * Since 2.34, a program's start-up code leaves its constructors to libc. An older libc runs them only
 * through the function that it is handed, so this stands between the two and hands it one.
 */
typedef void constructor(int argc, char **argv, char **environment);

extern constructor *const first_constructor[] __asm__("__init_array_start");
extern constructor *const constructors_end[] __asm__("__init_array_end");

typedef int start_function(void *main, int argc, char **argv, constructor *initialize, void *finalize,
                           void *finalize_loader, void *stack_end);

start_function libc_start, own_start __asm__("__libc_start_main");
__asm__(".symver libc_start, __libc_start_main@GLIBC_2.2.5");

static void run_constructors(int argc, char **argv, char **environment)
{
    for (constructor *const *next = first_constructor; next != constructors_end; next++)
        (*next)(argc, argv, environment);
}

int own_start(void *main, int argc, char **argv, constructor *initialize, void *finalize,
              void *finalize_loader, void *stack_end)
{
    return libc_start(main, argc, argv, initialize ? initialize : run_constructors, finalize, finalize_loader,
                      stack_end);
}
