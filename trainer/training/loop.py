"""The training loop, with checkpoints that resume to the same result."""

from collections import Counter
from pathlib import Path
from typing import Any

import structlog
import torch

from monitor.console.progress import tracked
from monitor.detect.manifest import ADAPTER, find_model
from monitor.errors import StopError
from trainer.recipe import Recipe, load_recipe
from trainer.training.adapters import load_adapter
from trainer.training.examples import Example, plan
from trainer.training.losses import losses
from trainer.training.network import Network
from trainer.training.precision import fast_arithmetic
from trainer.training.teacher import Teachers

log = structlog.get_logger()
_CHECKPOINT = "checkpoint.pt"
_FIRST_STAGE = "first-stage"


def train(recipe: Recipe, data: Path, run: Path) -> None:
    """Train into the folder `run`, going on from its checkpoint if it has one."""
    device = "cuda" if torch.cuda.is_available() else "cpu"
    network = _starting_network(recipe, data, run).to(device)
    with fast_arithmetic(network, recipe):
        _take_steps(network, recipe, plan(recipe, data), run)


def _take_steps(network: Network, recipe: Recipe, examples: list[Example], run: Path) -> None:
    steps = -(-len(examples) // recipe.batch)
    network.train(recipe.dropout)
    learned = network.learned()
    rates = {True: recipe.rate, False: recipe.head_rate}
    groups = [
        {"params": [w for name, w in learned.items() if name.startswith("encoder.") == inside]}
        for inside in rates
    ]
    optimizer = torch.optim.AdamW(groups, weight_decay=0.01, fused=True)
    done = _resume(run, recipe, network, optimizer)
    log.info("training", recipe=recipe.name, steps=steps, done=done)
    recent, teachers = Counter[str](), Teachers()
    for step in tracked(range(done, steps), recipe.name):
        torch.manual_seed(recipe.seed * 1_000_003 + step)  # dropout that a resumed run repeats
        scale = rate_scale(step, steps, recipe.warm_up)
        for group, rate in zip(optimizer.param_groups, rates.values(), strict=True):
            group["lr"] = rate * scale
        batch = teachers.labelled(examples[step * recipe.batch : (step + 1) * recipe.batch])
        by_task = losses(network, batch, smoothing=not recipe.plain)
        optimizer.zero_grad()
        torch.autograd.backward(torch.stack(list(by_task.values())).sum())
        torch.nn.utils.clip_grad_norm_(learned.values(), 1.0)
        optimizer.step()
        recent.update({task: loss.item() for task, loss in by_task.items()})
        if (step + 1) % recipe.checkpoint_steps == 0 or step + 1 == steps:
            _save(run, recipe, network, optimizer, step + 1, steps)
            means = {task: round(total / (step + 1 - done), 4) for task, total in recent.items()}
            log.info("checkpoint", step=step + 1, steps=steps, **means)
            recent, done = Counter(), step + 1


def rate_scale(step: int, steps: int, warm_up: float) -> float:
    """The share of the full learning rate, which rises and then falls in straight lines."""
    progress = (step + 0.5) / steps
    return min(progress / warm_up, (1 - progress) / (1 - warm_up))


def runs_under(folder: Path) -> list[Path]:
    """The run itself, or its seeds and folds."""
    found = sorted(path.parent for path in folder.rglob(_CHECKPOINT))
    if not (runs := [run for run in found if _FIRST_STAGE not in run.relative_to(folder).parts]):
        raise StopError(f"{folder} holds no checkpoint: run 'claimwatch-trainer train' first")
    return runs


def recipe_of(run: Path) -> Recipe:
    return Recipe.model_validate_json(_read(run, lazily=True)["recipe"])


def load_trained(run: Path) -> tuple[Recipe, Network]:
    """The network as its last checkpoint left it, on the CPU."""
    saved = _read(run)
    if saved["step"] < saved["steps"]:
        log.warning("the run is unfinished", step=saved["step"], steps=saved["steps"])
    recipe = Recipe.model_validate_json(saved["recipe"])
    network = Network(recipe)
    network.load_state_dict(saved["weights"], strict=False)
    return recipe, network.eval()


def _starting_network(recipe: Recipe, data: Path, run: Path) -> Network:
    torch.manual_seed(recipe.seed)
    network = Network(recipe)
    if recipe.start_from_model:
        load_adapter(network, find_model(recipe.start_from_model) / ADAPTER)
    if not recipe.start_from:
        return network
    first = load_recipe(recipe.start_from)
    if (first.kind, first.base, first.adapter) != (recipe.kind, recipe.base, recipe.adapter):
        raise StopError(f"{recipe.start_from} has another kind, base or adapter than {recipe.name}")
    if not _is_finished(run / _FIRST_STAGE):
        train(first, data, run / _FIRST_STAGE)
    network.load_state_dict(_read(run / _FIRST_STAGE)["weights"], strict=False)
    return network


def _is_finished(run: Path) -> bool:
    return (run / _CHECKPOINT).is_file() and (saved := _read(run))["step"] == saved["steps"]


def _read(run: Path, *, lazily: bool = False) -> dict[str, Any]:
    path = run / _CHECKPOINT
    saved: dict[str, Any] = torch.load(path, map_location="cpu", weights_only=True, mmap=lazily)
    return saved


def _resume(run: Path, recipe: Recipe, network: Network, optimizer: torch.optim.Optimizer) -> int:
    if not (run / _CHECKPOINT).is_file():
        return 0
    saved = _read(run)
    if Recipe.model_validate_json(saved["recipe"]) != recipe:
        raise StopError(f"{run} holds a run of another recipe or seed: give a new folder to --run")
    network.load_state_dict(saved["weights"], strict=False)
    optimizer.load_state_dict(saved["optimizer"])
    return int(saved["step"])


def _save(
    run: Path,
    recipe: Recipe,
    network: Network,
    optimizer: torch.optim.Optimizer,
    step: int,
    steps: int,
) -> None:
    run.mkdir(parents=True, exist_ok=True)
    state = {
        "recipe": recipe.model_dump_json(),
        "step": step,
        "steps": steps,
        "weights": {name: weight.detach() for name, weight in network.learned().items()},
        "optimizer": optimizer.state_dict(),
    }
    unfinished = run / f"{_CHECKPOINT}.part"
    torch.save(state, unfinished)
    unfinished.replace(run / _CHECKPOINT)
