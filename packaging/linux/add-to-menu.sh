#!/bin/sh
# Puts milgui in your applications menu. Run it again after moving this folder.
set -eu
here=$(dirname "$(readlink -f "$0")")
data=${XDG_DATA_HOME:-$HOME/.local/share}
entry=$data/applications/milgui.desktop
icon=$data/icons/hicolor/scalable/apps/milgui.svg
mkdir -p "$(dirname "$entry")" "$(dirname "$icon")"

# A desktop file escapes a command twice: as an argument, then as a value.
program=$(printf '%s\n' "$here/milgui" | sed -e 's/["`$\\]/\\&/g' -e 's/\\/\\\\/g' -e 's/%/%%/g')
{
  grep -v -e '^Exec=' -e '^#' "$here/milgui.desktop"
  # Through env, since desktops look for the program before they undo the escapes.
  printf 'Exec=env "%s" %%f\n' "$program"
} >"$entry"
cp "$here/milgui.svg" "$icon"
printf 'Added %s and %s. Delete them to undo this.\n' "$entry" "$icon"
