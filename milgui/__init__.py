"""Multiple-instance learning: the public names. Importing this loads neither Qt nor numba."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

import engine as _engine

if getattr(_engine, "BELONGS_TO", None) != "milgui":
    raise ImportError(
        f"{getattr(_engine, '__file__', None) or _engine} hides milgui's own package `engine`. "
        "Rename it, or start Python in another folder."
    )

__version__ = _engine.VERSION

# Loaded on first use, so that the window can show before numba and scikit-learn are in.
_HOMES = {
    "Answers": "engine.targets.answers",
    "BagClassifier": "engine.methods.contract.estimator",
    "DecisionClassifier": "engine.methods.contract.estimator",
    "Method": "engine.methods.contract.method",
    "Tuning": "engine.methods.contract.method",
    "setting": "engine.methods.contract.fields",
    "with_settings": "engine.methods.contract.fields",
    "Training": "engine.methods.contract.training",
    "SavedArrays": "engine.methods.contract.saved_arrays",
    "BagRegressor": "engine.methods.regressor",
    "BagSet": "engine.data.bags",
    "Cancelled": "engine.runtime.errors",
    "CitationKNN": "engine.methods.citation.estimator",
    "Counter": "engine.runtime.counters",
    "DataError": "engine.runtime.errors",
    "FAMER": "engine.methods.famer.estimator",
    "GivenSplits": "engine.evaluation.protocols",
    "HoldOut": "engine.evaluation.protocols",
    "Job": "engine.evaluation.job",
    "KFold": "engine.evaluation.protocols",
    "LeaveOneOut": "engine.evaluation.protocols",
    "MiGraph": "engine.methods.migraph",
    "MilError": "engine.runtime.errors",
    "Monitor": "engine.runtime.monitor",
    "NSK": "engine.methods.nsk",
    "NewBags": "engine.evaluation.protocols",
    "Pooled": "engine.methods.pooled",
    "MInD": "engine.methods.mind",
    "MILES": "engine.methods.miles",
    "MiFV": "engine.methods.mifv",
    "InstanceMISVM": "engine.methods.misvm_instance",
    "BagMISVM": "engine.methods.misvm_bag",
    "AttentionMIL": "engine.methods.attention.estimator",
    "MissSVM": "engine.methods.classic.misssvm",
    "DiverseDensity": "engine.methods.classic.dd",
    "EMDD": "engine.methods.classic.emdd",
    "APR": "engine.methods.classic.apr",
    "EdgeMIGraph": "engine.methods.classic.migraph_edges",
    "PPMM": "engine.methods.classic.ppmm",
    "MIBox": "engine.methods.classic.mibox",
    "MGACC": "engine.methods.classic.mgacc",
    "AutoMIL": "engine.methods.auto.estimator",
    "Result": "engine.evaluation.result",
    "STK": "engine.methods.stk",
    "SettingsError": "engine.runtime.errors",
    "WekaCitationKNN": "engine.methods.citation.weka",
    "Schema": "engine.data.schema",
    "Source": "engine.sources.source",
    "FileInstances": "engine.sources.source",
    "Download": "engine.sources.source",
    "Instance": "engine.sources.source",
    "Preview": "engine.sources.source",
    "Parameter": "engine.runtime.parameters",
    "load": "engine.formats",
    "load_sample": "milgui.samples",
    "save": "engine.formats",
    "ScoreWarning": "engine.runtime.notices",
    "race": "milgui.doubts",
    "run": "milgui.doubts",
    "bag_matrix": "engine.exports.matrix",
    "compare": "engine.evaluation.comparison",
    "export_folds": "engine.exports.results",
    "export_geojson": "engine.exports.geojson",
    "export_instances": "engine.exports.instances",
    "instance_scores": "engine.inspection.run_scores",
    "top_instances": "engine.inspection.run_scores",
    "export_predictions": "engine.exports.results",
    "export_scores": "engine.exports.results",
    "forecast": "engine.evaluation.forecast.estimate",
    "load_model": "engine.storage.model_file",
    "load_project": "engine.storage.project",
    "save_model": "engine.storage.model_file",
    "search": "engine.evaluation.search",
    "Entry": "engine.evaluation.study.entries",
    "Study": "engine.evaluation.study.design",
    "StudyData": "engine.evaluation.study.design",
    "standings": "engine.evaluation.study.standings",
    "study": "milgui.doubts",
    "export_study": "engine.exports.study.files",
    "train": "engine.storage.model",
    "write_report": "engine.exports.report",
}
__all__ = list(_HOMES)

if TYPE_CHECKING:
    from engine.data.bags import BagSet as BagSet
    from engine.data.schema import Schema as Schema
    from engine.evaluation.comparison import compare as compare
    from engine.evaluation.forecast.estimate import forecast as forecast
    from engine.evaluation.job import Job as Job
    from engine.evaluation.protocols import GivenSplits as GivenSplits
    from engine.evaluation.protocols import HoldOut as HoldOut
    from engine.evaluation.protocols import KFold as KFold
    from engine.evaluation.protocols import LeaveOneOut as LeaveOneOut
    from engine.evaluation.protocols import NewBags as NewBags
    from engine.evaluation.result import Result as Result
    from engine.evaluation.search import search as search
    from engine.evaluation.study.design import Study as Study
    from engine.evaluation.study.design import StudyData as StudyData
    from engine.evaluation.study.entries import Entry as Entry
    from engine.evaluation.study.standings import standings as standings
    from engine.exports.geojson import export_geojson as export_geojson
    from engine.exports.instances import export_instances as export_instances
    from engine.exports.matrix import bag_matrix as bag_matrix
    from engine.exports.report import write_report as write_report
    from engine.exports.results import export_folds as export_folds
    from engine.exports.results import export_predictions as export_predictions
    from engine.exports.results import export_scores as export_scores
    from engine.exports.study.files import export_study as export_study
    from engine.formats import load as load
    from engine.formats import save as save
    from engine.inspection.run_scores import instance_scores as instance_scores
    from engine.inspection.run_scores import top_instances as top_instances
    from engine.methods.attention.estimator import AttentionMIL as AttentionMIL
    from engine.methods.auto.estimator import AutoMIL as AutoMIL
    from engine.methods.citation.estimator import CitationKNN as CitationKNN
    from engine.methods.citation.weka import WekaCitationKNN as WekaCitationKNN
    from engine.methods.classic.apr import APR as APR
    from engine.methods.classic.dd import DiverseDensity as DiverseDensity
    from engine.methods.classic.emdd import EMDD as EMDD
    from engine.methods.classic.mgacc import MGACC as MGACC
    from engine.methods.classic.mibox import MIBox as MIBox
    from engine.methods.classic.migraph_edges import EdgeMIGraph as EdgeMIGraph
    from engine.methods.classic.misssvm import MissSVM as MissSVM
    from engine.methods.classic.ppmm import PPMM as PPMM
    from engine.methods.contract.estimator import BagClassifier as BagClassifier
    from engine.methods.contract.estimator import DecisionClassifier as DecisionClassifier
    from engine.methods.contract.fields import setting as setting
    from engine.methods.contract.fields import with_settings as with_settings
    from engine.methods.contract.method import Method as Method
    from engine.methods.contract.method import Tuning as Tuning
    from engine.methods.contract.saved_arrays import SavedArrays as SavedArrays
    from engine.methods.contract.training import Training as Training
    from engine.methods.famer.estimator import FAMER as FAMER
    from engine.methods.mifv import MiFV as MiFV
    from engine.methods.migraph import MiGraph as MiGraph
    from engine.methods.miles import MILES as MILES
    from engine.methods.mind import MInD as MInD
    from engine.methods.misvm_bag import BagMISVM as BagMISVM
    from engine.methods.misvm_instance import InstanceMISVM as InstanceMISVM
    from engine.methods.nsk import NSK as NSK
    from engine.methods.pooled import Pooled as Pooled
    from engine.methods.regressor import BagRegressor as BagRegressor
    from engine.methods.stk import STK as STK
    from engine.runtime.counters import Counter as Counter
    from engine.runtime.errors import Cancelled as Cancelled
    from engine.runtime.errors import DataError as DataError
    from engine.runtime.errors import MilError as MilError
    from engine.runtime.errors import SettingsError as SettingsError
    from engine.runtime.monitor import Monitor as Monitor
    from engine.runtime.notices import ScoreWarning as ScoreWarning
    from engine.runtime.parameters import Parameter as Parameter
    from engine.sources.source import Download as Download
    from engine.sources.source import FileInstances as FileInstances
    from engine.sources.source import Instance as Instance
    from engine.sources.source import Preview as Preview
    from engine.sources.source import Source as Source
    from engine.storage.model import train as train
    from engine.storage.model_file import load_model as load_model
    from engine.storage.model_file import save_model as save_model
    from engine.storage.project import load_project as load_project
    from engine.targets.answers import Answers as Answers
    from .doubts import race as race
    from .doubts import run as run
    from .doubts import study as study
    from .samples import load_sample as load_sample


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'milgui' has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name)


def __dir__() -> list[str]:
    return sorted({*globals(), *_HOMES})
