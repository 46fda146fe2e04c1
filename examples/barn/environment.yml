name: barn
channels: [conda-forge]
dependencies: [python=3.11, pybullet, numpy, scipy, pip, hatchling]
