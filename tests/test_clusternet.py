import random

import h5py
import numpy as np
import pytest
from harness import modularity, shared
from harness.cases import lines, matrix_market
from planted import Planted
from scipy.special import softmax

CLUSTERNET = ("--method", "clusternet")


def forward(planted, path):
    """The saved model on a graph, with dense matrices: the embedding, the shares and the loss."""
    with h5py.File(path) as file:
        names = []
        file.visit(names.append)
        saved = {name.split("/")[-1]: file[name][()] for name in names if isinstance(file[name], h5py.Dataset)}
    nodes = len(planted.block)
    adjacency = np.zeros((nodes, nodes))
    adjacency[tuple(np.array(planted.edges).T - 1)] = 1
    adjacency += adjacency.T
    degree = adjacency.sum(axis=1)
    convolution = (adjacency + np.eye(nodes)) / np.sqrt(np.outer(degree + 1, degree + 1))
    features = (planted.features - saved["feature_shift"]) * saved["feature_factor"]
    features[~planted.features.any(axis=1)] = 0
    z = convolution @ np.maximum(convolution @ features @ saved["w1"] + saved["b1"], 0) @ saved["w2"]
    z += saved["b2"]
    z /= np.linalg.norm(z, axis=1, keepdims=True)
    shares = softmax(saved["sharpness"] * z @ saved["centres"].T, axis=1)
    shares = softmax(saved["sharpness"] * z @ (z.T @ shares / shares.sum(axis=0)), axis=1)
    operator = adjacency - np.outer(degree, degree) / degree.sum()
    return z, shares, -np.trace(shares.T @ operator @ shares) / degree.sum()


@pytest.mark.parametrize("width, blocks", [(12, 3), (200, 10)])
def test_a_saved_model_labels_any_graph_as_dense_matrices_do(coterie, width, blocks, ranks):
    seen, unseen = (Planted(coterie, nodes, blocks, width, seed) for seed, nodes in enumerate((300, 200)))
    outputs = [*CLUSTERNET, "--embedding", "--soft"]
    trained = coterie.detect(
        *seen.options, *outputs, "--epochs", 60, "--dropout", 0.5, "--save-model", "model.h5", ranks=2
    )
    again, other = (coterie.detect(*p.inputs, *outputs, "--model", "model.h5", ranks=ranks) for p in (seen, unseen))
    assert again.labels == trained.labels
    assert other.summary["stop_reason"] == "model_applied" and other.summary["nmi"] > 0.7
    for planted, result in ((seen, trained), (unseen, other)):
        embedding, shares, loss = forward(planted, "model.h5")
        assert result["embedding"] == pytest.approx(embedding, abs=1e-5)
        assert np.sort(result["soft"]) == pytest.approx(np.sort(shares), abs=1e-3)
        assert (result["soft"].argmax(axis=1) == result.community).all()
        assert result.summary["loss"] == pytest.approx(loss, abs=1e-5)


def test_a_saved_model_keeps_the_numbers_of_its_training_run(coterie, ranks):
    """Each other graph is a part of the first, in which the blocks have other sizes, and some have no nodes."""
    planted = Planted(coterie, blocks=4, width=12)
    features = coterie.write("features.txt", lines((node, *row * 1) for node, row in enumerate(planted.features, 1)))
    words = [*CLUSTERNET, "--features", features, "--soft"]
    trained = coterie.detect(planted.graph, *words, "-k", 4, "--epochs", 30, "--save-model", "model.h5").labels
    for gone, thinned in ((None, 0), (1, 2), (3, 0)):
        kept = {node for node, c in trained.items() if c != gone and (c != thinned or node > 30)}
        part = coterie.write("part.txt", lines(edge for edge in planted.edges if kept.issuperset(edge)))
        applied = coterie.detect(part, *words, "--model", "model.h5", ranks=ranks)
        exported = dict(map(int, row.split()) for row in coterie("export", applied.path).stdout.splitlines())
        assert exported == applied.labels and (applied["soft"].argmax(axis=1) == applied.community).all()
        assert np.mean([trained[node] == c for node, c in exported.items()]) > 0.85


def test_a_model_needs_the_same_features_and_no_training_options(coterie):
    planted = Planted(coterie, width=12)
    coterie.detect(*planted.options, *CLUSTERNET, "--epochs", 1, "--save-model", "model.h5")
    applied = [*CLUSTERNET, "--model", "model.h5"]
    assert "12 features" in coterie.refuses("detect", *Planted(coterie, width=13, seed=1).inputs, *applied, ranks=2)
    assert "--epochs" in coterie.refuses("detect", *planted.inputs, *applied, "--epochs", 1)


