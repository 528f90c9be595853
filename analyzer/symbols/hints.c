#include "analyzer/symbols/hints.h"

#define NAME_ITS_FOLDER "name a folder that holds it with --sysroot or --debug-dir"

const char *hint_for(struct missing_line missing)
{
    if (missing.state == BINARY_REBUILT)
        return "was rebuilt: its build id is not the recorded one, so it is not used; for source lines, "
               "record again, or find the recorded build and " NAME_ITS_FOLDER;
    if (missing.state == BINARY_MISSING && missing.folders_were_given)
        return "is in no --sysroot or --debug-dir folder with the recorded build id, so it has no source "
               "lines";
    if (missing.state == BINARY_MISSING && !missing.trace_is_packed)
        return "cannot be read here: for source lines, " NAME_ITS_FOLDER
               ", or pack the trace where it was recorded";
    if (missing.has_function)
        return "has code without line information: for source lines, build it with -g";
    if (missing.state == BINARY_MISSING)
        return "was stripped, missing or rebuilt when the trace was packed: for source lines, find the same "
               "build with its debug information and " NAME_ITS_FOLDER;
    return "is stripped: for names and source lines, build it with -g and keep its symbols, or name the "
           "folder of its debug file with --debug-dir";
}
