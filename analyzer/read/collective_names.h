/* Words for the numbers in NCCL's calls. */
#ifndef ANALYZER_READ_COLLECTIVE_NAMES_H
#define ANALYZER_READ_COLLECTIVE_NAMES_H

#include <stdint.h>

/* None gives NULL. */
const char *element_type_name(unsigned type);
const char *reduction_name(unsigned reduction);
const char *nccl_result_name(uint32_t result);

/* Six hexadecimal digits, the same in every rank. For g_free(). */
char *communicator_name(uint64_t identity);

#endif