@pytest.mark.parametrize("options", ["", "--start leiden", "--baseline e2e", "--baseline two-stage"])
def test_nothing_sees_the_hidden_edges(coterie, options):
    """Takes edges away one at a time. Where the number observed stays, the edge was hidden, and nothing may change."""
    planted = Planted(coterie, width=12)
    words = [*planted.inputs, *CLUSTERNET, *options.split(), "--observed", 0.4, "--epochs", 10]
    whole = coterie.detect(*words)
    assert whole.summary["observed_edges"] == pytest.approx(0.4 * len(planted.edges), rel=0.2)
    assert whole.summary["modularity"] == pytest.approx(modularity(planted.edges, whole.labels))
    hidden = []
    for gone in range(0, len(planted.edges), 60):
        planted.graph.write_text(matrix_market(120, planted.edges[:gone] + planted.edges[gone + 1 :]))
        result = coterie.detect(*words)
        hidden.append(result.summary["observed_edges"] == whole.summary["observed_edges"])
        assert hidden[-1] == np.array_equal(result["trace/loss"], whole["trace/loss"])
        assert not hidden[-1] or result.labels == whole.labels
    assert any(hidden) and not all(hidden)


@pytest.mark.parametrize("baseline", ["e2e", "two-stage"])
def test_baselines_learn(coterie, baseline):
    options = [*CLUSTERNET, "--baseline", baseline, "--observed", 0.6, "--epochs", 100]
    summary = coterie.detect(*Planted(coterie, width=200).options, *options, ranks=2).summary
    assert summary["nmi"] > 0.7
    assert (summary.get("predicted_edges", 0) > 60) == (baseline == "two-stage")


def test_isolated_nodes_do_not_use_up_the_start(coterie, ranks):
    planted = Planted(coterie)
    graph = coterie.write("graph.mtx", matrix_market(122, planted.edges))
    summary = coterie.detect(graph, *CLUSTERNET, "-k", 3, "--epochs", 0, ranks=ranks).summary
    assert summary["start_modularity"] == pytest.approx(modularity(planted.edges, dict(enumerate(planted.block, 1))))


@pytest.mark.slow
@pytest.mark.parametrize("options, least", [("", 0.72), ("--observed 0.4", 0.57), ("--start random", 0.68)])
def test_cora(coterie, options, least):
    words = [shared("citation/cora.cites"), "--features", shared("citation/cora.content.gz"), *CLUSTERNET, "-k", 5]
    runs = [coterie.detect(*words, *options.split(), "--seed", seed).summary for seed in range(5)]
    assert np.mean([run["modularity"] for run in runs]) >= least
    assert all(run["communities"] == 5 and run["modularity"] > least - 0.05 for run in runs)


def mean_of_five_seeds(coterie, score, *words):
    return np.mean([coterie.detect(*words, *CLUSTERNET, "--seed", seed).summary[score] for seed in range(5)])


@pytest.mark.slow
@pytest.mark.parametrize("name, k, least", [("cora", 7, 0.50), ("citeseer", 6, 0.33)])
def test_the_features_count_by_default(coterie, name, k, least):
    content = shared(f"citation/{name}.content.gz")
    words = (shared(f"citation/{name}.cites"), "--features", content, "--truth", content, "-k", k)
    assert mean_of_five_seeds(coterie, "nmi", *words) >= least


@pytest.mark.slow
def test_an_incomplete_graph_needs_no_option(coterie):
    whole, rng = shared("citation/cora.cites"), random.Random(0)
    pairs = sorted({tuple(sorted(line.split())) for line in whole.read_text().splitlines()})
    every_node = [(node, node, 0) for node in sorted({node for pair in pairs for node in pair})]
    part = coterie.write(
        "part.txt", lines([(*pair, 1) for pair in rng.sample(pairs, len(pairs) * 2 // 5)] + every_node)
    )
    words = (part, "--features", shared("citation/cora.content.gz"), *CLUSTERNET, "-k", 5, "-o", "part.h5", "--force")
    scores = []
    for seed in range(5):
        coterie("detect", *words, "--seed", seed)
        scores.append(coterie.json("score", whole, "part.h5")["modularity"])
    assert np.mean(scores) >= 0.57
