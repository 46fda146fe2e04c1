/* Tests the contract of bridle.h. It runs in an empty directory. */
#include <pthread.h>
#include <sys/mman.h>
#include <unistd.h>

#include "check.h"

#define BASE                                                                                       \
    "action wait\naction go(speed: decimal 0.0..9.0) uses motion\n"                                \
    "goal RUN when level > 5 { go(speed: 4.5) }\nfallback wait\n"
#define FACTS "fact level: int 0..9\nfact seen: list 2 { id: int 0..9 } held\n"
#define HALT "order \"halt\" forbids motion\n"

static bridle_policy load_policy(const char *source) {
    bridle_policy policy;
    OK(bridle_policy_load("test.bridle", source, strlen(source), &policy));
    return policy;
}

static bridle_policy policy;
static bridle_fact level;

static bridle_agent new_agent(void) {
    bridle_agent agent;
    OK(bridle_agent_new(policy, &agent));
    return agent;
}

static bool tick_chooses_run(bridle_agent agent) {
    const bridle_decision *decision;
    bridle_reading reading = bridle_int(level, 9);
    OK(bridle_tick(agent, &reading, 1, &decision));
    return strcmp(decision->command.goal, "RUN") == 0;
}

static void test_policies(void) {
    bridle_policy invalid_policy = {99};
    bridle_fact none;
    FAILS(bridle_policy_load("bad.bridle", "agent a\nfact\0x", 14, &invalid_policy), BRIDLE_BAD_POLICY, "bad.bridle:2:");
    CHECK(invalid_policy.opaque == 0 && strstr(bridle_error_json(), "\"problems\":[{"));
    FAILS(bridle_policy_open("missing.bridle", &invalid_policy), BRIDLE_IO, "missing.bridle");
    FAILS(bridle_policy_load("a", NULL, 5, &invalid_policy), BRIDLE_MISUSE, "NULL");
    FAILS(bridle_policy_load("a", "x", (size_t)-1, &invalid_policy), BRIDLE_MISUSE, "limit");
    FAILS(bridle_policy_load("a", "x", 1, NULL), BRIDLE_MISUSE, "NULL");
    FAILS(bridle_policy_fact(policy, "levle", &none), BRIDLE_MISUSE, "level");
    FAILS(bridle_policy_fact(policy, NULL, &none), BRIDLE_MISUSE, "NULL");
}

static void test_handles(void) {
    bridle_policy freed_policy = load_policy("agent a\n" FACTS BASE), no_policy = {0};
    bridle_agent agent, no_agent = {0}, wrong_kind = {policy.opaque};
    OK(bridle_agent_new(freed_policy, &agent));
    OK(bridle_policy_free(freed_policy));
    FAILS(bridle_policy_free(freed_policy), BRIDLE_MISUSE, "freed");
    CHECK(tick_chooses_run(agent));
    FAILS(bridle_outcome(agent, "faild"), BRIDLE_MISUSE, "did you mean failed?");
    OK(bridle_agent_free(agent));

    bridle_agent next = new_agent();
    const bridle_decision *decision = (const bridle_decision *)&agent;
    FAILS(bridle_tick(agent, NULL, 0, &decision), BRIDLE_MISUSE, "freed");
    CHECK(decision == NULL && bridle_tick_packet(agent, &no_agent) == NULL);
    FAILS(bridle_agent_free(agent), BRIDLE_MISUSE, "freed");
    FAILS(bridle_order(wrong_kind, "halt"), BRIDLE_MISUSE, "never made");
    FAILS(bridle_order(no_agent, "halt"), BRIDLE_MISUSE, "never made");
    FAILS(bridle_tick(next, NULL, 0, NULL), BRIDLE_MISUSE, "NULL");
    OK(bridle_agent_free(next));
    OK(bridle_agent_free(no_agent));
    OK(bridle_policy_free(no_policy));
}

