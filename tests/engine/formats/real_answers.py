"""The labels and values of the real files, each read in the plain way that suits it alone.

A reading takes the case's folder, and gives each bag's label and matrix.
"""

import json
import pickle
import zipfile
from functools import partial
from pathlib import Path

import h5py
import numpy as np
import pandas as pd
from scipy.io import loadmat
from scipy.sparse import csr_array, issparse


def tensor_in(path, width):
    content = path.read_bytes()
    kind = np.dtype("f2" if b"HalfStorage" in content else "u2" if b"BFloat16" in content else "f4")
    if zipfile.is_zipfile(path):
        with zipfile.ZipFile(path) as archive:
            members = {name.partition("/")[2]: archive.read(name) for name in archive.namelist()}
        if "data/0" not in members:
            return pickle.loads(members["data.pkl"])
        values = np.frombuffer(members["data/0"], kind)
    else:  # three instances end the file
        values = np.frombuffer(content[-3 * width * kind.itemsize :], kind)
    values = (values.astype("u4") << 16).view("f4") if kind == "u2" else values
    is_transposed = path.as_posix().endswith("clam-pt-files/pt_files/s2.pt")  # a view
    return values.reshape(-1, width, order="F" if is_transposed else "C")


def matrix_in(path, width):
    if path.suffix == ".pt":
        return tensor_in(path, width)
    if path.suffix in (".h5", ".h5ad"):
        with h5py.File(path) as file:
            return np.atleast_2d(next(file[n][()] for n in ("features", "feats", "X") if n in file))
    return pd.read_csv(path).to_numpy() if path.suffix == ".csv" else np.load(path)[:, -width:]


def per_file(pattern, width, label_of):
    def read(folder):
        bags = [(label_of(folder, path), matrix_in(path, width)) for path in folder.glob(pattern)]
        return [(label, bag[np.isfinite(bag).all(axis=1)]) for label, bag in bags if bag.size]

    return read


def listed(table, key=0, label=1, header=0, name=lambda path: path.name.partition(".")[0]):
    def label_of(folder, path):
        rows = pd.read_csv(folder / table, header=header, na_values="--")
        names = rows.iloc[:, key].str.replace(r"\..*", "", regex=True)
        (found,) = rows.iloc[:, label][names == name(path)]
        return None if pd.isna(found) else found

    return label_of


def side_by_side(table):
    def label_of(folder, path):
        cells = pd.read_csv(folder / table).to_numpy().ravel().tolist()
        return cells[[Path(str(cell)).stem for cell in cells].index(path.stem) + 1]

    return label_of


def through_patients(slides, patients):
    def label_of(folder, path):
        rows = pd.read_csv(folder / slides).merge(pd.read_csv(folder / patients))
        return rows.set_index("FILENAME").loc[path.name].iloc[1]

    return label_of


def grouped(matrix, bags, labels):
    """`labels` has one for each row, of which a bag's highest counts, or one for each bag."""
    codes, labels = pd.factorize(np.ravel(bags))[0], np.ravel(labels)
    rows = [np.flatnonzero(codes == code) for code in range(codes.max() + 1)]
    own = [max(labels[each]) for each in rows] if len(labels) == len(codes) else labels
    return [(label, matrix[each]) for label, each in zip(own, rows, strict=True)]


def flat(name, bag, label, features, labels=None, **how):
    def read(folder):
        rows = pd.read_csv(folder / name, **how)
        bags = rows.iloc[:, bag]
        found = [labels(folder, Path(each)) for each in bags] if labels else rows.iloc[:, label]
        return grouped(rows.iloc[:, features].to_numpy(float), bags, found)

    return read


def flat_arff(name, bag, features):
    def read(folder):
        lines = (folder / name).read_text().splitlines()
        skip = [line.strip().lower() for line in lines].index("@data") + 1
        return flat(name, bag, -1, features, header=None, skiprows=skip, comment="%")(folder)

    return read


def relational(name):
    def read(folder):
        text = (folder / name).read_text().partition("@data")[2].replace("'", '"')
        rows = [line.split('"') for line in text.splitlines() if '"' in line]
        cells = [[x.strip(", ").split(",") for x in row[-2].split("\\n") if x] for row in rows]
        labels = [row[-1].split(",")[1].strip() for row in rows]
        return [(label, np.array(bag, float)) for label, bag in zip(labels, cells, strict=True)]

    return read


