"""What `milgui COMMAND --help` says: the few flags that most users need, and examples."""

from typing import NamedTuple


class Page(NamedTuple):
    summary: str  # in the list of commands
    usage: str
    description: str
    groups: dict[str, tuple[str, ...]]  # flags by heading; each is explained where it is declared
    examples: dict[str, str]  # what is wanted, and the words after `milgui`
    rest: str = ""  # what else --help-all has. Without it, the other flags are named.


_FILE = "a table, a folder or another file of bags, or a sample such as sample:musk1"
_COLUMNS = {"reading a table (guessed if left out)": ("--bag", "--label", "--group")}
_READING = {
    "reading a table (guessed if left out)": (
        *("--bag", "--label", "--labels", "--group", "--ignore", "--missing"),
    )
}

PAGES = {
    "info": Page(
        "count a file's bags, and warn of problems",
        "FILE",
        f"Shows how a file is read, and warns of problems in it. FILE is {_FILE}.",
        _READING | {"output": ("--json",)},
        {
            "Look at a sample": "info sample:musk1",
            "Name the columns yourself": "info table.csv --bag molecule --label activity",
        },
    ),
    "methods": Page(
        "list the methods, or one method's settings",
        "[NAME]",
        "Lists the methods and when to use each. With a NAME, describes that method and its "
        "settings.",
        {},
        {"See FAMER's settings and their defaults": "methods famer"},
    ),
    "evaluate": Page(
        "score a method by cross-validation",
        "FILE",
        "Scores a method on labelled bags: it learns from some, and is tested on the others. A bag "
        "is a set of instances, such as rows of a table, that share one label. "
        f"FILE is {_FILE}.",
        {
            "method": ("--method", "--tune"),
            "testing": ("--cv", "--repeats", "--splits"),
            **_COLUMNS,
            "results": ("--positive", "--save-report", "--save-predictions", "--json"),
        },
        {
            "Try it on a sample": "evaluate sample:musk1",
            "A first try on your own data": (
                "evaluate bags.csv --method auto --save-report report.html"
            ),
            "Choose a method's settings, and test it by 5 folds, 3 times over": (
                "evaluate bags.csv --method famer --tune --cv 5 --repeats 3"
            ),
        },
        "survival, pictures, molecules, thresholds, more outputs",
    ),
    "train": Page(
        "learn from the labelled bags, and save the model",
        "FILE -o MODEL",
        f"Learns from labelled bags, and saves a model for `milgui classify`. FILE is {_FILE}.",
        {
            "model": ("--output", "--with-examples"),
            "method": ("--method", "--tune", "--calibrate", "--positive"),
            **_COLUMNS,
        },
        {
            "Train a model": "train bags.csv --method auto -o bags.milmodel",
            "Then use it on new bags": "classify bags.milmodel new.csv",
        },
        "survival, pictures, molecules, thresholds, given splits",
    ),
    "classify": Page(
        "classify new bags, or one held-out bag",
        "TRAIN NEW",
        "Predicts the labels of the bags in NEW, which is read as the training bags were. TRAIN "
        "is a model from `milgui train`, or labelled bags to learn from now.",
        {
            "method (unless TRAIN is a model)": ("--method", "--tune", "--hold-out"),
            **_COLUMNS,
            "results": ("--save-predictions", "--save-instances", "--save-report", "--json"),
        },
        {
            "Use a saved model": "classify bags.milmodel new.csv --save-predictions new.xlsx",
            "Learn and predict in one step": "classify bags.csv new.csv --method auto",
            "Classify a sample's first bag from all the others": (
                "classify sample:musk1 --hold-out 0"
            ),
        },
        "pictures, molecules, thresholds, more outputs",
    ),
    "study": Page(
        "score several methods on several data sets",
        "FILE... --methods A,B,...",
        "Scores each method on each data set, with the same folds, and tests the differences. "
        f"If it is stopped, the same command goes on from there. Each FILE is {_FILE}.",
        {
            "methods": ("--methods", "--tune", "--time-limit"),
            "testing": ("--cv", "--repeats", "--score", "--baseline"),
            "results": ("--save-table", "--save-diagram", "--save-report", "--json"),
        },
        {
            "Compare two methods on two samples": (
                "study sample:musk1 sample:musk2 --methods falcon+,famer"
            ),
            "Compare two settings of one method, and save a table for a paper": (
                "study bags.csv --methods nsk,nsk:kernel=linear --save-table table.tex"
            ),
        },
        "reading files, given splits, the methods' settings",
    ),
    "convert": Page(
        "write a file's bags as ARFF, CSV or .npz",
        "IN OUT",
        "Writes the bags of IN in another format. IN is any file or folder that milgui reads, and "
        "OUT is a name that ends in .arff, .csv or .npz.",
        _READING | {"output": ("--like",)},
        {
            "Make a file for Weka": "convert table.xlsx bags.arff --bag molecule --label activity",
            "See what a table of bags looks like": "convert sample:musk1 musk1.csv",
        },
    ),
    "self-test": Page(
        "drive the window through a checked sample run",
        "",
        "Checks the installation: opens the window, runs a sample and checks the results.",
        {"output": ("--screenshot",)},
        {},
    ),
}