static void test_malformed_readings(void) {
    bridle_agent agent = new_agent();
    bridle_fact unbound = {0};
    bridle_reading malformed[] = {
        bridle_int(unbound, 1),
        bridle_reading_of(level, (bridle_kind)99, 1),
        bridle_int(find_fact(policy, "seen.id"), 1),
        bridle_object(find_fact(policy, "seen")),
    };
    const bridle_decision *decision;
    for (int i = 0; i < 4; i++) {
        bridle_reading readings[] = {bridle_int(level, 9), malformed[i]};
        FAILS(bridle_tick(agent, readings, 2, &decision), BRIDLE_MISUSE, "reading 1");
        CHECK(decision->tick == i && strcmp(decision->command.action, "wait") == 0);
    }
    FAILS(bridle_tick(agent, NULL, 3, &decision), BRIDLE_MISUSE, "NULL");
    CHECK(bridle_tick_packet(agent, NULL) == NULL && strstr(bridle_error_json(), "\"status\":1"));
    FAILS(bridle_feed_json(agent, "", 0, NULL), BRIDLE_BAD_DATA, "cannot be read");
    FAILS(bridle_feed_json(agent, "{\"level\":", 9, NULL), BRIDLE_BAD_DATA, "cannot be read");
    CHECK(!tick_chooses_run(agent) && tick_chooses_run(agent));
    OK(bridle_agent_free(agent));
}

