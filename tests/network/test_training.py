import json
from dataclasses import replace

import numpy as np
import pytest
import torch

from graphwalks import Engine, InvalidInputError, Surface
from graphwalks.app.cli import main
from graphwalks.formats import write_ply
from graphwalks.network.architecture import Architecture
from graphwalks.network.weights import Weights, read_parts
from graphwalks.shapes.generated import creature, ring, terrain
from graphwalks.training import curriculum
from graphwalks.training.decoder import examples
from graphwalks.training.decoder.shapes import machined
from graphwalks.training.evaluation import Truth, score_walks
from graphwalks.training.parts import PARTS, train_parts
from graphwalks.training.recipe import Recipe
from graphwalks.training.run import Run
from graphwalks.training.supervision import labelled_steps
from tests.geometry.meshes import bumpy_ball
from tests.library.truth import across_faces, along_edges

SMALL = Recipe(
    epochs=3, generated_shapes=2, held_out_shapes=1, held_out_pairs=50, targets=8, stretches=32, batch_size=32
)


@pytest.fixture(autouse=True)
def small_shapes(monkeypatch):
    monkeypatch.setattr(curriculum, "generated_shape", lambda rng: curriculum.Mesh(*bumpy_ball(rng, 300)))
    monkeypatch.setattr(examples, "generated_shape", lambda rng, _: examples.Mesh(*bumpy_ball(rng, 600)))


def train(path, recipe=SMALL, architecture=None, resume=False, stop_after=None, parts=("walker",)):
    epochs = []

    def report(epoch):
        epochs.append(epoch)
        if len(epochs) == stop_after:
            raise KeyboardInterrupt

    run = Run(recipe, [], torch.device("cpu"), lambda *_: None, report)
    train_parts(parts, architecture or Architecture(), run, path, resume, lambda _: None)
    return epochs


def walk_error(weights):
    """Of bare walks with one beam, which nothing repairs. A lost one counts as 1."""
    mesh = bumpy_ball(np.random.default_rng(5), 200)
    surface = Surface(*mesh, engine=Engine("cpu", 1, weights))
    lengths = surface.distances(0, range(1, 200), metric="edges", method="walk", beam_width=1)
    return (lengths / along_edges(*mesh, 0)[1:] - 1).clip(max=1).mean()


def contrary(weights):
    """A walker that prefers the steps that this one shuns."""
    output = "selector.output.weight"
    return Weights(weights.architecture, weights.tensors | {output: -weights.tensors[output]})


@pytest.mark.parametrize("make", [creature, terrain, ring, machined])
def test_generated_shapes_are_clean(make):
    summary = Surface(*make(np.random.default_rng(3))).summary
    assert summary.vertex_count > 100
    assert summary.unused_vertices == 0


def test_regrets_are_the_true_ones():
    rng = np.random.default_rng(0)
    mesh = bumpy_ball(rng, 300)
    surface = Surface(*mesh)
    examples = labelled_steps(surface.tables_of("edges"), Architecture(), rng, 1, 50)
    vertex_of, listed, fields = surface.tables.shape.vertex_of, examples.listed.numpy(), along_edges(*mesh)
    there = vertex_of[examples.following][listed]
    here = np.broadcast_to(vertex_of[examples.nodes][..., None], listed.shape)[listed]
    regrets = fields[here, there] + fields[:, there] - fields[:, here]  # a row for each possible target
    is_best = examples.regrets.numpy()[listed] < 1e-6
    assert 0.1 < is_best.mean() < 0.5
    assert ((regrets < 1e-7) == is_best).all(axis=1).any()


def test_a_resumed_run_ends_like_an_unbroken_one(tmp_path):
    whole = train(tmp_path / "whole")
    assert whole[-1].loss < whole[0].loss
    with pytest.raises(KeyboardInterrupt):
        train(tmp_path / "broken", stop_after=1)
    with pytest.raises(InvalidInputError, match="other options"):
        train(tmp_path / "broken", replace(SMALL, seed=1), resume=True)
    assert train(tmp_path / "broken", resume=True) == whole[1:]
    assert (tmp_path / "broken").read_bytes() == (tmp_path / "whole").read_bytes()


