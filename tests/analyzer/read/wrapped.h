/* Compares the reports on one run, recorded whole and in a ring that keeps only its end. */
#ifndef TESTS_ANALYZER_READ_WRAPPED_H
#define TESTS_ANALYZER_READ_WRAPPED_H

#include <jansson.h>

void assert_invents_nothing(json_t *wrapped, json_t *whole);

#endif
