/* Records one tick of the policy argv[1], with a time and shapes, into argv[2]. */
#include "check.h"

int main(int argc, char **argv) {
    bridle_policy policy;
    bridle_agent agent;
    const bridle_decision *decision;
    bool is_drawing;
    const double vertices[] = {0, 0, 3, 4, 9, 0};
    bridle_shape background = bridle_polygon(vertices, 6);
    bridle_shape shapes[] = {bridle_circle(3, 4, 0.5), bridle_line(vertices, 4), bridle_point(1, 2)};
    bridle_shape partly_invalid[] = {bridle_circle(0, 0, -1), bridle_label(5, 6, "dock")};
    bridle_shape null_line = bridle_line(NULL, 4);
    shapes[0].color = "red";
    shapes[0].label = "target";
    shapes[0].fill = true;
    shapes[1].layer = "path";

    CHECK(argc == 3);
    OK(bridle_policy_open(argv[1], &policy));
    OK(bridle_agent_new(policy, &agent));
    OK(bridle_set_background(agent, &background, 1, true));
    OK(bridle_draw(agent, shapes, 3));
    OK(bridle_is_drawing(agent, &is_drawing));
    CHECK(!is_drawing);

    OK(bridle_record(agent, argv[2], false));
    OK(bridle_draw(agent, shapes, 3));
    FAILS(bridle_draw(agent, partly_invalid, 2), BRIDLE_BAD_DATA, "radius");
    FAILS(bridle_draw(agent, &null_line, 1), BRIDLE_MISUSE, "NULL");
    FAILS(bridle_set_time(agent, -1), BRIDLE_MISUSE, "negative");
    OK(bridle_set_time(agent, 1799413380250000000));
    OK(bridle_tick(agent, NULL, 0, &decision));
    OK(bridle_agent_free(agent));
    return 0;
}