def sparse_rows(lines, first, n_leading):
    cells = [line.replace(",", " ").split() for line in lines]
    pairs = [(row, *cell.split(":")) for row, each in enumerate(cells) for cell in each[n_leading:]]
    rows, columns, values = np.array(pairs, float).T
    return csr_array((values, (rows.astype(int), columns.astype(int) - first))), cells


def sparse_text(name, n_leading):
    def read(folder):
        lines = [x for x in (folder / name).read_text().splitlines() if x and x[0] not in "#%"]
        matrix, cells = sparse_rows(lines, 1, n_leading)
        _, bags, labels = zip(*(":".join(x[:n_leading]).split(":") for x in cells), strict=True)
        return grouped(matrix, bags, np.array(labels, float))

    return read


def with_row_names(folder):
    matrix, _ = sparse_rows((folder / "descriptors.txt").read_text().splitlines(), 0, 0)
    matrix.resize((matrix.shape[0], 9))
    return grouped(matrix, *np.loadtxt(folder / "descriptors.rownames", str, delimiter=":").T)


def in_hdf5(name, read):
    def opened(folder):
        with h5py.File(folder / name) as file:
            return read(file)

    return opened


def annotated(name, bag, label):
    def read(file):
        labels = file[f"obs/{label}/categories"].asstr()[()][file[f"obs/{label}/codes"][()]]
        return grouped(file["X"][()], file[f"obs/{bag}/codes"][()], labels)

    return in_hdf5(name, read)


def in_matlab(name, read):
    return lambda folder: list(read(loadmat(folder / name)))


def padded(folder):
    arrays = np.load(folder / "bags.npz")
    return [
        (y, x[mask > 0]) for y, x, mask in zip(*map(arrays.get, ("y", "X", "mask")), strict=True)
    ]


def three_matlab_files(folder):
    names = (("X", "X"), ("Bag2", "Bag2"), ("BagI", "bagI"))
    return grouped(*(loadmat(folder / f"{file}.mat")[name] for file, name in names))


def three_text_files(folder):
    matrix, *others = (np.loadtxt(folder / f"{n}.csv") for n in ("data", "bagids", "labels"))
    return grouped(matrix.T, *others)


def tubes(folder):
    from flowio import FlowData

    label_of = listed("labels.csv")
    return [
        (label_of(folder, path), FlowData(str(path)).as_array()) for path in folder.glob("tubes/*")
    ]


def prtools(variables):
    parts = variables["x"][0, 0]
    labels = np.ravel(parts["lablist"][0, 0])[parts["nlab"][:, 0] - 1]
    return grouped(parts["data"], parts["ident"]["milbag"][0, 0], np.char.strip(labels.astype(str)))


def four_bags(labels):
    bags = [[[1, 2], [3, 4]], [[2, 1], [5, 4]], [[7, 2], [3, 9]], [[8, 8], [6, 4]]]
    return lambda _: list(zip(labels, np.array(bags), strict=True))


