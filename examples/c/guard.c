/* A guard that chases the nearest intruder. docs/c.md has the commands that build and run it. */
#include <stdio.h>
#include <stdlib.h>

#include "bridle.h"

static void check(bridle_status status) {
    if (status != BRIDLE_OK) {
        fprintf(stderr, "%s\n", bridle_error());
        exit(1);
    }
}

int main(int argc, char **argv) {
    if (argc != 2) {
        fprintf(stderr, "usage: %s examples/first/guard.bridle\n", argv[0]);
        return 2;
    }
    bridle_policy policy;
    check(bridle_policy_open(argv[1], &policy));

    bridle_fact health, intruders, id, distance;
    check(bridle_policy_fact(policy, "health", &health));
    check(bridle_policy_fact(policy, "intruders", &intruders));
    check(bridle_policy_fact(policy, "intruders.id", &id));
    check(bridle_policy_fact(policy, "intruders.distance", &distance));

    bridle_agent agent;
    check(bridle_agent_new(policy, &agent));
    check(bridle_order(agent, "keep under 4"));

    for (int step = 0; step < 3; step++) {
        bridle_reading readings[] = {
            bridle_int(health, 80 - 30 * step),
            bridle_list(intruders),
            bridle_object(intruders), bridle_int(id, 7), bridle_float(distance, 12.5 - 7.5 * (step > 0)),
            bridle_object(intruders), bridle_int(id, 9), bridle_float(distance, 20),
        };
        const bridle_decision *decision;
        check(bridle_tick(agent, readings, sizeof readings / sizeof *readings, &decision));

        const bridle_command *command = &decision->command;
        printf("%s: %s", command->goal, command->action);
        if (strcmp(command->action, "chase") == 0) {
            printf(" intruder %d at %.1f", (int)command->object.integer, bridle_arg(command, "speed")->number);
        }
        printf("\n");
    }

    check(bridle_agent_free(agent));
    check(bridle_policy_free(policy));
    return 0;
}
