"""The files of a trained model, and the thresholds that training chose for it."""

from pathlib import Path

import msgspec

from handrail.scan.hits import Channel

WEIGHTS = Path(__file__).with_name("weights")
SCREEN_FILE = "screen.npy"
READER_FILE = "reader.onnx"
VOCABULARY_FILE = "vocabulary.json"
CALIBRATION_FILE = "calibration.json"


class Thresholds(msgspec.Struct, frozen=True):
    """Logits above which a passage is reported, and may corroborate a rule."""

    flag: float
    strong: float


class Calibration(msgspec.Struct, frozen=True):
    version: str  # a digest of the weights and thresholds
    gate: float  # every passage that the screen rates above this is read
    thresholds: dict[Channel, Thresholds]


def read_calibration(folder: Path) -> Calibration:
    return msgspec.json.decode((folder / CALIBRATION_FILE).read_bytes(), type=Calibration)
