"""Miners of streams, which are updated a batch at a time and can be saved and restored."""

from patmine.streams.base import StreamMiner, load
from patmine.streams.damped import DampedWindow
from patmine.streams.emerging import EmergingPatterns
from patmine.streams.exact import IncrementalItemsets
from patmine.streams.following import follow
from patmine.streams.fuzzy import CE3PMDS, FEPDS
from patmine.streams.kafka import Kafka
from patmine.streams.lossy import LossyCounting, LossyItems
from patmine.streams.result import EstimatedItemsets
from patmine.streams.sources import Lines, Records
from patmine.streams.structured import follow_spark
from patmine.streams.tilted import TiltedWindows

__all__ = [
    "CE3PMDS",
    "FEPDS",
    "DampedWindow",
    "EmergingPatterns",
    "EstimatedItemsets",
    "IncrementalItemsets",
    "Kafka",
    "Lines",
    "LossyCounting",
    "LossyItems",
    "Records",
    "StreamMiner",
    "TiltedWindows",
    "follow",
    "follow_spark",
    "load",
]
