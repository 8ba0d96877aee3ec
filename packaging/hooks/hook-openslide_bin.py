"""It opens its library by a path."""

from PyInstaller.utils.hooks import collect_dynamic_libs

binaries = collect_dynamic_libs("openslide_bin", search_patterns=["libopenslide*"])
