"""Takes only the Qt plugins that a desktop needs. The others would bring GTK, QML and more."""

from pathlib import Path

from PyInstaller.utils.hooks.qt import add_qt6_dependencies

_WANTED = {
    "iconengines": ("qsvgicon",),
    "imageformats": ("qgif", "qsvg"),
    "platforminputcontexts": ("compose", "ibus"),
    "platforms": ("qcocoa", "qoffscreen", "qwayland", "qwindows", "qxcb"),
    "platformthemes": ("qxdgdesktopportal",),
    "wayland-decoration-client": ("adwaita", "bradient"),
    "wayland-shell-integration": ("xdg-shell",),
}


def _is_wanted(source: Path) -> bool:
    if "plugins" not in source.parts[-3:]:
        return True
    return source.name.removeprefix("lib").startswith(_WANTED.get(source.parent.name, ()))


hiddenimports, _binaries, datas = add_qt6_dependencies(__file__)
binaries = [entry for entry in _binaries if _is_wanted(Path(entry[0]))]
