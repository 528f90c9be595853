/* Holds the loader's lock until the other end of standard input has answered. */
#include <unistd.h>

__attribute__((constructor)) static void ask_and_wait(void)
{
    char byte = 0;

    if (write(STDIN_FILENO, &byte, 1) != 1 || read(STDIN_FILENO, &byte, 1) != 1)
        _exit(1);
}
