/* Assertions for the tests' programs. */
#include <stdio.h>
#include <stdlib.h>

#include "bridle.h"

#define CHECK(condition)                                                                         \
    do {                                                                                         \
        if (!(condition)) {                                                                      \
            fprintf(stderr, "%s:%d: check failed: %s\n%s\n", __FILE__, __LINE__, #condition, bridle_error()); \
            exit(1);                                                                             \
        }                                                                                        \
    } while (0)

#define OK(call) CHECK((call) == BRIDLE_OK)
#define FAILS(call, status, substring) CHECK((call) == (status) && strstr(bridle_error(), substring))

static inline bridle_fact find_fact(bridle_policy policy, const char *name) {
    bridle_fact found;
    OK(bridle_policy_fact(policy, name, &found));
    return found;
}
