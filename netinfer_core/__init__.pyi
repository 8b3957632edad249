from .base.data import SpikeTrains as SpikeTrains
from .base.data import TemporalNetwork as TemporalNetwork
from .base.data import Trajectory as Trajectory
from .base.errors import NetinferError as NetinferError
