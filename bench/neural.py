"""ClusterNet and NOCD: their quality, their speed against sparse PyTorch, and their reach.

classes   ClusterNet's NMI against known classes, beside leiden and a baseline without training
citation  ClusterNet's modularity on Cora and Citeseer by start, with its baselines
facebook  NOCD's overlapping NMI on the Facebook ego networks
overlap   NOCD with many communities, on LFR graphs with overlaps and on com-dblp
small     milliseconds an epoch on Cora and fb_1912, against PyTorch
large     the same on com-dblp, on one rank and on two
million   recovery and memory on a block model of a million nodes, without leiden, and the cost of a minibatch

DATA holds citation/cora.cites and so on, attributed/blogcatalog.edges.gz and so on, facebook/fb_348.mtx and so on, and
large/com-dblp.ungraph.txt.gz.
"""

import argparse
import tempfile
from functools import partial
from pathlib import Path
from statistics import mean

import common
import h5py
import neural_untrained
from common import Result, Word

PEER = Path(__file__).with_name("neural_torch.py")
CIRCLES = {348: 14, 414: 7, 686: 14, 698: 13, 1684: 17, 1912: 46}
CLASSES = {"cora": 7, "citeseer": 6, "amazon-photo": 8, "coauthor-cs": 15, "blogcatalog": 6}
EPOCHS = {"clusternet": 20, "nocd": 60}  # on a million nodes
PUBLISHED_CLUSTERNET = (
    "--start random --centres fixed --normalization mean --feature-scale sum --biases random --dropout 0.2 --beta 50 "
    "--patience 0"
)
PUBLISHED_NOCD = (
    "--start random --feature-scale length --dropout 0.5 --input-dropout 0.5 --learning-rate 0.001 --weight-decay 0.02 "
    "--patience 0"
)
CLUSTERNET_FORMS = {
    "defaults": "",
    "`--feature-weight 0`": "--feature-weight 0",
    "`--start leiden`": "--start leiden",
    "`--start random`": "--start random",
    "published form": PUBLISHED_CLUSTERNET,
    "`--baseline e2e`": "--baseline e2e",
    "`--baseline two-stage`": "--baseline two-stage",
}
NOCD_FORMS = {
    "published, x": f"{PUBLISHED_NOCD} --variant x",
    "published, g": f"{PUBLISHED_NOCD} --variant g",
    "defaults": "",
    "g, `--epochs 0`": "--variant g --epochs 0",
    "g, `--start smooth`": "--variant g --start smooth",
    "g, `--start random`": "--variant g --start random",
}

Rows = list[list[object]]


def detect(settings: argparse.Namespace, words: list[Word], ranks: int = 1) -> Result:
    """The summary, with the seconds of each phase. The result stays in `settings.result` until the next run."""
    summary = common.coterie(settings.coterie, ["detect", *words, "-o", settings.result, "--force"], ranks)
    with h5py.File(settings.result) as file:
        phases = file["trace/phases"]
        names, ends = phases["name/bytes"][:].tobytes().decode(), phases["name/offset"][:]
        return summary | {"phases": {names[ends[i] : ends[i + 1]]: s for i, s in enumerate(phases["seconds"])}}


def citation_inputs(data: Path, name: str) -> list[Word]:
    return [data / f"citation/{name}.cites", "--features", data / f"citation/{name}.content.gz"]


def attributed_inputs(data: Path, name: str) -> tuple[list[Word], list[Word]]:
    """The graph with its truth, and its features."""
    if name in ("cora", "citeseer"):
        graph, *features = citation_inputs(data, name)
        return [graph, "--truth", features[1]], features
    edges, matrix, truth = (data / f"attributed/{name}.{end}" for end in ("edges.gz", "features.npz", "truth.tsv"))
    nodes = len(truth.read_text().splitlines())
    return [edges, "--first-id", 0, "--num-nodes", nodes, "--truth", truth], ["--features", matrix]


def classes(settings: argparse.Namespace) -> None:
    forms = {"defaults": "", "`--epochs 0`": "--epochs 0", "`--feature-weight 0`": "--feature-weight 0"}
    scores: dict[str, list[float]] = {form: [] for form in (*forms, "untrained baseline", "`leiden`")}
    seconds: dict[str, list[float]] = {form: [] for form in forms}
    for name, k in CLASSES.items():
        graph, features = attributed_inputs(settings.data, name)
        for form, options in forms.items():
            words = [*graph, *features, "--method", "clusternet", "-k", k, "--threads", 1, *options.split()]
            runs = [detect(settings, [*words, "--seed", seed]) for seed in range(settings.seeds)]
            scores[form].append(mean(run["nmi"] for run in runs))
            seconds[form].append(mean(run["seconds"]["detect"] for run in runs))
        scores["`leiden`"].append(mean(detect(settings, [*graph, "--seed", s])["nmi"] for s in range(settings.seeds)))
        scores["untrained baseline"].append(mean(neural_untrained.scores(settings.data, name, settings.seeds)))
    for title, table in (("NMI", scores), ("Seconds", seconds)):
        rows: Rows = [[form, *(f"{value:.3f}" for value in (*row, mean(row)))] for form, row in table.items()]
        print(common.table([title, *CLASSES, "Mean"], rows))


