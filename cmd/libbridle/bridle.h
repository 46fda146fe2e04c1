/* bridle.h: the C interface of Bridle, a decision runtime. docs/c.md is its guide.
 *
 * Errors     A call returns BRIDLE_OK or the kind of its failure, and bridle_error() then says what went wrong.
 *            Nothing unwinds into the caller. A handle that was freed, or never made, is an error, and so is a
 *            pointer or a size that leads outside the process's memory.
 * Ownership  The library keeps none of the caller's pointers. A result returned through a `char **` or a `void **`
 *            belongs to the caller, who passes it to bridle_free. It is NULL after a failure. A `const` result
 *            belongs to the library.
 * Threads    Any call may come from any thread, and a policy serves any number of agents. Tick an agent from one
 *            thread at a time, since a tick overwrites its last decision: one that overlaps another is an error.
 * Text       UTF-8, and NUL-terminated unless it has a size.
 */
#ifndef BRIDLE_H
#define BRIDLE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#ifdef __cplusplus
extern "C" {
#endif

/* A new minor version only adds to this file. */
#define BRIDLE_VERSION_MAJOR 1
#define BRIDLE_VERSION_MINOR 1

/* Reports whether the library supports a program compiled against version major.minor of this file. */
bool bridle_compatible(int major, int minor);

/* ---- Errors ---- */

typedef enum bridle_status {
    BRIDLE_OK = 0,
    BRIDLE_MISUSE = 1,     /* a bad handle, pointer or size, an unknown name, or a call in the wrong state */
    BRIDLE_BAD_POLICY = 2, /* the policy does not load */
    BRIDLE_REFUSED = 3,    /* an order or a swap is refused, and nothing has changed */
    BRIDLE_BAD_DATA = 4,   /* JSON, a snapshot or a memory file cannot be used */
    BRIDLE_IO = 5,         /* a file cannot be read or written */
    BRIDLE_INTERNAL = 6    /* a bug in Bridle: free the agent */
} bridle_status;

/* The message of this thread's latest failure, valid until its next. Never NULL. */
const char *bridle_error(void);

/* The same as {"status", "message"}, with a policy's "problems", a "refusal", the "changes" of a refused swap or
 * restore, or a file's "errno" and "path". */
const char *bridle_error_json(void);

void bridle_free(void *memory);

/* ---- Policies ---- */

/* Handles are opaque, and passed by value. An all-zero handle is null, and freeing it does nothing. */
typedef struct bridle_policy { uint64_t opaque; } bridle_policy;
typedef struct bridle_agent { uint64_t opaque; } bridle_agent;
typedef struct bridle_fact { uint32_t opaque; } bridle_fact;

/* Loads a policy from a file, with those that it extends, or from memory. There, `name` is only for messages. */
bridle_status bridle_policy_open(const char *path, bridle_policy *policy);
bridle_status bridle_policy_load(const char *name, const char *source, size_t size, bridle_policy *policy);

/* One file of a policy, in memory. */
typedef struct bridle_source {
    const char *name; /* a path with forward slashes */
    const char *text;
    size_t size;
} bridle_source;

/* Loads the policy in sources[0]. The path after each "extends" is relative to the directory in that file's name, and
 * names another of `sources`. */
bridle_status bridle_policy_load_sources(const bridle_source *sources, size_t count, bridle_policy *policy);

/* Frees the handle. The policy's agents remain valid. */
bridle_status bridle_policy_free(bridle_policy policy);

/* Finds a fact, or a field of a list's objects as "list.field". The handle stands for that name in every policy,
 * so it stays valid after a swap. It is never freed. */
bridle_status bridle_policy_fact(bridle_policy policy, const char *name, bridle_fact *fact);

/* The policy's "name", "goals", "phrases", "outcomes" and "params", its "tick_period_ns", which is 0 unless it declares
 * one, and its "facts" with their handles and types. */
bridle_status bridle_policy_json(bridle_policy policy, char **json);

/* ---- Agents ---- */

bridle_status bridle_agent_new(bridle_policy policy, bridle_agent *agent);

/* Ends the agent's recording and saves its memory. The agent is freed even if that fails. */
bridle_status bridle_agent_free(bridle_agent agent);

/* Sets a param from the next tick on. `value` is in the policy's syntax, such as "25", "true", "gate" or "6 s". A name
 * or a value that the policy cannot take is BRIDLE_BAD_DATA, and changes nothing. */
bridle_status bridle_set_param(bridle_agent agent, const char *name, const char *value);

/* Seeds the draws of `random` goals, from the next tick on. The agents of a crowd share a seed, and differ by `name`,
 * which may be NULL. Without this call, each agent of a policy has another seed, by the order in which they are made. */
bridle_status bridle_set_seed(bridle_agent agent, uint64_t seed, const char *name);

/* Records the agent's run from now on. A file that exists is an error, unless `overwrite` is set. */
bridle_status bridle_record(bridle_agent agent, const char *path, bool overwrite);

/* Starts the agent from a memory file, which is created if it does not exist. bridle_save_memory adds what it has
 * learned since. Call this after bridle_record, so that learned rules cite the recording. */
bridle_status bridle_remember(bridle_agent agent, const char *path);
bridle_status bridle_save_memory(bridle_agent agent);

/* The agent's whole state between two ticks, and a new agent that resumes it, on the terms of bridle_swap. */
bridle_status bridle_snapshot(bridle_agent agent, void **snapshot, size_t *size);
bridle_status bridle_restore(bridle_policy policy, const void *snapshot, size_t size, bridle_agent *agent);

/* Saves the agent's memory, and changes its policy. It is refused if a standing order would be lost or loosened, or if
 * history that a vital goal or an invariant reads would be dropped or restarted. */
bridle_status bridle_swap(bridle_agent agent, bridle_policy policy);

/* bridle_swap and bridle_restore that may lose the history in `names`, such as "since(estop)". `changes` may be NULL.
 * Else it gets all the history that did not carry over, as {"dropped": [...], "restarted": [...]}. */
bridle_status bridle_swap_discarding(bridle_agent agent, bridle_policy policy, const char *const *names, size_t count,
                                     char **changes);
bridle_status bridle_restore_discarding(bridle_policy policy, const void *snapshot, size_t size,
                                        const char *const *names, size_t count, bridle_agent *agent, char **changes);

/* Tells a restored agent that its host was not running for some time. It clears held and fresh facts, halts every
 * activation, and counts the gap as one tick of unknown facts. New activations are numbered from above
 * `last_activation`: pass 0, unless the snapshot may be older than the host's last command. */
bridle_status bridle_restart(bridle_agent agent, int64_t last_activation);

/* ---- Orders and outcomes: each acts on the next tick ---- */

/* Gives an order, or "cancel PHRASE", or "cancel all". It cancels and replaces only the orders of the same issuer,
 * which is "" for bridle_order. */
bridle_status bridle_order(bridle_agent agent, const char *text);
bridle_status bridle_order_from(bridle_agent agent, const char *issuer, const char *text);

/* Lets `supervisor` cancel the orders of `owner`: `text` is "cancel PHRASE" or "cancel all". */
bridle_status bridle_override(bridle_agent agent, const char *supervisor, const char *owner, const char *text);

/* The orders in force, each with its "text", "issuer", "holes", "forbids" and "demands". One that was given as
 * "PHRASE for 10 seconds" has "ticks_left" too, and its lapse is among the "orders" of that tick's JSON. */
bridle_status bridle_standing_json(bridle_agent agent, char **json);

/* Reports what the policy learns from, or "done", "failed", "done GOAL" or "failed GOAL". Any other name is
 * BRIDLE_MISUSE. */
bridle_status bridle_outcome(bridle_agent agent, const char *name);

/* The same for one activation. A "done" or "failed" for one that is not running gets a refusal in the next decision. */
bridle_status bridle_outcome_of(bridle_agent agent, int64_t activation, const char *name);

/* Makes the next tick take the fallback, for a host that could not read its sensors at all. */
bridle_status bridle_abstain(bridle_agent agent, const char *reason);

/* ---- Readings ---- */

typedef enum bridle_kind {
    BRIDLE_NONE = 0, /* no reading, or no object */
    BRIDLE_NULL = 1, /* makes the fact unknown at once, even a held or a fresh one */
    BRIDLE_BOOL = 2,
    BRIDLE_INT = 3,
    BRIDLE_FLOAT = 4,
    BRIDLE_ENUM = 5,
    BRIDLE_LIST = 6,  /* starts a list, as empty; each later reading of a list of plain values adds one */
    BRIDLE_OBJECT = 7, /* adds an object to the list just started; the readings of its fields follow */
    BRIDLE_ID = 8      /* an unsigned 64-bit integer; an id takes a BRIDLE_INT too */
} bridle_kind;

/* One fact's value for one tick. A number takes an int or a float. An enum takes a member's name, its external text,
 * or its number as an int. A value of the wrong kind or out of range is no error:
 * it makes the fact unknown, and the decision has a refusal that says so. */
typedef struct bridle_reading {
    bridle_fact fact;
    uint32_t kind; /* a bridle_kind */
    union {
        int64_t integer; /* 0 or 1 for a bool */
        double number;
        const char *member;
    } as;
} bridle_reading;

static inline bridle_reading bridle_reading_of(bridle_fact fact, bridle_kind kind, int64_t integer) {
    bridle_reading reading;
    reading.fact = fact;
    reading.kind = (uint32_t)kind;
    reading.as.integer = integer;
    return reading;
}

static inline bridle_reading bridle_null(bridle_fact fact) { return bridle_reading_of(fact, BRIDLE_NULL, 0); }
static inline bridle_reading bridle_bool(bridle_fact fact, bool v) { return bridle_reading_of(fact, BRIDLE_BOOL, v); }
static inline bridle_reading bridle_int(bridle_fact fact, int64_t v) { return bridle_reading_of(fact, BRIDLE_INT, v); }
static inline bridle_reading bridle_list(bridle_fact list) { return bridle_reading_of(list, BRIDLE_LIST, 0); }
static inline bridle_reading bridle_object(bridle_fact list) { return bridle_reading_of(list, BRIDLE_OBJECT, 0); }

static inline bridle_reading bridle_id(bridle_fact fact, uint64_t v) {
    return bridle_reading_of(fact, BRIDLE_ID, (int64_t)v);
}

static inline bridle_reading bridle_float(bridle_fact fact, double v) {
    bridle_reading reading = bridle_reading_of(fact, BRIDLE_FLOAT, 0);
    reading.as.number = v;
    return reading;
}

static inline bridle_reading bridle_enum(bridle_fact fact, const char *member) {
    bridle_reading reading = bridle_reading_of(fact, BRIDLE_ENUM, 0);
    reading.as.member = member;
    return reading;
}

/* Makes a fact unknown until its next reading, because a message that could have carried it could not be parsed. */
bridle_status bridle_mark_unreadable(bridle_agent agent, bridle_fact fact);

/* Gives the next tick's facts, "orders" and "outcome" as one JSON object, as `bridle run` reads it. If that cannot
 * be parsed, every fact becomes unknown and the next tick takes the fallback. `warnings` may be NULL. Else it gets a
 * line for each undeclared name, the first time that the agent sees it, or NULL if there is none. */
bridle_status bridle_feed_json(bridle_agent agent, const char *json, size_t size, char **warnings);

/* ---- Times and debug shapes: they are recorded, and no decision depends on them ---- */

/* Gives the next tick a wall-clock time, for `bridle why --at` and MCAP. */
bridle_status bridle_set_time(bridle_agent agent, int64_t unix_nanoseconds);

typedef enum bridle_shape_kind {
    BRIDLE_POINT = 1,
    BRIDLE_LINE = 2, /* an open polyline */
    BRIDLE_CIRCLE = 3,
    BRIDLE_POLYGON = 4,
    BRIDLE_LABEL = 5 /* `label` alone, with no marker */
} bridle_shape_kind;

/* A figure in world coordinates. Each text may be NULL. */
typedef struct bridle_shape {
    uint32_t kind;             /* a bridle_shape_kind */
    bool fill;                 /* of a circle or a polygon */
    double x, y, radius;       /* of a point, a circle or a label */
    const double *coordinates; /* x and y of each vertex of a line or a polygon */
    size_t coordinate_count;   /* twice the number of vertices */
    const char *color;         /* an SVG colour name, "#rrggbb" or "#rrggbbaa" */
    const char *layer, *label;
} bridle_shape;

static inline bridle_shape bridle_shape_of(bridle_shape_kind kind, double x, double y, double radius,
                                           const double *coordinates, size_t coordinate_count, const char *label) {
    bridle_shape shape = {(uint32_t)kind, false, x, y, radius, coordinates, coordinate_count, NULL, NULL, label};
    return shape;
}

static inline bridle_shape bridle_point(double x, double y) {
    return bridle_shape_of(BRIDLE_POINT, x, y, 0, NULL, 0, NULL);
}

static inline bridle_shape bridle_line(const double *coordinates, size_t coordinate_count) {
    return bridle_shape_of(BRIDLE_LINE, 0, 0, 0, coordinates, coordinate_count, NULL);
}

static inline bridle_shape bridle_circle(double x, double y, double radius) {
    return bridle_shape_of(BRIDLE_CIRCLE, x, y, radius, NULL, 0, NULL);
}

static inline bridle_shape bridle_polygon(const double *coordinates, size_t coordinate_count) {
    return bridle_shape_of(BRIDLE_POLYGON, 0, 0, 0, coordinates, coordinate_count, NULL);
}

static inline bridle_shape bridle_label(double x, double y, const char *text) {
    return bridle_shape_of(BRIDLE_LABEL, x, y, 0, NULL, 0, text);
}

/* Reports whether bridle_draw keeps its shapes, which is while the agent is recorded. */
bridle_status bridle_is_drawing(bridle_agent agent, bool *is_drawing);

/* Adds shapes to the next tick. An invalid shape is BRIDLE_BAD_DATA, and the others are still added. */
bridle_status bridle_draw(bridle_agent agent, const bridle_shape *shapes, size_t count);

/* Sets the static shapes of all later ticks, on the same terms. With `y_down`, y increases downwards. */
bridle_status bridle_set_background(bridle_agent agent, const bridle_shape *shapes, size_t count, bool y_down);

/* ---- Ticks ---- */

/* An argument, or an object's key. The texts of values and commands last as long as the process. */
typedef struct bridle_value {
    const char *name;
    bridle_kind kind;   /* BRIDLE_BOOL, BRIDLE_INT, BRIDLE_FLOAT, BRIDLE_ENUM or BRIDLE_ID */
    int64_t integer;    /* 0 or 1, a number rounded toward zero, a member's position in its enum, or an id's 64 bits */
    double number;      /* the same, with its fraction */
    const char *member; /* "" unless it is an enum */
} bridle_value;

typedef struct bridle_command {
    const char *goal, *option; /* "" for the fallback */
    const char *action;
    bridle_value object;      /* named after its list: its key, or else its position. BRIDLE_NONE without one. */
    const bridle_value *args; /* in the order of the action's declaration */
    size_t arg_count;
} bridle_command;

typedef struct bridle_decision {
    int64_t tick;
    bridle_command command;
    const bridle_command *alongside;
    size_t alongside_count;
    /* Each start of a command has a rising activation number. */
    int64_t activation;                   /* of `command` */
    const int64_t *alongside_activations; /* one for each of `alongside` */
    const int64_t *started;               /* the activations that start on this tick */
    size_t started_count;
    const int64_t *halted; /* those that were interrupted before they were done or failed */
    size_t halted_count;
} bridle_decision;

/* Finds a command's argument by name, or returns NULL. */
static inline const bridle_value *bridle_arg(const bridle_command *command, const char *name) {
    for (size_t i = 0; i < command->arg_count; i++) {
        if (strcmp(command->args[i].name, name) == 0) return &command->args[i];
    }
    return NULL;
}

/* Takes a tick's readings, in any order, and decides. The decision is valid until the agent's next tick, or until it
 * is freed. Two failures still give one: BRIDLE_IO from the recording, and BRIDLE_MISUSE for a malformed reading,
 * which makes every fact unknown and gets the fallback. After any other, *decision is NULL. */
bridle_status bridle_tick(bridle_agent agent, const bridle_reading *readings, size_t count,
                          const bridle_decision **decision);

/* The last decision, as `bridle run` prints it, and its explanation, as `bridle why --json` does. */
bridle_status bridle_decision_json(bridle_agent agent, char **json);
bridle_status bridle_explain_json(bridle_agent agent, char **json);

/* bridle_tick and bridle_decision_json in one call, for languages in which foreign calls and struct accesses are
 * slow. The packet is runs of 8-byte words: a count, the `fact` and `kind` of each reading, then the `as` of each. An
 * object lies within one run, and a count of zero ends the packet. The answer is two lines of JSON: the main
 * command's arguments, and the whole decision. It is valid as a decision is. It is NULL after any failure, and
 * bridle_error_json then has the status. */
const char *bridle_tick_packet(bridle_agent agent, const void *packet);

#ifdef __cplusplus
}
#endif

#endif
