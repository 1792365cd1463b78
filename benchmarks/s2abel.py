"""Train S2abEL's four models with MiniLM for the `nli` fold, and score them beside the built-in ones."""

import data
import papers

BUDGET = "--epochs 1 --max-tokens 64 --rate 1e-4 --negatives 2"
CELLS = {"ctc": 1500, "asm": 600, "dr": 400, "ed": 900}


def main():
    parser = data.parser(__doc__)
    parser.add_argument("--encoder", default=data.MINILM)
    parser.add_argument("--budget", default="", help="more options of `tabel train`, which override the usual ones")
    arguments = parser.parse_args()
    workspace, models, seconds = papers.ingested(arguments), [], 0
    for name, cells in CELLS.items():
        options = (
            "--encoder",
            arguments.encoder,
            "--fold",
            "nli",
            *f"{BUDGET} --max-mentions {cells} {arguments.budget}".split(),
        )
        models += "--model", arguments.work / f"s2abel-{name}"
        seconds += data.tabel("train", f"s2abel-{name}", *options, "--out", models[-1], "-w", workspace)[1]
    theirs, testing = data.timed(lambda: data.evaluated(workspace, "--fold", "nli", "--stage", "disambiguate", *models))
    ours, both = data.timed(lambda: data.evaluated(workspace, "--fold", "nli"))
    rows = [
        {"models": "the paper's", **papers.summary(theirs), "seconds to train and test": round(seconds + testing)},
        {"models": "built-in", **papers.summary(ours), "seconds to train and test": round(both)},
    ]
    data.show("S2abEL on nli", rows, arguments.work)


if __name__ == "__main__":
    main()
