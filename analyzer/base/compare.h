#ifndef ANALYZER_BASE_COMPARE_H
#define ANALYZER_BASE_COMPARE_H

/* -1, 0 or 1, for sorting numbers of any type; their difference could overflow. */
#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

#endif
