"""The files that the source of pictures takes, and its settings."""

from engine.runtime.parameters import Parameter
from engine.sources.source import ChoiceOrFile

VERSION = 2  # of the features, for the cache
PHOTO_SUFFIXES = (".jpg", ".jpeg", ".png", ".tif", ".tiff", ".bmp", ".webp")
SLIDE_SUFFIXES = (".svs", ".ndpi", ".mrxs", ".scn", ".bif", ".svslide")
RESNET, STATISTICS = "resnet18", "statistics"

PARAMETERS = (
    Parameter(
        "patch",
        "Patch size",
        "The side of a patch, in pixels. By default a picture has about 40 patches, and those "
        "of a slide are 256 pixels wide. Smaller things want smaller patches.",
        int,
        None,
        minimum=8,
        maximum=4096,
    ),
    ChoiceOrFile(
        "encoder",
        "Encoder",
        "What turns a patch into features: resnet18 (a neural network, downloaded once), "
        "statistics (of colour and texture), or your own FILE.onnx.",
        str,
        RESNET,
        choices=((RESNET, "ResNet-18"), (STATISTICS, "Colour and texture statistics")),
        suffix=".onnx",
        changes_answers=False,  # a file may move: `settle` compares its content instead
    ),
    Parameter(
        "resolution",
        "Read slides at (µm per pixel)",
        "The micrometres per pixel at which whole slides are read. 0.5 is about 20×.",
        float,
        0.5,
        minimum=0.05,
        maximum=100,
    ),
    Parameter(
        "microns_per_pixel",
        "Slides' own µm per pixel",
        "The size of a slide's own pixels, where its file does not state it.",
        float,
        None,
        minimum=0.01,
        maximum=100,
        changes_answers=False,  # it describes the files, and new ones may differ
    ),
)
