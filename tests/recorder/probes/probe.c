#include "tests/recorder/probes/probe.h"

#include <dlfcn.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

struct scenario *scenarios;

void give_up(const char *file, int line, const char *condition)
{
    fprintf(stderr, "%s:%d: not true: %s\n", file, line, condition);
    exit(1);
}

void expect(const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    fputs("expect ", stdout);
    vprintf(format, arguments);
    putchar('\n');
    va_end(arguments);
}

void *open_library(const char *name, int scope)
{
    void *library = dlopen(name, RTLD_NOW | scope);

    REQUIRE(library);
    return library;
}

void *find_symbol(void *library, const char *name)
{
    void *symbol = dlsym(library, name);

    REQUIRE(symbol && !dlerror());
    return symbol;
}

int main(int argc, char **argv)
{
    const struct scenario *scenario = scenarios;

    REQUIRE(argc == 2);
    while (scenario && strcmp(scenario->name, argv[1]) != 0)
        scenario = scenario->next;
    REQUIRE(scenario);
    /* Some scenarios fork or are killed. */
    setvbuf(stdout, NULL, _IOLBF, 0);
    scenario->run();
    return 0;
}