BY_TABLE = listed("labels.csv")
NO_HEADER = partial(flat, header=None)
ANSWERS = {
    # pipelines
    "label-number-takes-a-feature": per_file("slides/*", 8, listed("answers.csv", header=None)),
    "label-number-in-headerless-table": flat(
        "conformers.csv", 0, None, slice(1, 5), listed("actives.smi", 1, 2, None)
    ),
    "tile-position-in-first-columns": per_file(
        "features/*/*", 16, listed("labels.csv", name=lambda path: path.parent.stem)
    ),
    "group-id-beside-patient-id": per_file("cells/*", 4, listed("experiment.csv", 2, 0)),
    "missing-label-marker": per_file("slides/*", 4, listed("clinical.csv")),
    "test-folder-becomes-a-class": per_file(
        "set/*/*/*", 4, lambda _, path: {"n": "normal", "t": "tumor"}.get(path.name[0])
    ),
    "julia-bit-array-labels": in_hdf5(
        "bags.jld", lambda file: [(int(j < 3), file[x][()].T) for j, x in enumerate(file["X"])]
    ),
    "zip-member-with-parent-path": per_file("slides/*", 4, listed("cohort.csv.zip")),
    "same-slides-in-val-and-test": per_file("slides/*", 4, side_by_side("fold1.csv")),
    "labels-by-patient-prefix": per_file(
        "slides/*", 4, listed("labels.csv", header=None, name=lambda path: path.name[:9])
    ),
    "features-beside-positions": per_file("out/*.features.npy", 8, BY_TABLE),
    "folder-of-h5ad": per_file("slides/*", 8, BY_TABLE),
    "folder-of-fcs": tubes,
    "sparse-rows-with-rownames": with_row_names,
    "patient-column-last-with-table": flat("cells.csv", 4, None, slice(4), listed("meta.csv")),
    "trident-numpy-in-pt": per_file("*/*/*.pt", 16, BY_TABLE),
    "spatial-as-data-frame": annotated("spots.h5ad", "slide", "label"),
    "stamp-micrometres": per_file("*/*.h5", 16, through_patients("slide.csv", "clini.csv")),
    "slideflow-centres": per_file("*.pt", 16, BY_TABLE),
    **dict.fromkeys(
        (
            "split-file-per-part",
            "split-with-train-and-val-only",
            "split-lists-with-longer-headings",
            "split-in-npz",
        ),
        per_file("slides/*", 4, listed("labels.csv", 0, 2)),
    ),
    # cases
    "same-names-in-two-folders": per_file(
        "slides/*/*", 8, listed("labels.csv", name=lambda path: f"{path.parent.name}/{path.stem}")
    ),
    "slideflow-bags": per_file("bags/*.pt", 8, listed("annotations.csv", 1, 2)),
    "clam-pt-files": per_file("pt_files/*", 8, listed("cases.csv", 1, 2)),
    "trident-job": per_file("job/*/features_alpha/*", 8, BY_TABLE),
    "stamp-two-tables": per_file(
        "features/*", 8, through_patients("slide_table.csv", "clini_table.csv")
    ),
    "dsmil-output": per_file("cohort/*/*", 8, lambda _, path: path.parent.name[0]),
    "torchmil-folders": per_file(
        "set/features/*", 8, lambda folder, path: np.load(folder / "set/labels" / path.name).item()
    ),
    "slide-suffixes": per_file("features/*", 8, BY_TABLE),
    "matlab-pages": in_matlab(
        "bags.mat", lambda v: zip(v["labels"][0], np.moveaxis(v["X"], 2, 0), strict=True)
    ),
    "names-with-modifiers": NO_HEADER("set.data", 0, 5, slice(2, 5)),
    **dict.fromkeys(
        ("arff-sparse-outer-rows", "arff-blank-separated", "arff-row-weight", "arff-empty-bag"),
        four_bags([0, 0, 1, 1]),
    ),
    "arff-classes-1-and-01": four_bags(["1", "1", "01", "01"]),
    "side-by-side-splits": per_file("slides/*", 4, side_by_side("fold.csv")),
    "padded-bags-with-mask": padded,
    "multi-label-csv-chosen": flat("bags.csv", 0, 4, slice(1, 4)),
    "fold-column-as-feature": flat("bags.csv", 0, 1, slice(3, 6)),
    "three-mat-files": three_matlab_files,
    "single-cell-h5ad": annotated("cells.h5ad", "donor_id", "disease"),
    "hdf5-after-user-block": in_hdf5(
        "bags.jld2", lambda file: grouped(*(file[name][()] for name in ("fMat", "bagids", "y")))
    ),
    "nan-and-inf-patches": per_file("slides/*", 6, BY_TABLE),
    "descriptor-error-text": flat("conformers.csv", 0, 1, [2]),
    # formats
    **{
        f"arff/{name}.arff": relational(f"arff/{name}.arff")
        for name in ("musk1", "eastWest", "mutagenesis-atoms")
    },
    "arff/musk1-flat.arff": flat_arff("arff/musk1-flat.arff", 0, slice(-167, -1)),
    **{
        f"keel/eastWest-10-1{part}.dat": flat_arff(f"keel/eastWest-10-1{part}.dat", 0, slice(1, -1))
        for part in ("tra", "tst")
    },
    "c45/clean1.data": NO_HEADER("c45/clean1.data", 0, -1, slice(2, -1)),
    "c45/eastWest.data": NO_HEADER("c45/eastWest.data", 0, -1, slice(1, -1)),
    "mat/andrews-musk1.mat": in_matlab(
        "mat/andrews-musk1.mat",
        lambda v: grouped(v["features"].toarray(), v["bag_ids"], v["labels"].toarray()),
    ),
    "mat/cells-with-label-column.mat": in_matlab(
        "mat/cells-with-label-column.mat",
        lambda v: ((row[1].item(), row[0][:, :-1]) for row in v["data"]),
    ),
    "mat/cells-fox.mat": in_matlab(
        "mat/cells-fox.mat", lambda v: ((row[1].item(), row[0]) for row in v["data"])
    ),
    "mat/prtools-musk1.mat": in_matlab("mat/prtools-musk1.mat", prtools),
    "mat/bags-and-labels.mat": in_matlab(
        "mat/bags-and-labels.mat", lambda v: zip(v["Labels"][0], v["Bags"][0], strict=True)
    ),
    "mat/corel20-transposed.mat": in_matlab(
        "mat/corel20-transposed.mat",
        lambda v: zip(v["L"][:, 0], (bag.T for bag in v["D"][0]), strict=True),
    ),
    "sparse/musk1norm.svm": sparse_text("sparse/musk1norm.svm", 1),
    "sparse/trec1.data": sparse_text("sparse/trec1.data", 3),
    "table/instance-bag-label.data": NO_HEADER("table/instance-bag-label.data", 1, 2, slice(3, 27)),
    "table/label-bag.csv": NO_HEADER("table/label-bag.csv", 1, 0, slice(2, None)),
    "table/with-instance-labels.txt": NO_HEADER(
        "table/with-instance-labels.txt", 0, 1, slice(4, None), sep=r"\s+", comment="%"
    ),
    "table/harddrive.csv.gz": flat("table/harddrive.csv.gz", 0, -1, slice(2, -1)),
    "three-files/data.csv": lambda folder: three_text_files(folder / "three-files"),
}
REFUSALS = {
    "arff/birds-multilabel.arff": "19 label columns",
    "mat/class-object.mat": "MATLAB class object",
    "table/no-bag-column.csv": "No column groups the rows into bags",
    "per-bag/labels-only.csv": "no features",
}


