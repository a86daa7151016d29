import json
from dataclasses import replace

import numpy as np
import pytest

from graphwalks import Engine, InvalidInputError, Surface
from graphwalks.app.cli import main
from graphwalks.formats import write_ply
from graphwalks.network.architecture import Architecture
from graphwalks.shapes.generated import creature, ring, terrain
from graphwalks.training import curriculum
from graphwalks.training.evaluation import Truth, score_walks
from graphwalks.training.recipe import Recipe
from graphwalks.training.supervision import labelled_steps
from graphwalks.training.trainer import Trainer
from tests.geometry.meshes import bumpy_ball
from tests.library.truth import along_edges

SMALL = Recipe(
    epochs=3, generated_shapes=2, held_out_shapes=1, held_out_pairs=50, targets=8, stretches=32, batch_size=32
)


@pytest.fixture(autouse=True)
def small_shapes(monkeypatch):
    monkeypatch.setattr(curriculum, "generated_shape", lambda rng: curriculum.Mesh(*bumpy_ball(rng, 300)))


def train(path, recipe=SMALL, architecture=None, resume=False, stop_after=None):
    trainer, epochs = Trainer(architecture or Architecture(), recipe, [], path, "cpu"), []

    def report(epoch):
        epochs.append(epoch)
        if epoch.number == stop_after:
            raise KeyboardInterrupt

    if resume:
        trainer.resume()
    trainer.run(lambda *_: None, report)
    return epochs


@pytest.mark.parametrize("make", [creature, terrain, ring])
def test_generated_shapes_are_clean(make):
    summary = Surface(*make(np.random.default_rng(3))).summary
    assert summary.vertex_count > 1000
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
    mesh, engine = bumpy_ball(np.random.default_rng(5), 100), Engine(weights=tmp_path / "w")
    assert engine.weights.architecture == architecture
    lengths = Surface(*mesh, engine=engine).distances(0, range(100), metric="edges")
    np.testing.assert_allclose(lengths, along_edges(*mesh, 0), rtol=0.01)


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
    with pytest.raises(SystemExit):
        main(command.split())
    assert "--overwrite" in capsys.readouterr().err
    main(f"evaluate {tmp_path} --weights {output} --pairs 30 --json".split())
    figures = json.loads(capsys.readouterr().out)["shapes"]["ball.PLY"]
    assert figures["worst_excess"] <= 0.01
    assert figures["arrived"] > 0.9
