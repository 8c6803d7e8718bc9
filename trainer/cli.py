"""The `claimwatch-trainer` command."""

import json
import os
import re
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from typer import Argument, Exit, Option

from monitor.cli import options as o
from monitor.cli.running import make_app, run_app
from monitor.errors import StopError

if TYPE_CHECKING:
    from monitor.commands.settings import Settings
    from monitor.detect.manifest import Manifest
    from trainer.evaluation.metrics import Outcomes

app = make_app("Train, evaluate and export claimwatch's models.")
Data = Annotated[Path, Option(metavar="FOLDER", help="The folder that holds the data sets.")]
Out = Annotated[Path, Option(metavar="FOLDER", help="The model folder to write.")]
Threads = Annotated[int | None, Option(min=1, metavar="N", help="CPU threads. Default: all cores")]
Plots = Annotated[Path | None, Option(metavar="FOLDER", help="Where to draw each set's curves.")]


def main() -> None:
    ignore_the_products_variables()
    try:
        run_app(app, "claimwatch-trainer")
    except ModuleNotFoundError as error:
        sys.exit(
            f"claimwatch-trainer: needs {error.name}: install claimwatch with the extra [train], "
            "as in pip install '.[train]'"
        )


def ignore_the_products_variables() -> None:
    """A variable that was set for a daemon must not change a score, or send a data set to GPT."""
    for variable in [*os.environ]:
        if re.match(r"(?i)CLAIMWATCH_(?!GPT_|ALLENNLP_|LOG_|TEST_)", variable):
            del os.environ[variable]


@app.command("data")
def list_data(
    data: Annotated[Path | None, Option(metavar="FOLDER", help="Check this copy by hash.")] = None,
) -> None:
    """Print each data set's splits, address and terms. Exits 1 if a file of --data differs."""
    from trainer.datasets.families import FAMILIES, check_copy

    differs = False
    for name, family in FAMILIES.items():
        print(f"{name}: {family.splits}\n  from: {family.source}\n  terms: {family.terms}")
        for file, state in check_copy(data, family).items() if data else ():
            print(f"  {state:<8}{file}")
            differs |= state == "differs"
    raise Exit(int(differs))


@app.command()
def train(
    recipe: Annotated[str, Argument(help="A shipped recipe, such as compact, or a TOML file.")],
    data: Data,
    run: Annotated[
        Path | None, Option(metavar="FOLDER", help="Where checkpoints go. Default: runs/NAME")
    ] = None,
    seed: Annotated[
        list[int] | None, Option(min=0, metavar="N", help="Replaces the recipe's. Repeatable.")
    ] = None,
    folds: Annotated[
        int | None, Option(min=2, metavar="N", help="Train N models, each without one Nth.")
    ] = None,
    threads: Threads = None,
) -> None:
    """Train a model. After an interruption, the same command goes on from the last checkpoint."""
    from trainer.recipe import load_recipe
    from trainer.training.loop import train as train_recipe

    _start(threads, with_torch=True)
    loaded = load_recipe(recipe)
    for name, each in loaded.runs(seed, folds).items():
        train_recipe(each, data, folder := (run or Path("runs") / loaded.name) / name)
        print(folder)


@app.command()
def export(
    runs: Annotated[list[Path], Argument(help="Runs' folders. Several become an ensemble.")],
    out: Out,
    data: Data,
    splitter: Annotated[
        str, Option(metavar="MODEL", help="The compact model that splits for a roberta one.")
    ] = "compact",
    share_splitter: Annotated[
        bool, Option("--share-splitter", help="Refer to the splitter's folder; do not copy it.")
    ] = False,
    average: Annotated[bool, Option("--average", help="Average the runs' weights.")] = False,
    blend: Annotated[
        float, Option(min=0, max=1, help="The splitter's share in a roberta model's scores.")
    ] = 0,
    threshold: Annotated[
        float | None, Option(min=0, max=1, help="The score from which a post holds a claim.")
    ] = None,
    ruled_out_below: Annotated[
        float, Option(min=0, max=1, help="With --blend: the splitter's score that skips RoBERTa.")
    ] = 0,
    threads: Threads = None,
) -> None:
    """Write a calibrated model folder that --model loads, and print its dev scores."""
    from trainer.export.folder import Export

    if ruled_out_below and not blend:
        raise StopError("--ruled-out-below needs --blend, which has the splitter score each post")
    choices = splitter, share_splitter, threshold, average, blend, ruled_out_below
    job = Export(out, data, _start(threads), *choices)
    _print_scores(job.write(runs))


