/* Which frames of a stack say where a call was made. The text, the keys and the patterns all ask here. */
#ifndef ANALYZER_REPORT_CALL_PATH_H
#define ANALYZER_REPORT_CALL_PATH_H

#include "analyzer/report/contents.h"

/* Strings are for g_free(). These two leave out signatures, template arguments and clones' suffixes. */
char *stable_function_name(const struct frame *frame);
/* The kernel, or else the call. */
char *stable_action_name(const struct reported_site *site);

/* The lists hold const struct frame *, innermost first. This one has the user's own, or else all. */
GPtrArray *telling_frames(const struct reported_site *site);
/*
 * The library frames that are shown: the innermost lines of each installed package between the user's code
 * and CUDA. Where there is neither, the innermost frames that exist.
 */
GPtrArray *inner_frames(const struct reported_site *site);
/* Those that tell this call from another: the two kinds above, all of Python's, and all with a name. */
GPtrArray *placing_frames(const struct reported_site *site);

/* "cudaMemcpy in upload in main", with at most `depth` functions. A module stands in for an unknown one. */
char *describe_call_path(const struct reported_site *site, size_t depth);
/* "cudaMemcpy in vllm:upload in vllm:load". NULL unless a package other than a framework made the call. */
char *describe_package_path(const struct reported_site *site, size_t depth);

#endif