def citation(settings: argparse.Namespace) -> None:
    for name in ("cora", "citeseer"):
        rows: Rows = []
        for form, options in CLUSTERNET_FORMS.items():
            rows.append([form])
            for observed in (1, 0.4):
                words = [*citation_inputs(settings.data, name), "--method", "clusternet", "-k", 5, *options.split()]
                runs = [detect(settings, [*words, "--observed", observed, "--seed", s]) for s in range(settings.seeds)]
                scores = [run["modularity"] for run in runs]
                start = None
                if "start_modularity" in runs[0]:
                    untrained = [*words, "--observed", observed, "--epochs", 0, "--seed"]
                    start = mean(detect(settings, [*untrained, s])["modularity"] for s in range(settings.seeds))
                rows[-1] += [start, mean(scores), min(scores)]
        header = [f"{part}, {share}" for share in ("all", "40%") for part in ("Before training", "Mean", "Worst")]
        print(common.table([name, *header], rows), flush=True)


def ego_network(settings: argparse.Namespace, ego: int, options: str, seed: int) -> tuple[float, float]:
    """Overlapping NMI over all nodes, and over those in a circle."""
    graph, features, truth = (settings.data / f"facebook/fb_{ego}.{e}" for e in ("mtx", "features.mtx", "truth.tsv"))
    words: list[Word] = [graph, "--method", "nocd", "-k", CIRCLES[ego], "--features", features, "--truth", truth]
    summary = detect(settings, [*words, *options.split(), "--seed", seed])

    # A circle of everybody has no entropy, so it changes nothing but to make every node count.
    everybody = settings.result.with_name("everybody.tsv")
    everybody.write_text(truth.read_text() + "".join(f"{node + 1}\t0\n" for node in range(summary["nodes"])))
    return common.coterie(settings.coterie, ["score", graph, settings.result, "--truth", everybody])["onmi"], summary[
        "onmi"
    ]


def facebook(settings: argparse.Namespace) -> None:
    rows: Rows = []
    for form, options in NOCD_FORMS.items():
        runs = [[ego_network(settings, ego, options, seed) for seed in range(settings.seeds)] for ego in CIRCLES]
        scores = [mean(everybody for everybody, _ in seeds) for seeds in runs]
        rows.append([form, *scores, mean(scores), mean(labelled for seeds in runs for _, labelled in seeds)])
    print(common.table(["Form", *map(str, CIRCLES), "Mean", "Mean, labelled nodes"], rows))


def our_epoch(settings: argparse.Namespace, words: list[Word], ranks: int = 1) -> Result:
    summary = detect(settings, [*words, "--patience", 0], ranks)
    step, checks = summary["phases"]["nn.train"], summary["phases"]["nn.check"]
    return {"epoch": 1000 * (step + checks) / summary["epochs"], "step": 1000 * step / summary["epochs"]}


def their_epoch(settings: argparse.Namespace, words: list[Word], cores: int = 1) -> Result:
    run = common.peer([settings.python, PEER, *words], cores)
    return {"epoch": 1000 * run["seconds"] / run["epochs"]}


def small(settings: argparse.Namespace) -> None:
    ego = settings.data / "facebook/fb_1912.mtx"
    inputs = {"Cora": (citation_inputs(settings.data, "cora"), 5), "fb_1912": ([ego], CIRCLES[1912])}
    rows: Rows = []
    for name, (files, k) in inputs.items():
        for method in ("clusternet", "nocd"):
            words = [*files, "--method", method, "-k", k, "--epochs", 300]
            variant = ["--variant", "x"] if method == "nocd" and "--features" in files else []
            contenders = {"ours": partial(our_epoch, settings, [*words, *variant, "--start", "random"])}
            if settings.peer:
                contenders["plain"] = partial(their_epoch, settings, [*words, "--plain"])
                contenders["tuned"] = partial(their_epoch, settings, words)
            times = {
                n: common.median(runs, "epoch") for n, runs in common.in_turn(contenders, settings.repeats).items()
            }
            rows.append([f"{method}, {name}", times["ours"]])
            for peer in ("plain", "tuned"):
                rows[-1] += [times.get(peer), common.ratio(times.get(peer), times["ours"])]
    print(common.table(["Milliseconds an epoch", "coterie", "Plain PyTorch", "Ratio", "Tuned PyTorch", "Ratio"], rows))


