"""The stored format: plain Parquet, with a JSON description in its metadata."""

import json
import math
import zlib
from collections.abc import Iterable
from contextlib import ExitStack, suppress
from dataclasses import asdict, replace
from os import PathLike
from typing import Any, BinaryIO

import numpy as np
import polars as pl
import pyarrow as pa

from patmine.core.catalogue import RESULTS, result_class
from patmine.core.errors import InputError, quoted
from patmine.core.limits import MOST_ENTRIES
from patmine.core.options import as_path
from patmine.core.ragged import Ragged, arrow_view
from patmine.data.conditions import Habits
from patmine.data.vocabulary import UNKNOWN, Vocabulary
from patmine.measures.parser import parse
from patmine.patterns.batch import Batch
from patmine.patterns.origin import Origin

FORMAT_VERSION = 1
_KEY = b"patmine"
_CHECKSUM_KEY = b"patmine.crc32"


def write_parquet(batches: Iterable[Batch], file: BinaryIO) -> None:
    """Write a row group for each batch, and the description last, when the outcome is known."""
    from pyarrow.parquet import ParquetWriter

    with ExitStack() as closing:
        writer, total = None, 0
        for batch in batches:
            table = _table(batch)
            writer = writer or closing.enter_context(
                ParquetWriter(
                    file,
                    table.schema,
                    compression="zstd",
                    write_statistics=list(batch.numbers()),
                    write_page_checksum=True,
                    store_schema=False,
                )
            )
            writer.write_table(table)
            total += len(batch)
        labelled = batch.vocabulary.labelled
        description = {
            "version": FORMAT_VERSION,
            "result": batch.name,
            "patterns": total,
            "origin": asdict(batch.origin),
            "measures": batch.measures,
            "is_ordered": batch.is_ordered,
            "items_are_text": batch.vocabulary.is_text,
            "items": batch.vocabulary.names.to_list(),
            "labelled": None if labelled is None else labelled.to_list(),
        }
        if batch.vocabulary.are_conditions:
            description["conditions"] = batch.vocabulary.habits._asdict()
        elif batch.vocabulary.habits.ignore_case:
            description["ignore_case"] = True
        if batch.vocabulary.ancestors is not None:
            description["ancestors"] = batch.vocabulary.ancestors.to_series().to_list()
        assert writer is not None
        text = json.dumps(description).encode()
        writer.add_key_value_metadata({_KEY: text, _CHECKSUM_KEY: _checksum(text)})


def _checksum(description: bytes) -> bytes:
    # Parquet checks its pages, but not its metadata.
    return b"%08x" % zlib.crc32(description)


def _table(batch: Batch) -> pa.Table:
    vocabulary = batch.vocabulary
    columns = {} if batch.is_flat else {part.name: part.to_arrow() for part in batch.decoded()}
    for name, part in batch.parts.items() if batch.is_flat else ():
        if vocabulary.is_text:
            words = pa.DictionaryArray.from_arrays(
                arrow_view(part.values), vocabulary.names.to_arrow(), safe=False
            )
            columns[name] = part.to_arrow(words)
        else:
            columns[name] = vocabulary.decode(part).to_arrow()
    columns |= {name: column.to_arrow() for name, column in batch.labels().items()}
    facts = [name for name in batch.counts if name not in columns]
    numbers = batch.numbers() | {name: batch.column(name) for name in facts}
    columns |= {name: arrow_view(column) for name, column in numbers.items()}
    return pa.Table.from_arrays(list(columns.values()), list(columns))


def is_saved_result(path: str | PathLike[str]) -> bool:
    """Say whether a file is Parquet that `write_parquet` wrote."""
    from pyarrow.parquet import read_metadata

    with suppress(pa.ArrowException, OSError):
        return as_path(path).is_file() and _KEY in (read_metadata(as_path(path)).metadata or {})
    return False


