/* Times ticks over the fact vectors on standard input, and prints nanoseconds a tick and the sum of a pass's arguments.
 * Usage: timing POLICY INTS BOOLS OBJECTS RECORDING ORDER... */
#include <time.h>

#include "check.h"

enum { MAX_FACTS = 256, MAX_VECTORS = 4096, PASSES = 20, UNKNOWN = -9999 };

static double get_time_ns(void) {
    struct timespec t;
    clock_gettime(CLOCK_MONOTONIC, &t);
    return t.tv_sec * 1e9 + t.tv_nsec;
}

int main(int argc, char **argv) {
    static int values[MAX_VECTORS * MAX_FACTS];
    int ints = atoi(argv[2]), scalar_count = ints + atoi(argv[3]), width = scalar_count + 2 * atoi(argv[4]), count = 0;
    while (count < MAX_VECTORS * MAX_FACTS && scanf("%d", &values[count]) == 1) count++;

    bridle_policy policy;
    bridle_agent agent;
    bridle_fact facts[MAX_FACTS], seen = {0}, id = {0}, distance = {0};
    OK(bridle_policy_open(argv[1], &policy));
    OK(bridle_agent_new(policy, &agent));
    if (*argv[5]) OK(bridle_record(agent, argv[5], true));
    for (int i = 6; i < argc; i++) OK(bridle_order(agent, argv[i]));
    for (int i = 0; i < scalar_count; i++) {
        char name[20];
        snprintf(name, sizeof name, i < ints ? "N%d" : "B%d", i < ints ? i : i - ints);
        facts[i] = find_fact(policy, name);
    }
    if (width > scalar_count) seen = find_fact(policy, "seen"), id = find_fact(policy, "seen.id"), distance = find_fact(policy, "seen.distance");

    double best_ns = 1e18;
    long sum = 0;
    for (int pass = 0; pass < PASSES; pass++) {
        double start = get_time_ns();
        sum = 0;
        for (const int *vector = values; vector < values + count; vector += width) {
            bridle_reading readings[MAX_FACTS], *next = readings;
            const bridle_decision *decision;
            for (int i = 0; i < ints; i++) {
                if (vector[i] != UNKNOWN) *next++ = bridle_int(facts[i], vector[i]);
            }
            for (int i = ints; i < scalar_count; i++) {
                if (vector[i] != UNKNOWN) *next++ = bridle_bool(facts[i], vector[i]);
            }
            if (width > scalar_count) *next++ = bridle_list(seen);
            for (int i = scalar_count; i < width; i += 2) {
                *next++ = bridle_object(seen);
                *next++ = bridle_int(id, vector[i]);
                *next++ = bridle_int(distance, vector[i + 1]);
            }
            OK(bridle_tick(agent, readings, next - readings, &decision));
            if (decision->command.arg_count) sum += decision->command.args[0].integer;
        }
        double elapsed_ns = (get_time_ns() - start) / (count / width);
        if (elapsed_ns < best_ns) best_ns = elapsed_ns;
    }
    printf("c %f %ld\n", best_ns, sum);
    OK(bridle_agent_free(agent));
    return 0;
}