def large(settings: argparse.Namespace) -> None:
    graph: list[Word] = [settings.data / "large/com-dblp.ungraph.txt.gz", "-k", 32]
    rows: Rows = []
    for method in ("clusternet", "nocd"):
        words = [*graph, "--method", method, "--epochs", 10]
        for start, options in (("random", ["--start", "random"]), ("leiden", ["--fit-epochs", "1"])):
            contenders = {str(ranks): partial(our_epoch, settings, [*words, *options], ranks) for ranks in (1, 2)}
            if settings.peer and start == "random":
                contenders["peer"] = partial(their_epoch, settings, words)
            times = {
                n: common.median(runs, "epoch") for n, runs in common.in_turn(contenders, settings.repeats).items()
            }
            rows.append([f"{method}, `--start {start}`", times["1"], times["2"], common.ratio(times["1"], times["2"])])
            rows[-1] += [times.get("peer"), common.ratio(times.get("peer"), times["1"])]
    print(common.table(["Milliseconds an epoch", "1 rank", "2 ranks", "Speed-up", "Tuned PyTorch", "Ratio"], rows))


def batches(settings: argparse.Namespace, graph: list[Word]) -> None:
    words = [*graph, "--method", "nocd", "--start", "random"]
    sizes = (1000, 5000, 20000)
    steps = [our_epoch(settings, [*words, "--epochs", 6])["step"]]
    steps += [our_epoch(settings, [*words, "--epochs", 40, "--batch-size", size])["step"] for size in sizes]
    print(common.table(["NOCD", "Exact", *(f"S = {size:,}" for size in sizes)], [["Milliseconds a step", *steps]]))


def million(settings: argparse.Namespace) -> None:
    graph, truth = (settings.result.with_name(name) for name in ("blocks.h5", "blocks.tsv"))
    model = "generate sbm --nodes 1000000 --degree 20 --mu 0.1 --communities 32"
    common.coterie(settings.coterie, [*model.split(), "-o", graph, "--truth-out", truth])
    rows: Rows = []
    for method in ("clusternet", "nocd"):
        words: list[Word] = [graph, "--truth", truth, "--method", method, "-k", 32, "--start", "random", "--epochs"]
        runs = {ranks: detect(settings, [*words, EPOCHS[method] if ranks == 2 else 1], ranks) for ranks in (1, 2, 4)}
        untrained = detect(settings, [*words, 0], 2)
        rows.append([method, untrained.get("nmi"), runs[2]["epochs"], runs[2]["nmi"], runs[2].get("onmi")])
        rows[-1] += [run["peak_bytes"] / ranks / 2**20 for ranks, run in runs.items()]
    memory = ["MiB, 1 rank", "MiB a rank, 2", "MiB a rank, 4"]
    print(common.table(["Method", "NMI, untrained", "Epochs", "NMI", "Overlapping NMI", *memory], rows), flush=True)
    batches(settings, [graph, "-k", 32])


def overlap(settings: argparse.Namespace) -> None:
    folder, rows = settings.result.parent, []
    pairs = {"com-dblp": [settings.data / f"large/com-dblp.{end}.txt.gz" for end in ("ungraph", "top5000.cmty")]}
    for nodes in (200_000, 1_000_000):
        graph, truth = pairs[f"LFR, {nodes:,} nodes"] = [folder / f"{nodes}.h5", folder / f"{nodes}.tsv"]
        shape: list[Word] = ["--nodes", nodes, "--overlap", 0.3, "--mu", 0.2, "--max-community", 300]
        common.coterie(settings.coterie, ["generate", "lfr", *shape, "-o", graph, "--truth-out", truth])
    for name, (graph, truth) in pairs.items():
        choices = ("--resolution auto", "--method nocd --epochs 0", "--method nocd")
        runs = [common.detect(settings.coterie, graph, [*words.split(), "--truth", truth]) for words in choices]
        cost = [runs[-1]["communities"], runs[-1]["seconds"]["detect"], runs[-1]["peak_bytes"] / 2**20]
        rows.append([name, *(f"{run['onmi']:.3f}" for run in runs), *cost])
    print(common.table(["Graph", "A partition", "Untrained", "Trained", "Communities", "Seconds", "MiB"], rows))


def main() -> None:
    tasks = {task.__name__: task for task in (classes, citation, facebook, overlap, small, large, million)}
    parser = common.parser(__doc__)
    parser.formatter_class = argparse.RawDescriptionHelpFormatter
    parser.add_argument("task", choices=tasks)
    parser.add_argument("data", type=Path, metavar="DATA")
    parser.add_argument("--seeds", type=int, default=5)
    settings = parser.parse_args()
    settings.peer = common.has_module(settings.python, "torch")
    with tempfile.TemporaryDirectory() as folder:
        settings.result = Path(folder) / "result.h5"
        tasks[settings.task](settings)


if __name__ == "__main__":
    main()
