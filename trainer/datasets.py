"""Labelled posts and sentences, each set put on the product's two scales.

A set is named `family/split`. A label is a probability, or NaN where the set does not say.
"""

import ast
import csv
import html
import io
import json
import zipfile
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from math import nan
from pathlib import Path

from numpy.random import RandomState

from monitor.errors import StopError


@dataclass(frozen=True, slots=True)
class Row:
    text: str
    claim: float
    worth: float


@dataclass(frozen=True, slots=True)
class Family:
    splits: tuple[str, ...]
    source: str
    terms: str
    read: Callable[[Path, str], Iterator[Row]] | None  # None: not rows of text and label


def _table(path: Path, **dialect: object) -> list[dict[str, str]]:
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file, **dialect))  # type: ignore[call-overload]


def _stream(root: Path, split: str) -> Iterator[Row]:
    with (root / "stream" / f"{split}.jsonl").open(encoding="utf-8") as file:
        for row in map(json.loads, file):
            yield Row(row["text"], row["claim"], row["check_worthy"])


def _invented(_root: Path, _split: str) -> Iterator[Row]:
    """0 is no claim, 1 a claim of no public consequence, and 2 a check-worthy one."""
    for line in (Path(__file__).parent / "data" / "invented.tsv").read_text("utf-8").splitlines():
        label, text = line.split("\t")
        yield Row(text, label != "0", label == "2")


def _checkthat_2022(root: Path, split: str) -> Iterator[Row]:
    def task(name: str) -> list[dict[str, str]]:
        file = f"CT22_english_{name}_{split.replace('test', 'test_gold', split == 'test')}.tsv"
        return _table(root / "ct22_task1" / file, delimiter="\t", quoting=csv.QUOTE_NONE)

    # Task 1A picks the most urgent of claims that nearly all concern public health. Those that
    # it passes over are still of public consequence, so they rank in the middle.
    worth = {
        row["tweet_text"]: 1.0 if row["class_label"] == "1" else 0.55
        for row in task("1A_checkworthy")
    }
    for row in task("1B_claim"):
        text, claim = row["tweet_text"], int(row["class_label"])
        yield Row(html.unescape(text), claim, worth.get(text, nan) if claim else 0.05)


def _checkthat_2020(root: Path, split: str) -> Iterator[Row]:
    archive, member, label = {
        "train": ("v2.zip", "v2/training_v2.tsv", "check_worthiness"),
        "dev": ("v2.zip", "v2/dev_v2.tsv", "check_worthiness"),
        "test": ("test-input.zip", "test-input/test-gold.tsv", "claim_worthiness"),
    }[split]
    with zipfile.ZipFile(root / "ct20_task1" / archive) as folder:
        table = io.StringIO(folder.read(member).decode(), newline="")
    for row in csv.DictReader(table, delimiter="\t"):
        worthy = int(row[label])
        yield Row(html.unescape(row["tweet_text"]), 1 if worthy else nan, worthy)


def _claimbuster(root: Path, split: str) -> Iterator[Row]:
    file = {"train": "crowdsourced.csv", "dev": "groundtruth.csv"}[split]
    for row in _table(root / "claimbuster" / file):
        verdict = int(row["Verdict"])
        yield Row(row["Text"], verdict >= 0, verdict == 1)


def _xclaim(root: Path, split: str) -> Iterator[Row]:
    # Every post here was in fact checked by a fact-checker.
    for row in _table(root / "xclaim_en" / f"{split}-en.csv"):
        yield Row(" ".join(ast.literal_eval(row["tokens"])), 1, 0.9)


def _curt(root: Path, split: str) -> Iterator[Row]:
    for row in _table(root / "curt" / f"{split}.csv"):
        yield Row("".join(ast.literal_eval(row["tokens"])), 1, nan)


def _lesa(root: Path, split: str) -> Iterator[Row]:
    rows = _table(root / "lesa" / "Twitter.csv")
    order = RandomState(0).permutation(len(rows))  # what pandas' sample(random_state=0) draws
    for index in order[-1498:] if split == "test" else order[:-1498]:
        yield Row(html.unescape(rows[index]["tweet_text"]), int(rows[index]["claim"]), nan)


_RESEARCH, _NONE = "free for general research use", "none stated"
FAMILIES = {
    "stream": Family(
        ("train", "dev"), "2019 sample-stream tweets, model-labelled", "not distributed", _stream
    ),
    "invented": Family(("train",), "model-written and model-labelled posts", "MIT", _invented),
    "ct22": Family(
        ("train", "dev", "dev_test", "test"),
        "gitlab.com/checkthat_lab/clef2022-checkthat-lab",
        _RESEARCH,
        _checkthat_2022,
    ),
    "ct20": Family(
        ("train", "dev", "test"),
        "github.com/sshaar/clef2020-factchecking-task1",
        _RESEARCH,
        _checkthat_2020,
    ),
    "claimbuster": Family(
        ("train", "dev"), "zenodo.org/record/3836810", "open access", _claimbuster
    ),
    "xclaim": Family(("train", "dev"), "github.com/mbzuai-nlp/x-claim", _NONE, _xclaim),
    "curt": Family(("train", "dev"), "Sundriyal et al., EMNLP 2022", _NONE, _curt),
    "lesa": Family(("train", "test"), "github.com/LCS2-IIITD/LESA-EACL-2021", _NONE, _lesa),
    "ewt": Family(
        ("train", "dev", "test"),
        "github.com/propbank/propbank-release and UD_English-EWT r2.3",
        "CC BY-SA 4.0",
        None,
    ),
}


def family_of(name: str) -> tuple[Family, str]:
    """The family and split that `name` stands for."""
    family, _, split = name.partition("/")
    if family not in FAMILIES or split not in FAMILIES[family].splits:
        known = ", ".join(f"{key}/{'|'.join(value.splits)}" for key, value in FAMILIES.items())
        raise StopError(f"no data set {name!r}: choose from {known}")
    return FAMILIES[family], split


def has_roles(name: str) -> bool:
    return family_of(name)[0].read is None


def load_rows(root: Path, name: str) -> list[Row]:
    family, split = family_of(name)
    if family.read is None:
        raise StopError(f"{name} holds semantic roles, not claim labels")
    try:
        return list(family.read(root, split))
    except FileNotFoundError as error:
        raise StopError(
            f"{name} needs {error.filename}: check --data, or get it from {family.source}"
        ) from error