static void test_invalid_pointers_and_sizes(void) {
    size_t page = (size_t)sysconf(_SC_PAGESIZE);
    char *readable = mmap(NULL, 2 * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    char *unmapped = readable + page;
    CHECK(mprotect(unmapped, page, PROT_NONE) == 0);
    bridle_reading *last = (bridle_reading *)unmapped - 1, invalid_member = bridle_enum(level, unmapped);
    *last = bridle_int(level, 9);

    bridle_agent agent = new_agent(), none;
    bridle_policy invalid_policy;
    const bridle_decision *decision;
    FAILS(bridle_tick(agent, last, 2, &decision), BRIDLE_MISUSE, "a pointer or a size is wrong");
    CHECK(strcmp(decision->command.action, "wait") == 0);
    FAILS(bridle_tick(agent, &invalid_member, 1, &decision), BRIDLE_MISUSE, "a pointer or a size is wrong");
    FAILS(bridle_tick(agent, last, (size_t)-1, &decision), BRIDLE_MISUSE, "limit");
    FAILS(bridle_tick(agent, last, 1, (const bridle_decision **)unmapped), BRIDLE_MISUSE, "pointer");
    CHECK(bridle_tick_packet(agent, unmapped) == NULL);
    FAILS(bridle_order(agent, unmapped), BRIDLE_MISUSE, "pointer");
    FAILS(bridle_policy_load("a", readable, 2 * page, &invalid_policy), BRIDLE_MISUSE, "pointer");
    FAILS(bridle_restore(policy, readable, 2 * page, &none), BRIDLE_MISUSE, "pointer");
    FAILS(bridle_feed_json(agent, "{}", 2, (char **)unmapped), BRIDLE_MISUSE, "pointer");
    FAILS(bridle_feed_json(agent, unmapped, 2, NULL), BRIDLE_MISUSE, "pointer");
    CHECK(!tick_chooses_run(agent) && tick_chooses_run(agent));
    OK(bridle_agent_free(agent));
}

static void test_json(void) {
    bridle_agent agent = new_agent();
    const bridle_decision *decision;
    const char *facts = "{\"level\":7,\"levl\":1}";
    char *text;
    FAILS(bridle_explain_json(agent, &text), BRIDLE_MISUSE, "no decision");
    OK(bridle_feed_json(agent, facts, strlen(facts), &text));
    CHECK(strstr(text, "did you mean level?"));
    bridle_free(text);
    OK(bridle_tick(agent, NULL, 0, &decision));
    const bridle_value *speed = bridle_arg(&decision->command, "speed");
    CHECK(speed->number == 4.5 && speed->integer == 4 && bridle_arg(&decision->command, "sped") == NULL);
    OK(bridle_explain_json(agent, &text));
    CHECK(strstr(text, "\"fate\":\"chosen\""));
    bridle_free(text);
    OK(bridle_agent_free(agent));
}

static void test_swaps_and_snapshots(void) {
    bridle_agent agent = new_agent(), restored;
    FAILS(bridle_order(agent, "dance"), BRIDLE_REFUSED, "unmappable");
    OK(bridle_order(agent, "halt"));
    FAILS(bridle_swap(agent, load_policy("agent a\n" FACTS BASE)), BRIDLE_REFUSED, "halt");

    void *snapshot;
    size_t size;
    OK(bridle_snapshot(agent, &snapshot, &size));
    FAILS(bridle_restore(policy, snapshot, size / 2, &restored), BRIDLE_BAD_DATA, "");
    OK(bridle_restore(policy, snapshot, size, &restored));
    bridle_free(snapshot);
    CHECK(!tick_chooses_run(restored));

    /* The handle of level stays valid when its slot changes, and the handle of a removed fact is ignored. */
    OK(bridle_swap(agent, load_policy("agent a\nfact first: bool\nfact level: int 0..9\n" BASE HALT)));
    OK(bridle_order(agent, "cancel all"));
    const bridle_decision *decision;
    bridle_reading readings[] = {bridle_list(find_fact(policy, "seen")), bridle_int(level, 9)};
    OK(bridle_tick(agent, readings, 2, &decision));
    CHECK(strcmp(decision->command.goal, "RUN") == 0);
    OK(bridle_agent_free(agent));
    OK(bridle_agent_free(restored));
}

static bool decision_contains(bridle_agent agent, const char *expected) {
    char *text;
    OK(bridle_decision_json(agent, &text));
    bool found = strstr(text, expected) != NULL;
    bridle_free(text);
    return found;
}

static void test_issuers(void) {
    bridle_agent agent = new_agent();
    OK(bridle_order_from(agent, "day", "halt"));
    OK(bridle_order_from(agent, "night", "halt"));
    OK(bridle_order_from(agent, "day", "cancel halt"));
    FAILS(bridle_order(agent, "cancel halt"), BRIDLE_REFUSED, "");
    FAILS(bridle_order_from(agent, NULL, "cancel all"), BRIDLE_MISUSE, "the issuer is NULL");
    FAILS(bridle_override(agent, "chief", NULL, "cancel all"), BRIDLE_MISUSE, "the owner is NULL");
    FAILS(bridle_override(agent, "chief", "night", "halt"), BRIDLE_REFUSED, "only a cancellation");
    CHECK(!tick_chooses_run(agent));
    OK(bridle_override(agent, "chief", "night", "cancel all"));
    CHECK(tick_chooses_run(agent) && decision_contains(agent, "\"issuer\":\"chief\",\"overrides\":\"night\""));
    OK(bridle_agent_free(agent));
}

static void test_activations(void) {
    bridle_agent agent = new_agent();
    const bridle_decision *decision;
    bridle_reading high = bridle_int(level, 9);
    OK(bridle_tick(agent, &high, 1, &decision));
    CHECK(decision->activation == 1 && decision->started_count == 1 && decision->halted_count == 0);
    OK(bridle_outcome_of(agent, 1, "done"));
    OK(bridle_tick(agent, &high, 1, &decision));
    CHECK(decision->activation == 2 && decision->started[0] == 2 && decision->halted_count == 0);
    OK(bridle_outcome_of(agent, 1, "failed"));
    OK(bridle_tick(agent, &high, 1, &decision));
    CHECK(decision->activation == 2 && decision->started_count == 0 && decision_contains(agent, "is not running"));
    FAILS(bridle_restart(agent, -1), BRIDLE_MISUSE, "negative");
    OK(bridle_restart(agent, 100));
    OK(bridle_tick(agent, &high, 1, &decision));
    CHECK(decision->activation == 101 && decision->halted_count == 1 && decision->halted[0] == 2);
    OK(bridle_agent_free(agent));
}

static void test_unreadable_input_clears_held_facts(void) {
    bridle_agent agent;
    bridle_fact unbound = {0};
    const bridle_decision *decision;
    bridle_reading malformed = bridle_int(unbound, 1);
    OK(bridle_agent_new(load_policy("agent a\nfact level: int 0..9 held\n" BASE), &agent));
    for (int scenario = 0; scenario < 4; scenario++) {
        CHECK(tick_chooses_run(agent));
        if (scenario == 0) OK(bridle_mark_unreadable(agent, level));
        if (scenario == 1) FAILS(bridle_tick(agent, &malformed, 1, &decision), BRIDLE_MISUSE, "reading 0");
        if (scenario == 2) FAILS(bridle_feed_json(agent, NULL, 5, NULL), BRIDLE_MISUSE, "NULL");
        if (scenario == 3) FAILS(bridle_feed_json(agent, "{", 1, NULL), BRIDLE_BAD_DATA, "cannot be read");
        for (int i = 0; i < 2; i++) OK(bridle_tick(agent, NULL, 0, &decision));
        CHECK(strcmp(decision->command.action, "wait") == 0);
    }
    FAILS(bridle_mark_unreadable(agent, unbound), BRIDLE_MISUSE, "bridle_policy_fact");
    OK(bridle_agent_free(agent));
}

static void test_discarding_history(void) {
    bridle_agent agent, restored;
    const char *names[] = {"since(level == 0)", NULL};
    const char *expected = "{\"dropped\":[\"since(level == 0)\"],\"restarted\":[]}";
    char *changes;
    void *snapshot;
    size_t size;
    OK(bridle_agent_new(load_policy("agent a\n" FACTS "vital goal COOL when since(level == 0) < 5 { wait }\n" BASE), &agent));
    CHECK(tick_chooses_run(agent));
    OK(bridle_snapshot(agent, &snapshot, &size));
    FAILS(bridle_restore(policy, snapshot, size, &restored), BRIDLE_REFUSED, names[0]);
    OK(bridle_restore_discarding(policy, snapshot, size, names, 1, &restored, &changes));
    CHECK(strcmp(changes, expected) == 0 && tick_chooses_run(restored));
    bridle_free(changes);
    bridle_free(snapshot);
    FAILS(bridle_swap_discarding(agent, policy, NULL, 0, &changes), BRIDLE_REFUSED, names[0]);
    CHECK(changes == NULL && strstr(bridle_error_json(), expected));
    FAILS(bridle_swap_discarding(agent, policy, names, 2, NULL), BRIDLE_MISUSE, "NULL");
    OK(bridle_swap_discarding(agent, policy, names, 1, &changes));
    CHECK(strcmp(changes, expected) == 0);
    bridle_free(changes);
    OK(bridle_agent_free(agent));
    OK(bridle_agent_free(restored));
}

static void test_files(void) {
    bridle_agent agent = new_agent(), other = new_agent();
    OK(bridle_record(agent, "run.replay", false));
    FAILS(bridle_record(agent, "second.replay", false), BRIDLE_MISUSE, "already");
    FAILS(bridle_record(other, "run.replay", false), BRIDLE_IO, "exists");
    FAILS(bridle_save_memory(agent), BRIDLE_MISUSE, "no memory file");
    for (int i = 0; i < 100; i++) CHECK(tick_chooses_run(agent));
    OK(bridle_agent_free(agent));
    OK(bridle_agent_free(other));
}

static bridle_agent shared_agent;

static void *run_worker(void *name) {
    for (int i = 0; i < 1000; i++) {
        bridle_agent own_agent = new_agent();
        FAILS(bridle_order(own_agent, name), BRIDLE_REFUSED, name);
        CHECK(tick_chooses_run(own_agent) && strstr(bridle_error(), name));
        OK(bridle_order(shared_agent, "halt"));
        OK(bridle_agent_free(own_agent));
    }
    return NULL;
}

static void test_threads(void) {
    char names[][8] = {"waltz", "tango", "polka", "samba"};
    pthread_t workers[4];
    shared_agent = new_agent();
    OK(bridle_order(shared_agent, "halt"));
    for (int i = 0; i < 4; i++) CHECK(pthread_create(&workers[i], NULL, run_worker, names[i]) == 0);
    for (int i = 0; i < 20000; i++) CHECK(!tick_chooses_run(shared_agent));
    for (int i = 0; i < 4; i++) pthread_join(workers[i], NULL);
    OK(bridle_agent_free(shared_agent));
}

static int has_overlapped;

static void *tick_until_rejected(void *unused) {
    const bridle_decision *decision;
    while (!__atomic_load_n(&has_overlapped, __ATOMIC_RELAXED)) {
        if (bridle_tick(shared_agent, NULL, 0, &decision) != BRIDLE_OK) {
            CHECK(decision == NULL && strstr(bridle_error(), "another thread"));
            __atomic_store_n(&has_overlapped, 1, __ATOMIC_RELAXED);
        }
    }
    return unused;
}

/* Runs until one concurrent tick has been rejected. */
static void test_concurrent_ticks(void) {
    pthread_t other;
    shared_agent = new_agent();
    CHECK(pthread_create(&other, NULL, tick_until_rejected, NULL) == 0);
    tick_until_rejected(NULL);
    pthread_join(other, NULL);
    CHECK(tick_chooses_run(shared_agent));
    OK(bridle_agent_free(shared_agent));
}

#define PARENT                                                                                          \
    "agent parent\ntick 100 ms\nparam limit: int 0..9 = 5\nfact level: int 0..9\naction wait\n"         \
    "action go uses motion\ngoal RUN when level > limit { go }\nfallback wait\n" HALT
#define CHILD "agent child extends \"../base/parent.bridle\"\noverride param limit = 9\n"

static void test_extends_params_and_timed_orders(void) {
    bridle_source sources[] = {{"kids/child.bridle", CHILD, sizeof CHILD - 1}, {"base/parent.bridle", PARENT, sizeof PARENT - 1}};
    bridle_policy child;
    bridle_agent agent;
    char *json;
    FAILS(bridle_policy_load_sources(sources, 1, &child), BRIDLE_BAD_POLICY, "base/parent.bridle");
    FAILS(bridle_policy_load_sources(NULL, 0, &child), BRIDLE_MISUSE, "is 0");
    OK(bridle_policy_load_sources(sources, 2, &child));
    OK(bridle_agent_new(child, &agent));
    CHECK(!tick_chooses_run(agent));
    FAILS(bridle_set_param(agent, "limit", "10"), BRIDLE_BAD_DATA, "0..9");
    FAILS(bridle_set_param(agent, "limit", NULL), BRIDLE_MISUSE, "NULL");
    OK(bridle_set_param(agent, "limit", "3"));
    OK(bridle_set_seed(agent, 7, NULL));
    CHECK(tick_chooses_run(agent));
    OK(bridle_order(agent, "halt for 2 ticks"));
    OK(bridle_standing_json(agent, &json));
    CHECK(strstr(json, "\"ticks_left\":2"));
    bridle_free(json);
    CHECK(!tick_chooses_run(agent) && !tick_chooses_run(agent) && tick_chooses_run(agent));
    OK(bridle_agent_free(agent));
    OK(bridle_policy_free(child));
}

int main(void) {
    CHECK(bridle_compatible(BRIDLE_VERSION_MAJOR, BRIDLE_VERSION_MINOR) && *bridle_error() == 0);
    CHECK(!bridle_compatible(BRIDLE_VERSION_MAJOR, BRIDLE_VERSION_MINOR + 1));
    CHECK(bridle_compatible(1, 0));
    policy = load_policy("agent a\n" FACTS BASE HALT);
    level = find_fact(policy, "level");
    test_policies();
    test_handles();
    test_malformed_readings();
    test_invalid_pointers_and_sizes();
    test_json();
    test_swaps_and_snapshots();
    test_issuers();
    test_activations();
    test_unreadable_input_clears_held_facts();
    test_discarding_history();
    test_extends_params_and_timed_orders();
    test_files();
    test_threads();
    test_concurrent_ticks();
    return 0;
}
