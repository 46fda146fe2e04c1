"""Bridle, a decision runtime for game and robot agents.

policy = bridle.Policy.load("guard.bridle")
with bridle.Agent(policy) as agent:
    agent.order("keep under 4")
    decision = agent.tick(health=80, intruders=[{"id": 7, "distance": 12.5}])
"""

from . import shapes
from ._agent import Agent, StandingOrder
from ._decision import Command, Decision, OrderAnswer, Position, Refusal, Value
from ._errors import BridleError, BridleWarning, PolicyError, Problem, RecordingError, RefusedError, StateChanges
from ._policy import Fact, Policy

__all__ = [
    "Agent",
    "BridleError",
    "BridleWarning",
    "Command",
    "Decision",
    "Fact",
    "OrderAnswer",
    "Policy",
    "PolicyError",
    "Position",
    "Problem",
    "RecordingError",
    "Refusal",
    "RefusedError",
    "StandingOrder",
    "StateChanges",
    "Value",
    "shapes",
]
