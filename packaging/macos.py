"""What the macOS app tells the Finder about the files that it opens."""

from engine.storage.model_file import MODEL_SUFFIX
from engine.storage.project import PROJECT_SUFFIX

_OURS = {"project": PROJECT_SUFFIX, "model": MODEL_SUFFIX}

INFO_PLIST = {
    "UTExportedTypeDeclarations": [
        {
            "UTTypeIdentifier": f"org.milgui.{kind}",
            "UTTypeDescription": f"milgui {kind}",
            "UTTypeConformsTo": ["public.data"],
            "UTTypeTagSpecification": {"public.filename-extension": [suffix.removeprefix(".")]},
        }
        for kind, suffix in _OURS.items()
    ],
    "CFBundleDocumentTypes": [
        {
            "CFBundleTypeName": "milgui project or model",
            "CFBundleTypeRole": "Editor",
            "LSHandlerRank": "Owner",
            "LSItemContentTypes": [f"org.milgui.{kind}" for kind in _OURS],
        },
        # Bags are recognised by their content, so any file or folder may be dropped on the icon.
        {
            "CFBundleTypeName": "Bags",
            "CFBundleTypeRole": "Viewer",
            "LSHandlerRank": "None",
            "LSItemContentTypes": ["public.data", "public.folder"],
        },
    ],
}
