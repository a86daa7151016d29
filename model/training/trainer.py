"""Trains the walker with teacher forcing, resumable after every epoch."""

import json
import math
from collections.abc import Callable
from dataclasses import asdict
from functools import partial
from pathlib import Path

import torch
from safetensors import SafetensorError, safe_open
from safetensors.torch import save
from torch import Tensor

from ..engine import Engine
from ..errors import InvalidInputError
from ..files import write_atomically
from ..network.architecture import WIDTH, Architecture
from ..network.losses import classification_loss, geodesic_loss, regret_loss, step_probabilities
from ..network.model import Network
from .curriculum import Curriculum
from .recipe import Recipe
from .run import Epoch, Run, one_thread
from .supervision import LabelledSteps

_CHECKPOINT_FORMAT = 1
_WARM_UP_SHARE = 0.02


def step_loss(network: Network, embedding: Tensor, examples: LabelledSteps, recipe: Recipe) -> Tensor:
    """The descriptor follows the true path, whatever the selector would choose."""
    visited = embedding[examples.nodes]
    descriptors = [visited[:, 0]]
    for step in range(visited.shape[1]):
        descriptors.append(network.describe(descriptors[-1], visited[:, step]))
    logits = network.selector(
        examples.features.float(),
        embedding[examples.following],
        examples.situation.float(),
        torch.stack(descriptors[1:], 1),
    )
    probabilities, regrets = step_probabilities(logits, examples.listed), examples.regrets.float()
    priced = regrets + recipe.step_price * examples.shortfalls.float()  # each step takes time
    return (
        recipe.classification_weight * classification_loss(logits, regrets, examples.listed, recipe.softness)
        + recipe.geodesic_weight * geodesic_loss(probabilities, examples.offsets.float())
        + recipe.regret_weight * regret_loss(probabilities, priced)
    )


class Trainer:
    """Writes the best weights so far to `output`, and all that it needs to resume beside them."""

    def __init__(self, architecture: Architecture, run: Run, output: Path) -> None:
        self.run, self.output, self.device = run, output, run.device
        self.recipe = recipe = run.recipe
        self.checkpoint = output.with_name(f"{output.name}.checkpoint")
        torch.manual_seed(recipe.seed)
        self.network = Network(architecture).to(self.device)
        self.optimizer = torch.optim.Adam(self.network.parameters(), recipe.learning_rate, fused=True)
        self.epochs_done, self.best_error = 0, math.inf
        self._identity = {
            "format": _CHECKPOINT_FORMAT,
            "options": asdict(architecture) | asdict(recipe),
            "files": run.file_hashes,
        }

    def _save(self) -> None:
        tensors = {f"network/{name}": tensor for name, tensor in self.network.state_dict().items()}
        for index, state in self.optimizer.state_dict()["state"].items():
            tensors |= {f"{index}/{name}": tensor for name, tensor in state.items()}
        header = {"run": self._identity, "epochs_done": self.epochs_done, "best_error": self.best_error}
        write_atomically(self.checkpoint, save(tensors, {"graphwalks": json.dumps(header)}))

    def resume(self) -> None:
        groups: dict[str, dict[str, Tensor]] = {}
        try:
            with safe_open(self.checkpoint, "pt") as file:
                header = json.loads((file.metadata() or {})["graphwalks"])
                for key in file.keys():  # noqa: SIM118
                    group, name = key.split("/")
                    groups.setdefault(group, {})[name] = file.get_tensor(key)
        except (OSError, SafetensorError, KeyError, ValueError):
            raise InvalidInputError(f"There is no checkpoint to resume at {self.checkpoint}.") from None
        if header.get("run") != self._identity:
            raise InvalidInputError(
                f"{self.checkpoint} is of a run with other options or files. Repeat those."
            )
        self.network.load_state_dict(groups.pop("network"))
        states = {int(index): state for index, state in groups.items()}
        self.optimizer.load_state_dict(self.optimizer.state_dict() | {"state": states})
        self.epochs_done, self.best_error = header["epochs_done"], header["best_error"]

    def _step(self, embedding: Tensor, examples: LabelledSteps, done: float) -> Tensor:
        rate = min(done / _WARM_UP_SHARE + 0.01, (1 + math.cos(math.pi * done)) / 2)
        self.optimizer.param_groups[0]["lr"] = self.recipe.learning_rate * rate
        loss = step_loss(self.network, embedding, examples, self.recipe)
        self.optimizer.zero_grad()
        loss.backward()
        torch.nn.utils.clip_grad_norm_(self.network.parameters(), 1.0, foreach=True)
        self.optimizer.step()
        return loss.detach()

    def _epoch(
        self, curriculum: Curriculum, examples: LabelledSteps, progress: Callable[[int, int], object]
    ) -> float:
        """Embedding a shape costs as much as many batches. So each shape passes through the whole network
        once an epoch, and in between, batches from all shapes use their latest embeddings as constants."""
        recipe, subjects, device = self.recipe, curriculum.subjects, self.device
        random = torch.Generator().manual_seed(recipe.seed * recipe.epochs + self.epochs_done)
        embeddings = torch.empty(curriculum.node_count, WIDTH, device=device)
        with torch.no_grad():
            for subject in subjects:
                embeddings[subject.nodes] = self.network.embed(
                    subject.features.to(device), subject.links.to(device)
                )
        shares = torch.randperm(len(examples.nodes), generator=random).to(device).tensor_split(len(subjects))
        losses = []
        for turn, index in enumerate(torch.randperm(len(subjects), generator=random).tolist()):
            progress(self.epochs_done * len(subjects) + turn, recipe.epochs * len(subjects))
            subject, done = subjects[index], (self.epochs_done + turn / len(subjects)) / recipe.epochs
            embedding = self.network.embed(subject.features.to(device), subject.links.to(device))
            rows = torch.randint(
                subject.examples.start, subject.examples.stop, (4 * recipe.batch_size,), generator=random
            )
            own = examples.at(rows.to(device))
            first = subject.nodes.start
            self._step(
                embedding, own._replace(nodes=own.nodes - first, following=own.following - first), done
            )
            embeddings[subject.nodes] = embedding.detach()
            losses += [
                self._step(embeddings, examples.at(rows), done)
                for rows in shares[turn].split(recipe.batch_size)
            ]
        return float(torch.stack(losses).mean())

    def _engine(self) -> Engine:
        return Engine("cpu", weights=self.network.to_weights())

    def train(self) -> None:
        if self.epochs_done == self.recipe.epochs:
            return
        progress = self.run.progress
        with one_thread():
            curriculum = Curriculum(self.run, self._engine())
            examples = LabelledSteps(*(part.to(self.device) for part in curriculum.examples))
            while self.epochs_done < self.recipe.epochs:
                loss = self._epoch(curriculum, examples, partial(progress, "Training"))
                engine = self._engine()
                error = sum(exam.error(engine) for exam in curriculum.exams) / len(curriculum.exams)
                if is_best := error < self.best_error:
                    self.best_error = error
                    engine.weights.save(self.output)
                self.epochs_done += 1
                self._save()
                self.run.report(Epoch(self.epochs_done, loss, error, is_best))