@pytest.mark.parametrize("architecture", [Architecture("paper"), Architecture("invariant", False, False)])
def test_other_architectures_train_and_serve(tmp_path, architecture):
    train(tmp_path / "w", replace(SMALL, epochs=1, generated_shapes=1), architecture)
    weights = Weights.load(tmp_path / "w")
    assert weights.architecture == architecture
    assert walk_error(weights) < 0.95 * walk_error(contrary(weights))


def test_a_trained_walker_finds_short_routes_unaided(tmp_path):
    train(tmp_path / "w")
    weights = Weights.load(tmp_path / "w")
    assert walk_error(weights) < 0.01
    assert walk_error(contrary(weights)) > 0.1


def test_a_trained_decoder_learns_and_leaves_the_other_parts_shipped(tmp_path):
    epochs = train(tmp_path / "w", replace(SMALL, epochs=12), parts=["decoder"])
    assert epochs[-1].held_out_error < 0.8 * epochs[0].held_out_error
    weights, shipped = Weights.load(tmp_path / "w"), Weights.load()
    assert weights.hash == shipped.hash
    assert weights.part("decoder").hash != shipped.part("decoder").hash
    mesh = bumpy_ball(np.random.default_rng(5), 1000)
    found = Surface(*mesh, engine=Engine("cpu", 1, weights)).distances(0, range(1, 1000), method="estimate")
    errors = np.abs(found / across_faces(*mesh, [0])[0, 1:] - 1)
    assert 1e-5 < np.median(errors) < errors.mean() < 0.0015


def test_a_finished_part_is_kept_when_a_run_resumes(tmp_path):
    both, recipe = ("walker", "decoder"), replace(SMALL, epochs=1)
    whole = train(tmp_path / "whole", recipe, parts=both)
    with pytest.raises(KeyboardInterrupt):
        train(tmp_path / "broken", recipe, stop_after=2, parts=both)
    assert list(read_parts(tmp_path / "broken")) == ["walker"]
    with pytest.raises(InvalidInputError, match="no checkpoint"):
        train(tmp_path / "broken", recipe, resume=True, parts=["decoder"])
    assert train(tmp_path / "broken", recipe, resume=True, parts=both) == whole[1:]
    assert train(tmp_path / "broken", recipe, resume=True, parts=both) == []
    assert (tmp_path / "broken").read_bytes() == (tmp_path / "whole").read_bytes()


def test_the_papers_figures_by_hand():
    scores = score_walks(
        np.array([1.1, 2, np.inf, 1]), [12, 13, 0, 10], Truth(np.array([1.0, 2, 1, 1]), np.full(4, 10))
    )
    assert scores == pytest.approx((0.75, 0.5, 0.1 / 3))


def test_the_commands(tmp_path, capsys):
    (tmp_path / "ball.PLY").write_bytes(write_ply(*bumpy_ball(np.random.default_rng(0), 300)))
    output = tmp_path / "w.safetensors"
    command = f"train {tmp_path} -o {output} --epochs 1 --generated-shapes 0 --held-out-shapes 1 --targets 4"
    main(command.split())
    assert "epoch 1/1" in capsys.readouterr().out
    assert set(read_parts(output)) == set(PARTS)
    with pytest.raises(SystemExit):
        main(command.split())
    assert "--overwrite" in capsys.readouterr().err
    main(f"evaluate {tmp_path} --weights {output} --pairs 30 --json".split())
    figures = json.loads(capsys.readouterr().out)["shapes"]["ball.PLY"]
    assert figures["worst_excess"] <= 0.01
    assert "estimate" in figures["geodesic"]
    assert figures["arrived"] > 0.9
    assert figures["estimate_error"] <= figures["estimate_worst"] < 0.06