def read_parquet(path: str | PathLike[str]) -> Any:
    """Return the result that `write_parquet` stored."""
    from pyarrow.parquet import ParquetFile

    shown = quoted(str(path))
    try:
        file = as_path(path).open("rb")
    except OSError as error:
        raise InputError(f"Cannot open {shown}: {error.strerror}.") from None
    with file:
        if file.read(4) != b"PAR1":
            raise InputError(f"{shown} is not Parquet. Only results saved as .parquet load again.")
        try:
            stored = ParquetFile(
                file, page_checksum_verification=True, thrift_string_size_limit=2**31 - 1
            )
            if _KEY not in (stored.metadata.metadata or {}):
                raise InputError(f"{shown} is a Parquet file, but not a result that patmine saved.")
            description = json.loads(stored.metadata.metadata[_KEY])
            if description["version"] > FORMAT_VERSION or description["result"] not in RESULTS:
                raise InputError(f"{shown} was saved by a later patmine. Upgrade to open it.")
            metadata = stored.metadata.metadata
            _require(metadata[_CHECKSUM_KEY] == _checksum(metadata[_KEY]))
            return _result(stored, description)
        except InputError:
            raise
        except (pa.ArrowException, pl.exceptions.PolarsError, *_SIGNS_OF_DAMAGE) as error:
            raise InputError(
                f"{shown} is cut short, damaged, or was changed by another program. Save it again."
            ) from error


_SIGNS_OF_DAMAGE = (OSError, ValueError, LookupError, TypeError, OverflowError)


def _result(stored: Any, description: dict[str, Any]) -> Any:
    kind = result_class(description["result"])
    dtype = pl.String if description["items_are_text"] else pl.Int64
    labelled = description["labelled"]
    vocabulary = Vocabulary(
        pl.Series("item", description["items"], dtype),
        None if labelled is None else pl.Series("code", labelled, pl.String),
    )
    if description.get("ignore_case"):
        vocabulary = replace(vocabulary, habits=Habits(ignore_case=True))
    if (habits := description.get("conditions")) is not None:
        habits = Habits(tuple(map(str, habits["missing_values"])), bool(habits["ignore_case"]))
        vocabulary = replace(vocabulary, are_conditions=True, habits=habits)
        _require(all(vocabulary.conditions))
    if "ancestors" in description:
        ancestors = Ragged.from_series(pl.Series(description["ancestors"], dtype=pl.List(pl.Int32)))
        _require(len(ancestors) == len(vocabulary) > ancestors.values.view("u4").max(initial=0))
        vocabulary = replace(vocabulary, ancestors=ancestors)
    _require(labelled is None or len(set(labelled)) == len(vocabulary))
    origin, measures = Origin(**description["origin"]), tuple(description["measures"])
    _require(vocabulary.names.equals(vocabulary.names.drop_nulls().unique().sort()))
    _require(isinstance(origin.query, dict) and 0 <= origin.n_rows < 2**63)
    shown = [parse(name, "a measure", kind.fact_names) for name in measures]
    _require(all(isinstance(line, str) for line in [*origin.ranking, *origin.remarks]))
    facts = {fact.label: fact.measure.kind for each in shown for fact in each.facts}
    facts = dict.fromkeys(kind.count_names, int) | facts
    sums = {fact.label for each in shown for fact in each.facts if fact.measure.is_sum}
    facts = {label: dtype for label, dtype in facts.items() if label not in ("size", "rows")}
    _require(stored.metadata.num_rows == description["patterns"])
    earlier = [name for name in stored.schema_arrow.names if name.startswith("mined_")]

    def codes(lists: pl.Series) -> Ragged:
        values = vocabulary.codes_of(lists.explode(empty_as_null=False))
        _require(not lists.null_count() and UNKNOWN not in values)
        return Ragged.from_lengths(lists.list.len().to_numpy(), values.astype(vocabulary.code_type))

    def batch(group: int) -> Any:
        names = [*kind.part_names, *origin.labels, *facts, *earlier]
        frame = pl.DataFrame(stored.read_row_group(group, names if kind.is_flat else None))
        counts = {name: frame[name].to_numpy() for name in facts}
        for name, column in counts.items():
            _require(column.dtype == facts[name])
            most = origin.n_rows if kind.knows_rows else math.inf
            most = MOST_ENTRIES if name in sums or not kind.counts_rows else most
            _require(facts[name] is not int or ((column >= 0) & (column <= most)).all())
        for name, values in origin.labels.items():
            known = pl.Series(values, strict=False)
            counts[name] = frame[name].replace_strict(known, np.arange(len(known))).to_numpy()
        return kind(
            parts={name: codes(frame[name]) for name in kind.part_names}
            if kind.is_flat
            else kind.encoded(frame, codes, vocabulary, origin),
            counts=counts,
            vocabulary=vocabulary,
            origin=origin,
            measures=measures,
            earlier={name: frame[name].to_numpy() for name in earlier},
            is_ordered=bool(description["is_ordered"]),
        )

    return kind.concatenate([batch(group) for group in range(stored.num_row_groups)])


def _require(condition: object) -> None:
    if not condition:
        raise ValueError("the contents do not match the description")
