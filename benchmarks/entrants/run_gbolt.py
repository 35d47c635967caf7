"""gBolt, which is a program. It reads the file while it is timed, but writes nothing."""

import re
import subprocess
import sysconfig
from pathlib import Path
from tempfile import TemporaryDirectory

from serving import digest_of_subgraphs, n_graphs_in, serve

PROGRAM = Path(sysconfig.get_path("platlib")) / "fast_gspan/vendor/gbolt/build/gbolt"


def entrant(task, method, path, min_count):
    command = [PROGRAM, "-i", path, "-s", str((min_count + 0.5) / n_graphs_in(path))]

    def mine(*more):
        subprocess.run([*command, *more], check=True, capture_output=True)

    def to_digest(_):
        with TemporaryDirectory() as folder:
            mine("-d", "-o", Path(folder) / "found")
            text = "".join(part.read_text() for part in Path(folder).iterdir())
        return digest_of_subgraphs(
            (map(int, re.findall(r"(?m)^e \d+ \d+ \d+ (\d+)", found)), int(found.split()[2]))
            for found in text.split("t #")[1:]
        )

    return mine, to_digest


serve(entrant)