@app.command()
def fit(
    labels: Annotated[Path, Argument(help="A CSV or TSV file with text, and level or label.")],
    out: Out,
    base: Annotated[
        str,
        Option(metavar="NAME", help="compact, roberta, a model folder or a Hugging Face encoder."),
    ] = "roberta",
    ranks: Annotated[
        bool, Option("--ranks", help="A yes means check-worthy, and not only a claim.")
    ] = False,
    passes: Annotated[float, Option(min=0.01, metavar="N", help="Times that a row is seen.")] = 3,
    threads: Threads = None,
) -> None:
    """Make a model from your own labels, and compare it with the old one on a fifth of them."""
    from monitor.detect.manifest import MANIFEST, find_model, read_manifest

    is_model = base in ("compact", "roberta") or Path(base, MANIFEST).expanduser().is_file()
    start = find_model(base) if is_model else None
    if start and read_manifest(start, check=False).kind == "compact":
        from trainer.tuning.compact import tune

        found = tune(labels, start, out, _start(threads), passes, ranks=ranks)
    else:
        from trainer.export.folder import Export
        from trainer.own_model import fit as fit_labels

        job = Export(out, Path(), _start(threads, with_torch=True))
        found = fit_labels(labels, job, start or base, "claim" if ranks else "both", passes)
    print(json.dumps(found.line()), flush=True)
    print(found.in_words(), file=sys.stderr)
    print(f"To use it: claimwatch replay FILE --model {out}", file=sys.stderr)


@app.command()
@o.with_settings(*o.SHORTCUTS, *o.METHODS)
def evaluate(
    settings: "Settings",
    models: Annotated[list[str], Argument(help="compact, roberta, always-yes, or model folders.")],
    data: Data,
    sets: Annotated[
        list[str] | None,
        Option("--set", metavar="NAME", help="Such as ct22/dev. Default: the manifest's sets"),
    ] = None,
    plots: Plots = None,
    threads: Threads = None,
) -> None:
    """Score models through the product: a JSON line for each set, and the mean of several."""
    from statistics import mean

    from monitor.detect.manifest import find_model, read_manifest
    from trainer.evaluation.outcomes import Subject

    found: dict[str, list[dict[str, float]]] = {}
    for model in models:
        subject = Subject(settings.model_copy(update={"model": model}), _start(threads))
        for name in sets or read_manifest(find_model(model)).scores:
            outcomes = subject.outcomes(data, name)
            found.setdefault(name, []).append(_report(subject.name, name, outcomes, plots))
    for name, each in found.items() if models[1:] else ():
        means = {metric: round(mean(own[metric] for own in each), 4) for metric in each[0]}
        print(json.dumps({"model": "mean", "set": name, **means}))


@app.command()
def baseline(
    features: Annotated[Literal["tfidf", "vectors", "transformer"], Argument()],
    data: Data,
    source: Annotated[
        str | None, Option("--from", metavar="NAME", help="A file of word vectors, or an encoder.")
    ] = None,
    pooling: Annotated[str, Option(help="mean, max, and tfidf or first and wk.")] = "mean",
    classifier: Literal["svm", "logistic"] = "svm",
    cleaning: Annotated[str, Option(help="As for claimwatch.")] = "corona",
    label: Literal["claim", "worth"] = "worth",
    learn: Annotated[str, Option("--train", metavar="NAME")] = "ct20/train",
    test: Annotated[str, Option("--set", metavar="NAME")] = "ct20/dev",
    iterations: Annotated[int, Option(min=1, help="Of the random search.")] = 100,
    plots: Plots = None,
    threads: Threads = None,
) -> None:
    """Score one of Team_Alex's baselines."""
    from monitor.settings.values import checked_cleaning
    from trainer.evaluation.baselines import Baseline

    try:
        job = Baseline(
            features, source, pooling, classifier, checked_cleaning(cleaning), label, iterations
        )
    except ValueError as error:
        raise StopError(f"--cleaning: {error}") from error
    validated, outcomes = job.run(data, learn, test, _start(threads, with_torch=True))
    name = " ".join([features, *[pooling] * (features != "tfidf"), classifier])
    _report(name, test, outcomes, plots, cross_validation=validated)


