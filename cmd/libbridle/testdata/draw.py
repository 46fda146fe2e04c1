"""Records one tick of the policy argv[1], with a time and shapes, into argv[2]."""

import sys
import unittest

import bridle
from bridle import shapes

with bridle.Agent(bridle.Policy.load(sys.argv[1]), record=sys.argv[2]) as agent:
    agent.set_background(shapes.polygon([(0, 0), (3, 4), (9, 0)]), y_down=True)
    agent.draw(shapes.circle(3, 4, 0.5, color="red", label="target", fill=True))
    with unittest.TestCase().assertWarnsRegex(bridle.BridleWarning, "radius"):
        agent.draw(shapes.circle(0, 0, -1), shapes.line([0, 0, 3, 4], layer="path"))
    agent.set_time(1799413380.25)
    agent.tick({"$draw": [shapes.point(1, 2), shapes.label(5, 6, "dock")]})
