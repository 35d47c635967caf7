"""`mine_spatial_rules`, and its result."""

from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from itertools import product
from typing import Any, ClassVar, Literal

import numpy as np
import polars as pl

from patmine.core.arrays import Array, int32s
from patmine.core.errors import OptionError, near_matches, quoted
from patmine.core.options import choice, least_count, several, with_keywords
from patmine.core.ragged import Ragged
from patmine.core.run import Run
from patmine.data.baskets import Baskets
from patmine.data.positions import Places
from patmine.data.table import Table
from patmine.data.taxonomy import with_ancestors
from patmine.data.vocabulary import Vocabulary
from patmine.io.columns import Columns
from patmine.io.positions import read_again, read_places
from patmine.io.table import read_like, read_table
from patmine.io.taxonomy import with_taxonomy
from patmine.query.items import Items
from patmine.rules.mine import mine_rules
from patmine.rules.result import Rules
from patmine.spatial.relations import IMPLIED, RELATIONS, Scene

Above = dict[str, list[str]]
_OWN_KEYWORDS = ("data", "reference", "distance", "relations", "taxonomy", "ignore", "reading")
_ADVICE = "Lower `distance=`, or name fewer `relations=`."


@dataclass(frozen=True, eq=False, repr=False)
class SceneBaskets(Baskets):
    """A basket for each reference place of a scene, which a map draws."""

    scene: Scene | None = None


class SpatialRules(Rules):
    """Rules whose rows are places of one feature, and whose items are like ``touches river``."""

    name = "spatial-rules"
    view_names = (*Rules.view_names, "map")
    _row_noun: ClassVar[str] = "place"
    _unremarkable: ClassVar[dict[str, Any]] = Rules._unremarkable | {"levels": "cross"}

    @property
    def _noun(self) -> str:
        return "spatial rule"

    def _read(self, data: Any) -> Baskets:
        if isinstance(data, Baskets):
            return with_ancestors(data, self.vocabulary)
        options = self.origin.reading
        places = read_again(read_places, data, options)
        scene = _scene(places, self.query["reference"], self.query.get("distance"), Run())
        lines = _relations(scene, options["relations"], options["above"], 1)
        if options["conditions"]:
            known = Vocabulary(pl.Series(options["conditions"]), are_conditions=True)
            table = read_like(_attributes(scene), known)
            lines = pl.concat([lines, _lines(table.as_baskets(known, np.arange(len(known))))])
        return _baskets(scene, lines, self.vocabulary)


@with_keywords()
def mine_spatial_rules(
    data: Any,
    *,
    reference: str | int | None = None,
    distance: float | str | None = None,
    relations: str | Sequence[str] | None = None,
    taxonomy: Any = None,
    ignore: str | Sequence[str] | None = None,
    min_support: float | None = None,
    min_count: int | None = None,
    min_confidence: float = 0,
    where: str | None = None,
    top: int | Literal["auto"] | None = "auto",
    by: str | None = None,
    alpha: float | Literal["auto"] | None = "auto",
    antecedent: Items | None = None,
    consequent: Items | None = None,
    max_consequent: int | Literal["auto"] | None = "auto",
    max_size: int | Literal["auto"] | None = "auto",
    max_memory: int | str | None = None,
    threads: int | None = None,
    time_limit: float | None = None,
    progress: bool | None = None,
    **reading: Any,
) -> SpatialRules:
    """Find rules about what lies in, on and near the places of one feature.

    Each of those places is a basket of its relations, like "close_to lake", and of the conditions
    that its other columns meet. The rest is as for `mine_rules`, and so is the default answer.

    Parameters
    ----------
    data
        Places, or what `read_places` takes. Its keywords, such as `feature=`, may follow.
    reference
        The feature whose places the rules are about.
    distance
        How near is close_to. With longitude and latitude it is in metres, or like "2km".
    relations
        Any of close_to, intersects, touches, overlaps, contains, within, disjoint, west_of,
        east_of, south_of and north_of. By default the first six or, for points, the first two.
    taxonomy
        The groups above the features: a table with a column for each level, or a "parent" column.
    ignore
        Columns that make no conditions.
    min_confidence
        The least share of the places with the antecedent that have the consequent too.
    alpha
        The chance that any rule in the answer is a fluke. By default 0.05 with no threshold. With
        None, rules need not be significant.
    antecedent
        The items allowed in an antecedent.
    consequent
        The items allowed in a consequent.
    max_consequent
        The most items in a consequent, or None for any number. By default 1.
    """
    query = {name: value for name, value in locals().items() if name not in _OWN_KEYWORDS}
    places = read_places(data, **reading)
    reach = None if distance is None else places.surface.length("distance", distance)
    scene = _scene(places, reference, reach, Run(threads, None, max_memory, progress, _ADVICE))
    asked = [choice("relation", each, RELATIONS) for each in dict.fromkeys(several(relations))]
    if asked and ("close_to" in asked) != bool(reach):
        raise OptionError("The relation close_to and `distance=` go together.")
    # Two points that meet contain each other, which would make rules that say nothing.
    usual = [*IMPLIED] if np.isnan(places.xy).any() else ["close_to", "intersects"]
    asked = asked or [each for each in usual if reach or each != "close_to"]
    above, remarks = _groups_above(places, taxonomy)
    has_threshold = min_support is not None or min_count is not None
    least = least_count(min_support, min_count, len(scene.references)) if has_threshold else 1
    lines, table = _relations(scene, asked, above, least), _table(scene, ignore)
    described = lines.clear() if table is None else _lines(table.to_baskets())
    parents = _parents(lines, asked, above)
    if not has_threshold:
        lines, parents = _without_echoes(lines, parents)
    lines = pl.concat([lines, described])
    baskets = _baskets(scene, lines, Vocabulary.of(lines["item"]))
    is_layered = any(parents.values())
    edges = [(item, parent) for item, own in parents.items() for parent in own]
    found = mine_rules(baskets, taxonomy=edges if is_layered else None, **query)
    origin = replace(
        found.origin,
        query={"reference": reference} | ({"distance": reach} if reach else {}) | found.query,
        # Items with nothing above them are no fault of the user's taxonomy.
        remarks=remarks + [r for r in found.origin.remarks if not r.startswith("The taxonomy")],
        reading=places.options
        | {"relations": asked, "above": above, "conditions": sorted(set(described["item"]))},
    )
    same = {field.name: getattr(found, field.name) for field in fields(found)}
    return replace(SpatialRules(**same), origin=origin)


