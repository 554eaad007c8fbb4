; The Windows installer, for Inno Setup 6.3 or newer. build_app.py runs it.

[Setup]
AppId=ClipDesk
AppName=ClipDesk
AppVersion={#Version}
DefaultDirName={autopf}\ClipDesk
DisableProgramGroupPage=yes
PrivilegesRequired=lowest
ArchitecturesAllowed=x64compatible
ArchitecturesInstallIn64BitMode=x64compatible
ChangesAssociations=yes
UninstallDisplayIcon={app}\clipdesk.exe
SolidCompression=yes
WizardStyle=modern

[InstallDelete]
; An earlier version's libraries must not mix with these.
Type: filesandordirs; Name: "{app}\_internal"

[Files]
Source: "..\..\dist\ClipDesk\*"; DestDir: "{app}"; Flags: recursesubdirs ignoreversion

[Icons]
Name: "{autoprograms}\ClipDesk"; Filename: "{app}\clipdesk.exe"

[Registry]
; These offer ClipDesk under "Open with", and change no default.
Root: HKA; Subkey: "Software\Classes\ClipDesk.Image"; ValueType: string; ValueData: "Image"; Flags: uninsdeletekey
Root: HKA; Subkey: "Software\Classes\ClipDesk.Image\shell\open"; ValueType: string; ValueName: "FriendlyAppName"; ValueData: "ClipDesk"
Root: HKA; Subkey: "Software\Classes\ClipDesk.Image\shell\open\command"; ValueType: string; ValueData: """{app}\clipdesk.exe"" ""%1"""
Root: HKA; Subkey: "Software\Classes\Directory\shell\ClipDesk"; ValueType: string; ValueData: "Open with ClipDesk"; Flags: uninsdeletekey
Root: HKA; Subkey: "Software\Classes\Directory\shell\ClipDesk\command"; ValueType: string; ValueData: """{app}\clipdesk.exe"" ""%1"""
#include "..\..\build\suffixes.iss"

[Run]
Filename: "{app}\clipdesk.exe"; Description: "Open ClipDesk"; Flags: nowait postinstall skipifsilent
