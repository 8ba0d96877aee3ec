"""An example package of plug-ins for milgui."""