@app.command()
def metadata(
    model: Annotated[Path, Argument(help="A model folder, whose manifest gets the stage.")],
    data: Data,
    outlets: Annotated[Path, Option(metavar="FILE", help="Domains and their factuality.")],
    folds: Annotated[
        Path | None, Option(metavar="FOLDER", help="The folds' runs, if it learnt all of ct20.")
    ] = None,
    threads: Threads = None,
) -> None:
    """Fit the second stage that --metadata uses, and print its MAP in cross-validation."""
    from monitor.detect.manifest import find_model
    from trainer.export.second_stage import fit_second_stage

    folder = find_model(str(model))
    print(json.dumps(fit_second_stage(folder, data, outlets, _start(threads), folds)))


@app.command()
def validate(
    folds: Annotated[Path, Argument(help="The folder of a run that was trained in folds.")],
    data: Data,
    threads: Threads = None,
) -> None:
    """Print scores in cross-validation: each row is scored by the fold that left it out."""
    from trainer.evaluation.outcomes import outcomes
    from trainer.export.folds import out_of_fold

    for family, scored in out_of_fold(folds, data, _start(threads)).items():
        rows, findings = [row for row, _ in scored], [finding for _, finding in scored]
        _report(folds.name, family, outcomes(rows, findings), None)


@app.command()
def reproduce(
    paper: Annotated[Literal["alex", "thesis"], Argument()],
    data: Data,
    work: Annotated[Path, Option(metavar="FOLDER", help="For runs and models.")] = Path("runs"),
    outlets: Annotated[
        Path | None, Option(metavar="FILE", help="For alex: domains and their factuality.")
    ] = None,
    small: Annotated[
        bool, Option("--small", help="For thesis: RoBERTa-base and few passes, which suit a CPU.")
    ] = False,
    threads: Threads = None,
) -> None:
    """Train a paper's recipes, and print each of its test results beside ours."""
    from trainer.papers import PAPERS, Reproduction

    if paper == "alex" and (small or not outlets):
        raise StopError("alex needs --outlets for its metadata stage, and has no --small")
    job = Reproduction(data, work, outlets, _start(threads, with_torch=True), small)
    for row in job.rows(PAPERS[paper]):
        print(json.dumps(row), flush=True)


@app.command("pairs")
def train_pairs(
    data: Data,
    out: Out,
    run: Annotated[Path, Option(metavar="FOLDER", help="Where checkpoints go.")] = Path(
        "runs/pairs"
    ),
    threads: Threads = None,
) -> None:
    """Train and export the pair model, which matches fact-checks. It resumes like `train`."""
    from trainer.matching.examples import examples
    from trainer.matching.graph import write_model
    from trainer.matching.loop import train as train_model
    from trainer.matching.recipe import PairRecipe

    _start(threads, with_torch=True)
    recipe = PairRecipe()
    write_model(*train_model(recipe, examples(recipe, data), run), out)
    print(out)


def _start(threads: int | None, *, with_torch: bool = False) -> int:
    from monitor.console.logs import configure_logs
    from monitor.workers.pool import usable_cores

    configure_logs()
    if with_torch:
        import torch

        torch.set_num_threads(threads or usable_cores())
    return threads or usable_cores()


def _print_scores(manifest: "Manifest") -> None:
    for name, scores in manifest.scores.items():
        print(json.dumps({"model": manifest.name, "set": name, **scores}))


def _report(
    model: str, name: str, outcomes: "Outcomes", plots: Path | None, **more: object
) -> dict[str, float]:
    from trainer.evaluation.metrics import intervals, scores, scores_by_source

    found = scores(outcomes)
    line = {"model": model, "set": name, **found, "intervals": intervals(outcomes), **more}
    if by_source := scores_by_source(outcomes):
        line["by_source"] = by_source
    print(json.dumps(line), flush=True)
    if plots:
        from trainer.evaluation.plots import plot

        file = re.sub(r"\W+", "-", f"{model} {name}")
        plot(outcomes, f"{model} on {name}", plots / f"{file}.png")
    return found