def _scene(places: Places, reference: Any, distance: float | None, run: Run) -> Scene:
    (code,) = places.vocabulary.codes_of(pl.Series([str(reference).strip()]))
    if reference is None or not len(rows := np.flatnonzero(places.features == code)):
        names = places.vocabulary.names.gather(np.unique(places.features))
        fault = "Give" if reference is None else f"No place is {quoted(reference)}. Give"
        raise OptionError(
            f"{fault} `reference=` the feature that the rules are about. "
            f"{near_matches(reference or '', names)}"
        )
    return Scene(places, rows, distance, run)


def _groups_above(places: Places, taxonomy: Any) -> tuple[Above, list[str]]:
    if taxonomy is None:
        return {}, []
    counts = np.bincount(places.features, minlength=len(places.vocabulary))
    each = Baskets(Ragged(np.arange(len(places) + 1), places.features), places.vocabulary, counts)
    layered, remarks = with_taxonomy(each, taxonomy)
    names, ancestors = layered.vocabulary.names.cast(pl.String), layered.vocabulary.ancestors
    assert ancestors is not None
    return {name: names.gather(ancestors.row(i)).to_list() for i, name in enumerate(names)}, remarks


def _relations(scene: Scene, relations: Sequence[str], above: Above, least: int) -> pl.DataFrame:
    """Return the row and the item of each relation, to a feature or to a group above it."""
    names = scene.places.vocabulary.names.cast(pl.String)
    lineage = [
        (code, own) for code, name in enumerate(names) for own in (name, *above.get(name, ()))
    ]
    kinds = pl.DataFrame(lineage, {"feature": pl.Int64, "kind": pl.String}, orient="row")

    def by_kind(rows: Array, features: Array) -> pl.DataFrame:
        pairs = pl.DataFrame({"row": rows, "feature": features}).cast(pl.Int64).unique()
        return pairs.join(kinds, "feature").select("row", "kind").unique()

    # A rectangle is within the distance whenever its place is, so a rare coarse item stays rare.
    coarse = by_kind(scene.coarse[0], scene.places.features[scene.coarse[1]]).group_by("kind").len()
    frequent = kinds.join(coarse.filter(pl.col("len") >= least), "kind")["feature"]
    is_wanted = np.isin(np.arange(len(names)), frequent) | ("disjoint" in relations)
    return pl.concat(
        by_kind(rows, features).select("row", item=f"{relation} " + pl.col("kind"))
        for relation, rows, features in scene.holdings(relations, is_wanted)
    )


def _parents(lines: pl.DataFrame, relations: Sequence[str], above: Above) -> Above:
    """Return all that each item implies, by its relation and by its feature."""
    parents = {}
    for item in sorted(set(lines["item"])):
        relation, kind = item.split(" ", 1)
        implied = [each for each in IMPLIED.get(relation, ()) if each in relations]
        general = product([relation, *implied], [kind, *above.get(kind, ())])
        parents[item] = [" ".join(each) for each in general][1:]
    return parents


def _without_echoes(lines: pl.DataFrame, parents: Above) -> tuple[pl.DataFrame, Above]:
    """Drop each item that holds in just the rows of one that implies it."""
    counts = dict(lines["item"].value_counts().rows())
    echoes = {p for item, own in parents.items() for p in own if counts[p] == counts[item]}
    kept = {i: [p for p in own if p not in echoes] for i, own in parents.items() if i not in echoes}
    return lines.filter(~pl.col("item").is_in(list(echoes))), kept


def _attributes(scene: Scene) -> Columns:
    frame = scene.places.attributes()
    own = [c for c in (frame[scene.references] if frame.width else ()) if c.count()]
    rows = scene.references
    return Columns([c.name for c in own], lambda places: ([own[p] for p in places], rows), True)


def _table(scene: Scene, ignore: Any) -> Table | None:
    columns = _attributes(scene)
    return read_table(columns, ignore=ignore) if columns.names or ignore else None


def _lines(baskets: Baskets) -> pl.DataFrame:
    items = baskets.vocabulary.names.gather(baskets.rows.values)
    return pl.DataFrame({"row": baskets.rows.owners, "item": items})


def _baskets(scene: Scene, lines: pl.DataFrame, vocabulary: Vocabulary) -> Baskets:
    coded = lines.select("row", code=pl.Series(vocabulary.codes_of(lines["item"])))
    rows, codes = coded.filter(pl.col("code") >= 0).unique().sort("row", "code").to_numpy().T
    return SceneBaskets(
        Ragged.from_pairs(rows, int32s(codes), len(scene.references)),
        vocabulary,
        np.bincount(codes, minlength=len(vocabulary)),
        scene.places.ids.gather(scene.references),
        noun="place",
        scene=scene,
    )
