"""Processes that are killed, librdkafka's mock cluster, and Spark."""

import json
import random
import shutil
import subprocess
import sys
import time

import pytest

import patmine as pm
from patmine import streams
from tests.streams.support import outcome, records_for
from tests.support import random_baskets

pytestmark = pytest.mark.slow

# The mock cluster listens on 127.0.0.1, and lasts until its input is closed.
_BROKER = """
import sys
from confluent_kafka import Producer
owner = Producer({"test.mock.num.brokers": 1, "log_level": 0})
(broker,) = owner.list_topics(timeout=30).brokers.values()
print(f"{broker.host}:{broker.port}", flush=True)
sys.stdin.read()
"""


@pytest.fixture(scope="module")
def servers():
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen([sys.executable, "-c", _BROKER], **pipes) as broker:
        address = broker.stdout.readline().strip()
        assert address.startswith("127.0.0.1:")
        yield address


def produce(servers, topic, lines, partitions=4):
    from confluent_kafka import Producer

    producer = Producer({"bootstrap.servers": servers, "log_level": 0})
    for number, line in enumerate(lines):
        producer.produce(topic, line, partition=number % partitions)
    assert producer.flush(30) == 0


def lines_of(count):
    lines = [json.dumps(basket).encode() for basket in random_baskets(count, 9, 0.3)]
    return [b"oops" if number % 500 == 7 else line for number, line in enumerate(lines)]


def last_result(arguments, state, kills=0, piped=None):
    """Run the command to its end, after killing it so often, soon after a result."""
    command = [sys.executable, "-m", "patmine", "stream", *arguments, "--state", str(state)]
    command += ["--every", "200", "--save-every", "0"]
    chance, places = random.Random(0), []
    for left in range(kills, -1, -1):
        with (piped or state.parent / "empty").open("ab+") as given:
            given.seek(0)
            pipes = {"stdin": given, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
            with subprocess.Popen(command, **pipes) as process:
                if not left:
                    printed = process.stdout.readlines()
                    break
                process.stdout.readline(), process.stdout.readline()
                time.sleep(chance.uniform(0, 0.03))
                process.kill()
        places.append(streams.load(state).n_records)
    assert process.returncode == 0
    found = json.loads(printed[-1])
    assert places == sorted(set(places))
    assert all(0 < place < found["records"] for place in places)
    return found


@pytest.mark.parametrize(
    "options", ["--min-support 0.05 --buckets 3", "--min-support 0.05 --size 900 --kind closed"]
)
def test_a_killed_process_ends_as_an_unbroken_one_does(options, file, tmp_path):
    piped = file(b"\n".join(lines_of(20_000)), "baskets.jsonl")
    unbroken = last_result(options.split(), tmp_path / "unbroken", piped=piped)
    assert (unbroken["records"], unbroken["malformed"]) == (20_000, 40)
    assert last_result(options.split(), tmp_path / "killed", 4, piped) == unbroken
    assert not [*tmp_path.glob("*.part")]


def test_a_killed_reader_of_kafka_neither_loses_nor_repeats(servers, tmp_path):
    produce(servers, "killed", lines := lines_of(20_000))
    options = ["killed", "--servers", servers, "--until-end", "--min-count", "500"]
    found = last_result(options, tmp_path / "state", 4)
    whole = pm.mine_itemsets([json.loads(line) for line in lines if line != b"oops"], min_count=500)
    assert (found["records"], found["malformed"]) == (20_000, 40)
    assert found["patterns"] == list(whole)


def test_kafka_is_followed_from_the_saved_offsets(servers, tmp_path):
    def source(**options):
        return streams.Kafka("live", servers=servers, separator=",", **options)

    state = tmp_path / "state"
    produce(servers, "live", [b"a,b", b"a", None])
    live = streams.follow(streams.IncrementalItemsets(min_count=3), source(), state=state, every=3)
    assert len(next(live).result()) == 0
    produce(servers, "live", [b"b,a", b"c", b"c"])
    assert next(live).result()[0]["count"] == 3
    live.close()
    produce(servers, "live", [b"c"])
    (miner,) = streams.follow(streams.load(state), source(until_end=True))
    assert (miner.n_rows, miner.offsets) == (6, {"kafka:live": {"0": 3, "1": 2, "2": 2}})
    miner.offsets["kafka:live"]["0"] = 99
    with pytest.raises(pm.InputError, match="no longer has the record"):
        next(streams.follow(miner, source(until_end=True)))


def test_structured_streaming_runs_a_batch_again_without_repeating_it(spark, tmp_path):
    given, folder, state = records_for("lossy"), tmp_path / "in", tmp_path / "state"
    folder.mkdir()

    def new():
        return streams.LossyCounting(min_support=0.1, buckets=1)

    def run(rows, on_batch=lambda _: None):
        lines = "".join(f"{json.dumps(row)}\n" for row in rows)
        (folder / f"{len([*folder.iterdir()])}.jsonl").write_text(lines)
        frame = spark.readStream.text(str(folder))
        writer = streams.follow_spark(miner := new(), frame, state=state, on_batch=on_batch)
        writer.trigger(availableNow=True).start().awaitTermination()
        return miner

    with pytest.raises(Exception, match="ZeroDivisionError"):
        run([*given[:150], "oops"], lambda _: 1 / 0)  # after our save, and before Spark's
    (unbroken,) = streams.follow(new(), [*given[:150], "oops", *given[150:]])
    assert outcome(run(given[150:])) == outcome(unbroken)
    shutil.rmtree(tmp_path / "state.spark")
    with pytest.raises(pm.OptionError, match="checkpoint"):
        run([])
