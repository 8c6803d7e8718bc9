"""The `claimwatch-trainer` command."""

import json
import sys
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from monitor.cli.running import make_app, run_app

app = make_app("Train, evaluate and export claimwatch's models.")
Data = Annotated[Path, Option(metavar="FOLDER", help="The folder that holds the data sets.")]
Threads = Annotated[int | None, Option(min=1, metavar="N", help="CPU threads. Default: all cores")]


def main() -> None:
    try:
        run_app(app, "claimwatch-trainer")
    except ModuleNotFoundError as error:
        sys.exit(
            f"claimwatch-trainer: needs {error.name}: install claimwatch with the extra [train], "
            "as in pip install '.[train]'"
        )


def _start(threads: int | None) -> int:
    from monitor.logs import configure_logs
    from monitor.workers import usable_cores

    configure_logs()
    return threads or usable_cores()


@app.command()
def train(
    recipe: Annotated[str, Argument(help="compact, roberta, or a TOML file.")],
    data: Data,
    run: Annotated[
        Path | None, Option(metavar="FOLDER", help="Where checkpoints go. Default: runs/NAME")
    ] = None,
    seed: Annotated[int | None, Option(min=0, help="Replaces the recipe's seed.")] = None,
    threads: Threads = None,
) -> None:
    """Train a model. After an interruption, the same command goes on from the last checkpoint."""
    import torch

    from trainer.recipe import load_recipe
    from trainer.train import train as train_recipe

    torch.set_num_threads(_start(threads))
    loaded = load_recipe(recipe)
    if seed is not None:
        loaded = loaded.model_copy(update={"seed": seed})
    run = run or Path("runs") / loaded.name
    train_recipe(loaded, data, run)
    print(run)


@app.command()
def export(
    run: Annotated[Path, Argument(help="The folder of a training run.")],
    out: Annotated[Path, Option(metavar="FOLDER", help="The model folder to write.")],
    data: Data,
    splitter: Annotated[
        str, Option(metavar="MODEL", help="The compact model that splits for a roberta one.")
    ] = "compact",
    share_splitter: Annotated[
        bool, Option("--share-splitter", help="Refer to the splitter's folder; do not copy it.")
    ] = False,
    threshold: Annotated[
        float, Option(min=0, max=1, help="The claim score from which a post holds a claim.")
    ] = 0.5,
    threads: Threads = None,
) -> None:
    """Write a calibrated model folder that --model loads, and print its dev scores."""
    from trainer.export import export as export_run

    threads = _start(threads)
    manifest = export_run(
        run,
        out,
        data,
        splitter,
        share_splitter=share_splitter,
        threshold=threshold,
        threads=threads,
    )
    for name, scores in manifest.scores.items():
        print(json.dumps({"model": manifest.name, "set": name, **scores}))


@app.command()
def evaluate(
    model: Annotated[str, Argument(help="compact, roberta, or a model folder.")],
    data: Data,
    sets: Annotated[
        list[str] | None,
        Option("--set", metavar="NAME", help="Such as ct22/dev. Default: the manifest's sets"),
    ] = None,
    threads: Threads = None,
) -> None:
    """Score a model with the product's own detector: one JSON line for each set."""
    from monitor.detect.detector import Detector
    from monitor.detect.manifest import find_model
    from trainer.metrics import evaluate as evaluate_set

    detector = Detector(find_model(model), _start(threads))
    for name in sets or detector.manifest.scores:
        scores = evaluate_set(detector, data, name)
        print(json.dumps({"model": detector.manifest.name, "set": name, **scores}), flush=True)