def cases_in(real_data, collection):
    """Each as its name, its folder, its command line's arguments and what is expected."""
    if collection != "formats":
        for name, case in json.loads((real_data / collection / "index.json").read_text()).items():
            yield name, real_data / collection / name, case["args"], case["expect"]
        return
    for name, entry in json.loads((real_data / "expected" / "formats.json").read_text()).items():
        expect = {"refused": True, "naming": REFUSALS[name]} if "refused" in entry else entry
        yield name, real_data / "formats", [name], expect


def assert_is_right(data, name, folder, expect):
    """Every value in its place, with its bag's label. Only the order of the bags is free."""
    if "bags" in expect:
        found = [len(data), data.n_instances, data.n_features, sorted(data.class_counts().values())]
        keys = ("bags", "instances", "features", "class_sizes")
        assert found == [expect[key] for key in keys], name
    bags = zip(data.labels.tolist(), data, strict=True)
    assert _comparable(bags) == _comparable(ANSWERS[name](folder)), name


def _comparable(bags):
    def content(bag):
        matrix = csr_array(bag if issparse(bag) else np.asarray(bag, float)).sorted_indices()
        matrix.eliminate_zeros()
        values = matrix.data.astype("f4").astype(float).round(4)
        return matrix.indptr.tolist(), matrix.indices.tolist(), values.tolist()

    return sorted((content(bag), str(label).removesuffix(".0")) for label, bag in bags)


def first_tile(folder, bag):
    tile = json.loads((folder / f"{bag}.geojson").read_text())["features"][0]
    ring = tile["geometry"]["coordinates"][0]
    return [*ring[0], *ring[2]]
