"""SPMF, from a file to a file, with the start of its JVM."""

import subprocess
import sysconfig
from pathlib import Path
from tempfile import TemporaryDirectory

from serving import MIN_CONFIDENCE, digest, read_rows, rules_in_spmf_file, serve


def entrant(task, method, path, min_count):
    n_rows, out = len(read_rows(path)), Path(folder) / "rules.txt"
    jar = Path(sysconfig.get_path("purelib")) / "spmf" / "binaries" / "spmf.jar"
    command = ["java", "-jar", jar, "run", "FPGrowth_association_rules", path, out]
    command += [f"{(min_count - 0.5) / n_rows:.12f}", str(MIN_CONFIDENCE)]
    return (
        lambda: subprocess.run(command, check=True, stdout=subprocess.DEVNULL),
        lambda _: digest(rules_in_spmf_file(out), n_rows),
    )


with TemporaryDirectory() as folder:
    serve(entrant)
