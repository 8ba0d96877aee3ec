# PyInstaller's recipe for Linux, Windows and macOS. `bootstrap.py build` runs it.
import sys
from pathlib import Path

sys.path[:0] = [SPECPATH, str(Path(SPECPATH).parent)]

import contents
from build_app import LICENCES
from icons import draw_icon
from licences import licence_text
from macos import INFO_PLIST

HERE, WORK = Path(SPECPATH), Path(workpath)
WINDOWS, MACOS = sys.platform == "win32", sys.platform == "darwin"

found = Analysis(
    [str(HERE / "entry.py")],
    pathex=[str(contents.ROOT), str(HERE)],
    datas=contents.own_data(),
    hiddenimports=contents.hidden_imports(),
    hookspath=[str(HERE / "hooks")],
    excludes=contents.excluded_modules(),
    # The compile cache is keyed on the engine's sources. OpenSlide's licence lets users replace it.
    module_collection_mode=dict.fromkeys(("engine", "openslide", "openslide_bin"), "py"),
)
data = contents.used_data(found.datas) + contents.engine_bytecode(WORK / "bytecode")
data += contents.shipped_code(WORK / "compiled")

bundled = [*found.scripts, *found.pure, *found.binaries, *data]
notices = WORK / LICENCES
notices.write_text(licence_text(source for _, source, _ in bundled), encoding="utf-8")

modules = PYZ(found.pure)
icon = draw_icon(WORK / ("milgui.ico" if WINDOWS else "milgui.icns")) if WINDOWS or MACOS else None


def program(name, console):
    return EXE(modules, found.scripts, exclude_binaries=True, name=name, console=console, icon=icon)


parts = [program("milgui", console=not (WINDOWS or MACOS)), found.binaries, data]
if WINDOWS:
    # A Windows program has a console always or never. A double click starts milgui.exe, which has
    # none, and typing `milgui` starts this twin, since shells try .com before .exe.
    parts.append([("milgui.com", program("milgui-console", console=True).name, "EXECUTABLE")])
folder = COLLECT(*parts, name="milgui")

if MACOS:
    BUNDLE(
        folder,
        [(notices.name, str(notices), "DATA")],  # the app is moved without what lies beside it
        name="milgui.app",
        icon=icon,
        version=contents.PROJECT["version"],
        bundle_identifier="org.milgui.milgui",
        info_plist=INFO_PLIST,
    )
