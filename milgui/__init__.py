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
    "BagSet": "engine.data.bags",
    "LabelSet": "engine.data.label_sets",
    "label_sets": "engine.data.label_sets",
    "Outcome": "engine.data.outcomes",
    "outcomes": "engine.data.outcomes",
    "Schema": "engine.data.schema",
    "compare": "engine.evaluation.comparison",
    "Forecast": "engine.evaluation.forecast.estimate",
    "forecast": "engine.evaluation.forecast.estimate",
    "Job": "engine.evaluation.job",
    "GivenSplits": "engine.evaluation.protocols",
    "HoldOut": "engine.evaluation.protocols",
    "KFold": "engine.evaluation.protocols",
    "LeaveOneOut": "engine.evaluation.protocols",
    "NewBags": "engine.evaluation.protocols",
    "Race": "engine.evaluation.result",
    "Result": "engine.evaluation.result",
    "Breakdown": "engine.evaluation.scores.by_column",
    "GroupScores": "engine.evaluation.scores.by_group",
    "search": "engine.evaluation.search",
    "Cell": "engine.evaluation.study.design",
    "Study": "engine.evaluation.study.design",
    "StudyData": "engine.evaluation.study.design",
    "Entry": "engine.evaluation.study.entries",
    "Standings": "engine.evaluation.study.standings",
    "standings": "engine.evaluation.study.standings",
    "Grid": "engine.evaluation.tuning.grid",
    "export_geojson": "engine.exports.geojson",
    "export_instances": "engine.exports.instances",
    "bag_matrix": "engine.exports.matrix",
    "write_report": "engine.exports.report",
    "export_folds": "engine.exports.results",
    "export_predictions": "engine.exports.results",
    "export_scores": "engine.exports.results",
    "export_study": "engine.exports.study.files",
    "load": "engine.formats",
    "save": "engine.formats",
    "instance_scores": "engine.inspection.run_scores",
    "top_instances": "engine.inspection.run_scores",
    "AttentionMIL": "engine.methods.attention.estimator",
    "AutoMIL": "engine.methods.auto.estimator",
    "CitationKNN": "engine.methods.citation.estimator",
    "Sweep": "engine.methods.citation.sweep",
    "WekaCitationKNN": "engine.methods.citation.weka",
    "APR": "engine.methods.classic.apr",
    "DiverseDensity": "engine.methods.classic.dd",
    "EMDD": "engine.methods.classic.emdd",
    "MGACC": "engine.methods.classic.mgacc",
    "MIBox": "engine.methods.classic.mibox",
    "EdgeMIGraph": "engine.methods.classic.migraph_edges",
    "MissSVM": "engine.methods.classic.misssvm",
    "PPMM": "engine.methods.classic.ppmm",
    "BagClassifier": "engine.methods.contract.estimator",
    "DecisionClassifier": "engine.methods.contract.estimator",
    "setting": "engine.methods.contract.fields",
    "with_settings": "engine.methods.contract.fields",
    "Method": "engine.methods.contract.method",
    "Tuning": "engine.methods.contract.method",
    "SavedArrays": "engine.methods.contract.saved_arrays",
    "Training": "engine.methods.contract.training",
    "FAMER": "engine.methods.famer.estimator",
    "MiFV": "engine.methods.mifv",
    "MiGraph": "engine.methods.migraph",
    "MILES": "engine.methods.miles",
    "MInD": "engine.methods.mind",
    "BagMISVM": "engine.methods.misvm_bag",
    "InstanceMISVM": "engine.methods.misvm_instance",
    "NSK": "engine.methods.nsk",
    "Pooled": "engine.methods.pooled",
    "BagRegressor": "engine.methods.regressor",
    "STK": "engine.methods.stk",
    "Counter": "engine.runtime.counters",
    "Work": "engine.runtime.counters",
    "Cancelled": "engine.runtime.errors",
    "DataError": "engine.runtime.errors",
    "MilError": "engine.runtime.errors",
    "SettingsError": "engine.runtime.errors",
    "Monitor": "engine.runtime.monitor",
    "Notice": "engine.runtime.notices",
    "ScoreWarning": "engine.runtime.notices",
    "Parameter": "engine.runtime.parameters",
    "Download": "engine.sources.source",
    "FileInstances": "engine.sources.source",
    "Instance": "engine.sources.source",
    "Listing": "engine.sources.source",
    "ListReader": "engine.sources.source",
    "Preview": "engine.sources.source",
    "Source": "engine.sources.source",
    "Model": "engine.storage.model",
    "train": "engine.storage.model",
    "load_model": "engine.storage.model_file",
    "save_model": "engine.storage.model_file",
    "Project": "engine.storage.project",
    "load_project": "engine.storage.project",
    "Answers": "engine.targets.answers",
    "Blend": "engine.targets.blend",
    "Scores": "engine.targets.classes.scores",
    "LabelScores": "engine.targets.label_sets.scores",
    "NumberScores": "engine.targets.numbers.scores",
    "SurvivalScores": "engine.targets.survival.scores",
    "LogRank": "engine.targets.survival.risk_groups",
    "RiskGroup": "engine.targets.survival.risk_groups",
    "Comparison": "engine.targets.paired",
    "race": "milgui.doubts",
    "run": "milgui.doubts",
    "study": "milgui.doubts",
    "load_sample": "milgui.samples",
}
__all__ = list(_HOMES)

