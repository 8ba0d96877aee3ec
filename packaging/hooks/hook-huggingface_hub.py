"""It looks for its downloader, hf_xet, among the installed packages' metadata."""

from PyInstaller.utils.hooks import copy_metadata

datas = copy_metadata("huggingface_hub", recursive=True)
