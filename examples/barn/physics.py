"""A wheeled robot among cylinders, in PyBullet. It exposes only its pose, its speed and its lidar ranges."""

import math
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pybullet as pb  # type: ignore[import-not-found, import-untyped, unused-ignore]
from numpy.typing import NDArray

Array = NDArray[np.float64]

LENGTH, WIDTH = 0.508, 0.430
WHEEL_RADIUS, TRACK = 0.098, 0.376
WHEEL_TORQUE = 10.0
MAX_SPEED, ACCELERATION, BRAKING = 2.0, 2.0, 3.0
TURN_ACCELERATION = 8.0
SKID_FACTOR = 1.5  # ratio of the effective track to TRACK in skid steering
GYRO_GAIN = 15.0  # integral gain of the yaw rate controller

CYLINDER_RADIUS, CYLINDER_HEIGHT = 0.075, 1.0
BEAM_ANGLES = np.radians(np.arange(-135, 136))
LIDAR_RANGE, LIDAR_HEIGHT = 5.0, 0.35
STEP_SECONDS = 1 / 240


@dataclass(frozen=True)
class Pose:
    position: Array
    heading: float


class Simulation:
    """The simulation of one episode. `has_collided` becomes true on the first contact with a cylinder."""

    def __init__(self, cylinders: Array, start: Pose, window: bool) -> None:
        pb.connect(pb.GUI if window else pb.DIRECT)
        pb.setGravity(0, 0, -9.81)
        pb.setPhysicsEngineParameter(fixedTimeStep=STEP_SECONDS, enableConeFriction=False)
        self._window = window
        pb.configureDebugVisualizer(pb.COV_ENABLE_GUI, 0)
        pb.configureDebugVisualizer(pb.COV_ENABLE_RENDERING, 0)
        self._floor = pb.createMultiBody(0, pb.createCollisionShape(pb.GEOM_PLANE))
        shape = pb.createCollisionShape(pb.GEOM_CYLINDER, radius=CYLINDER_RADIUS, height=CYLINDER_HEIGHT)
        for x, y in cylinders:
            pb.createMultiBody(0, shape, basePosition=(x, y, CYLINDER_HEIGHT / 2), useMaximalCoordinates=True)
        self._robot = pb.loadURDF(
            str(Path(__file__).with_name("jackal.urdf")),
            (*start.position, WHEEL_RADIUS),
            pb.getQuaternionFromEuler((0, 0, start.heading)),
            flags=pb.URDF_USE_INERTIA_FROM_FILE | pb.URDF_USE_IMPLICIT_CYLINDER,
        )
        for wheel in range(4):
            # Compliant contacts distribute the load evenly. The effective friction is 1.6 times the floor's 0.5.
            pb.changeDynamics(self._robot, wheel, lateralFriction=1.6, contactStiffness=30_000, contactDamping=500)
        pb.configureDebugVisualizer(pb.COV_ENABLE_RENDERING, 1)
        self.has_collided = False
        self._speed = self._turn = self._turn_correction = 0.0

    def close(self) -> None:
        pb.disconnect()

    def get_pose(self) -> Pose:
        position, orientation = pb.getBasePositionAndOrientation(self._robot)
        return Pose(np.array(position[:2]), pb.getEulerFromQuaternion(orientation)[2])

    def get_speed(self) -> float:
        """Returns the forward speed, in m/s."""
        (x, y, _), _ = pb.getBaseVelocity(self._robot)
        heading = self.get_pose().heading
        return float(x * math.cos(heading) + y * math.sin(heading))

    def scan_lidar(self) -> Array:
        """Returns the range along each of BEAM_ANGLES, or infinity for a beam with no hit."""
        pose = self.get_pose()
        angles = pose.heading + BEAM_ANGLES
        starts = np.tile((*pose.position, LIDAR_HEIGHT), (len(BEAM_ANGLES), 1))
        ends = starts + LIDAR_RANGE * np.column_stack((np.cos(angles), np.sin(angles), np.zeros_like(angles)))
        hit_fractions = np.array([hit[2] for hit in pb.rayTestBatch(starts.tolist(), ends.tolist())])
        return np.where(hit_fractions < 1, hit_fractions * LIDAR_RANGE, np.inf)

    def drive(self, speed: float, turn: float, seconds: float) -> None:
        """Simulates seconds of driving toward speed (m/s) and turn (rad/s), within the acceleration limits."""
        speed = _clamp(speed, MAX_SPEED)
        for _ in range(round(seconds / STEP_SECONDS)):
            is_braking = (speed - self._speed) * self._speed < 0
            self._speed += _clamp(speed - self._speed, STEP_SECONDS * (BRAKING if is_braking else ACCELERATION))
            self._turn += _clamp(turn - self._turn, STEP_SECONDS * TURN_ACCELERATION)
            self._turn_correction += GYRO_GAIN * STEP_SECONDS * (self._turn - pb.getBaseVelocity(self._robot)[1][2])
            speed_difference = (self._turn + self._turn_correction) * SKID_FACTOR * TRACK / 2
            left = (self._speed - speed_difference) / WHEEL_RADIUS
            right = (self._speed + speed_difference) / WHEEL_RADIUS
            pb.setJointMotorControlArray(
                self._robot,
                range(4),
                pb.VELOCITY_CONTROL,
                targetVelocities=(left, left, right, right),
                forces=(WHEEL_TORQUE,) * 4,
            )
            pb.stepSimulation()
            for _, _, other, *_, distance in (contact[:9] for contact in pb.getContactPoints(self._robot)):
                self.has_collided |= other != self._floor and distance <= 0.001
        if self._window:
            pb.resetDebugVisualizerCamera(4, 0, -65, (*self.get_pose().position, 0))


def _clamp(value: float, limit: float) -> float:
    return max(-limit, min(value, limit))
