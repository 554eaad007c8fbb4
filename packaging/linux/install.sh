#!/bin/sh
# Puts ClipDesk in this user's applications menu and under "Open with". The app stays in this
# folder. "install.sh --remove" undoes it.
set -eu
here=$(dirname "$(readlink -f "$0")")
share=${XDG_DATA_HOME:-$HOME/.local/share}
entry=$share/applications/clipdesk.desktop
icon=$share/icons/hicolor/scalable/apps/clipdesk.svg
bin=$HOME/.local/bin

is_ours() { [ "$(readlink "$bin/$1")" = "$here/$1" ]; }
refresh() { update-desktop-database "$share/applications" 2>/dev/null || true; }
default_for() { xdg-mime query default "$1" 2>/dev/null || true; }

case ${1:-} in
"") ;;
--remove)
    rm -f "$entry" "$icon"
    for program in clipdesk clipcore; do
        if is_ours $program; then rm "$bin/$program"; fi
    done
    refresh
    echo "ClipDesk is off the menu. Delete $here to remove it altogether."
    exit ;;
*)
    echo "Usage: install.sh [--remove]" >&2
    exit 2 ;;
esac

defaults=$(sed -n 's/^MimeType=//p' "$here/clipdesk.desktop" | tr ';' '\n' | while read -r type; do
    echo "$type $(default_for "$type")"
done)

mkdir -p "$(dirname "$entry")" "$(dirname "$icon")" "$bin" "${XDG_CONFIG_HOME:-$HOME/.config}"
cp "$here/clipdesk.svg" "$icon"
# A desktop entry unescapes its command twice, and reads % as a field. GLib looks for the program
# before it has read the %, so env starts it.
quoted=$(printf %s "$here/clipdesk" | sed 's/["`$\\]/\\&/g; s/\\/\\\\/g; s/%/%%/g')
{
    grep -v '^Exec=' "$here/clipdesk.desktop"
    printf 'Exec=env "%s" %%F\n' "$quoted"
} >"$entry"
refresh

# Where the user has never chosen a viewer, a new entry would take the place of the system's.
echo "$defaults" | while read -r type before; do
    if [ -n "$before" ] && [ "$(default_for "$type")" != "$before" ]; then
        xdg-mime default "$before" "$type"
    fi
done

for program in clipdesk clipcore; do
    if [ ! -e "$bin/$program" ]; then  # Missing, or a link to where this folder used to be.
        ln -sf "$here/$program" "$bin/$program"
    elif ! is_ours $program; then
        echo "$bin/$program is another program, and was left as it is."
    fi
done
echo "ClipDesk is in your applications menu. Run this again if you move its folder."