if TYPE_CHECKING:
    from engine.data.bags import BagSet as BagSet
    from engine.data.label_sets import LabelSet as LabelSet
    from engine.data.label_sets import label_sets as label_sets
    from engine.data.outcomes import Outcome as Outcome
    from engine.data.outcomes import outcomes as outcomes
    from engine.data.schema import Schema as Schema
    from engine.evaluation.comparison import compare as compare
    from engine.evaluation.forecast.estimate import Forecast as Forecast
    from engine.evaluation.forecast.estimate import forecast as forecast
    from engine.evaluation.job import Job as Job
    from engine.evaluation.protocols import GivenSplits as GivenSplits
    from engine.evaluation.protocols import HoldOut as HoldOut
    from engine.evaluation.protocols import KFold as KFold
    from engine.evaluation.protocols import LeaveOneOut as LeaveOneOut
    from engine.evaluation.protocols import NewBags as NewBags
    from engine.evaluation.result import Race as Race
    from engine.evaluation.result import Result as Result
    from engine.evaluation.scores.by_column import Breakdown as Breakdown
    from engine.evaluation.scores.by_group import GroupScores as GroupScores
    from engine.evaluation.search import search as search
    from engine.evaluation.study.design import Cell as Cell
    from engine.evaluation.study.design import Study as Study
    from engine.evaluation.study.design import StudyData as StudyData
    from engine.evaluation.study.entries import Entry as Entry
    from engine.evaluation.study.standings import Standings as Standings
    from engine.evaluation.study.standings import standings as standings
    from engine.evaluation.tuning.grid import Grid as Grid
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
    from engine.methods.citation.sweep import Sweep as Sweep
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
    from engine.runtime.counters import Work as Work
    from engine.runtime.errors import Cancelled as Cancelled
    from engine.runtime.errors import DataError as DataError
    from engine.runtime.errors import MilError as MilError
    from engine.runtime.errors import SettingsError as SettingsError
    from engine.runtime.monitor import Monitor as Monitor
    from engine.runtime.notices import Notice as Notice
    from engine.runtime.notices import ScoreWarning as ScoreWarning
    from engine.runtime.parameters import Parameter as Parameter
    from engine.sources.source import Download as Download
    from engine.sources.source import FileInstances as FileInstances
    from engine.sources.source import Instance as Instance
    from engine.sources.source import Listing as Listing
    from engine.sources.source import ListReader as ListReader
    from engine.sources.source import Preview as Preview
    from engine.sources.source import Source as Source
    from engine.storage.model import Model as Model
    from engine.storage.model import train as train
    from engine.storage.model_file import load_model as load_model
    from engine.storage.model_file import save_model as save_model
    from engine.storage.project import Project as Project
    from engine.storage.project import load_project as load_project
    from engine.targets.answers import Answers as Answers
    from engine.targets.blend import Blend as Blend
    from engine.targets.classes.scores import Scores as Scores
    from engine.targets.label_sets.scores import LabelScores as LabelScores
    from engine.targets.numbers.scores import NumberScores as NumberScores
    from engine.targets.paired import Comparison as Comparison
    from engine.targets.survival.risk_groups import LogRank as LogRank
    from engine.targets.survival.risk_groups import RiskGroup as RiskGroup
    from engine.targets.survival.scores import SurvivalScores as SurvivalScores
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
