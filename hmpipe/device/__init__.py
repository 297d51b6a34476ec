"""A Brian2 device that runs a whole network as one generated Numba loop.

Importing this package registers it, for ``brian2.set_device("fused")``.
"""

from hmpipe.device.device import FusedDevice
from hmpipe.device.operations import UnsupportedFeatureError

__all__ = ["FusedDevice", "UnsupportedFeatureError"]
