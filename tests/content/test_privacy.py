import subprocess
import sys


def test_loading_the_models_starts_no_telemetry(tmp_path):
    """With telemetry on, onnxruntime saves a device id and a queue of events under the home."""
    load = "from handrail.scan import classifier, personal; classifier.warm_up(); personal.warm_up()"
    subprocess.run([sys.executable, "-c", load], env={"HOME": str(tmp_path)}, check=True)
    assert list(tmp_path.iterdir()) == []
