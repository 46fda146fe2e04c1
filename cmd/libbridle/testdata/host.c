/* Reads lines of "KIND NAME VALUE". For each tick it prints the decision twice: as the library's JSON, and as
 * JSON of its own, made from the structs. */
#include <inttypes.h>

#include "check.h"

static void print_value(const bridle_value *value) {
    if (value->kind == BRIDLE_BOOL) printf(value->integer ? "true" : "false");
    if (value->kind == BRIDLE_INT) printf("%" PRId64, value->integer);
    if (value->kind == BRIDLE_FLOAT) printf("%.17g", value->number);
    if (value->kind == BRIDLE_ENUM) printf("\"%s\"", value->member);
}

static void print_activations(const char *name, const int64_t *numbers, size_t count) {
    printf("\"%s\":[", name);
    for (size_t i = 0; i < count; i++) printf("%s%" PRId64, i ? "," : "", numbers[i]);
    printf("],");
}

static void print_command(const bridle_command *command, int64_t activation) {
    printf("\"activation\":%" PRId64 ",", activation);
    printf("\"goal\":\"%s\",\"option\":\"%s\",\"action\":\"%s\"", command->goal, command->option, command->action);
    if (command->object.kind != BRIDLE_NONE) {
        printf(",\"object\":");
        print_value(&command->object);
    }
    printf(",\"args\":{");
    for (size_t i = 0; i < command->arg_count; i++) {
        printf("%s\"%s\":", i ? "," : "", command->args[i].name);
        print_value(&command->args[i]);
    }
    printf("}");
}

static void tick_and_print(bridle_agent agent, const bridle_reading *readings, size_t count) {
    const bridle_decision *decision;
    char *json;
    OK(bridle_tick(agent, readings, count, &decision));
    OK(bridle_decision_json(agent, &json));
    printf("%s\n{\"tick\":%" PRId64 ",", json, decision->tick);
    bridle_free(json);
    print_activations("started", decision->started, decision->started_count);
    print_activations("halted", decision->halted, decision->halted_count);
    print_command(&decision->command, decision->activation);
    for (size_t i = 0; i < decision->alongside_count; i++) {
        printf(i ? "},{" : ",\"alongside\":[{");
        print_command(&decision->alongside[i], decision->alongside_activations[i]);
    }
    printf(decision->alongside_count ? "}]}\n" : "}\n");
}

int main(int argc, char **argv) {
    static bridle_reading readings[1000];
    static char values[1000][100];
    char kind[10], name[100];
    size_t n = 0;
    bridle_policy policy;
    bridle_agent agent;
    CHECK(argc == 2);
    OK(bridle_policy_open(argv[1], &policy));
    OK(bridle_agent_new(policy, &agent));
    while (n < 1000 && scanf("%9s %99s %99[^\n]", kind, name, values[n]) == 3) {
        const char *value = values[n];
        if (!strcmp(name, "orders")) bridle_order(agent, value);
        else if (!strcmp(name, "outcome")) OK(bridle_outcome(agent, value));
        else if (!strcmp(kind, "bool")) readings[n++] = bridle_bool(find_fact(policy, name), *value == 't');
        else if (!strcmp(kind, "int")) readings[n++] = bridle_int(find_fact(policy, name), atoll(value));
        else if (!strcmp(kind, "float64")) readings[n++] = bridle_float(find_fact(policy, name), atof(value));
        else if (!strcmp(kind, "string")) readings[n++] = bridle_enum(find_fact(policy, name), value);
        else if (!strcmp(kind, "<nil>")) readings[n++] = bridle_null(find_fact(policy, name));
        else if (!strcmp(kind, "list")) readings[n++] = bridle_list(find_fact(policy, name));
        else if (!strcmp(kind, "object")) readings[n++] = bridle_object(find_fact(policy, name));
        else {
            tick_and_print(agent, readings, n);
            n = 0;
        }
    }
    OK(bridle_agent_free(agent));
    return 0;
}
