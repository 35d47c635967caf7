"""A Spark cluster of two executor processes, which listens on 127.0.0.1 alone."""

import os
import sys
import warnings
from contextlib import contextmanager
from pathlib import Path

HOST = "127.0.0.1"


@contextmanager
def local_cluster(folder, megabytes=1024, settings=()):
    """Start a session that keeps its files in `folder`."""
    import pyspark
    from pyspark.sql import SparkSession

    import patmine

    os.environ.update(
        SPARK_HOME=str(Path(pyspark.__file__).parent),
        SPARK_LOCAL_IP=HOST,
        SPARK_LOCAL_HOSTNAME=HOST,
        SPARK_LOCAL_DIRS=str(folder),
        PYSPARK_PYTHON=sys.executable,
    )
    own = {
        "spark.driver.host": HOST,
        "spark.driver.bindAddress": HOST,
        "spark.ui.enabled": "false",
        "spark.ui.showConsoleProgress": "false",
        "spark.log.level": "OFF",
        "spark.master.rest.enabled": "false",
        "spark.executor.memory": f"{megabytes}m",
        "spark.executorEnv.PYTHONPATH": str(Path(patmine.__file__).parents[1]),
        "spark.scheduler.minRegisteredResourcesRatio": "1",
        "spark.sql.shuffle.partitions": "2",
        "spark.sql.session.timeZone": "UTC",
        "spark.sql.warehouse.dir": str(folder / "warehouse"),
    }
    builder = SparkSession.builder.master(f"local-cluster[2,1,{megabytes}]")
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", ResourceWarning)  # PySpark lets go of the JVM's process
        session = builder.config(map=own | dict(settings)).getOrCreate()
    try:
        yield session
    finally:
        session.stop()
