; Installs for one user, so it needs no administrator. installer.py defines the ${NAMES}.
Target "${TARGET}"
Name "milgui ${VERSION}"
OutFile "${INSTALLER}"
Icon "${ICON}"
UninstallIcon "${ICON}"
InstallDir "$LOCALAPPDATA\Programs\milgui"
RequestExecutionLevel user
ManifestDPIAware true
SetCompressor zlib

!define CLASSES "Software\Classes"
!define UNINSTALL "Software\Microsoft\Windows\CurrentVersion\Uninstall\milgui"

!macro TellExplorer
  System::Call "shell32::SHChangeNotify(i 0x08000000, i 0, p 0, p 0)" ; file types have changed
!macroend

; A running program cannot be deleted, and would break if its libraries were.
!macro RemoveProgram
  Delete "$INSTDIR\milgui.com"
  Delete "$INSTDIR\milgui.exe"
  IfFileExists "$INSTDIR\milgui.com" +2
  IfFileExists "$INSTDIR\milgui.exe" 0 +2
    Abort "milgui is running. Close it, and try again."
  RMDir /r "$INSTDIR\_internal"
!macroend

Page instfiles
UninstPage uninstConfirm
UninstPage instfiles

Section
  !insertmacro RemoveProgram ; an earlier version's libraries must not mix with these
  SetOutPath "$INSTDIR"
  File /r "${APP}\*"
  WriteUninstaller "$INSTDIR\uninstall.exe"
  CreateShortcut "$SMPROGRAMS\milgui.lnk" "$INSTDIR\milgui.exe"

  WriteRegStr HKCU "${CLASSES}\.milgui" "" "milgui.project"
  WriteRegStr HKCU "${CLASSES}\milgui.project" "" "milgui project"
  WriteRegStr HKCU "${CLASSES}\milgui.project\DefaultIcon" "" "$INSTDIR\milgui.exe,0"
  WriteRegStr HKCU "${CLASSES}\milgui.project\shell\open\command" "" '"$INSTDIR\milgui.exe" "%1"'
  !insertmacro TellExplorer

  WriteRegStr HKCU "${UNINSTALL}" "DisplayName" "milgui"
  WriteRegStr HKCU "${UNINSTALL}" "DisplayVersion" "${VERSION}"
  WriteRegStr HKCU "${UNINSTALL}" "DisplayIcon" "$INSTDIR\milgui.exe"
  WriteRegStr HKCU "${UNINSTALL}" "UninstallString" '"$INSTDIR\uninstall.exe"'
SectionEnd

Section Uninstall
  !insertmacro RemoveProgram
  DeleteRegKey HKCU "${CLASSES}\.milgui"
  DeleteRegKey HKCU "${CLASSES}\milgui.project"
  DeleteRegKey HKCU "${UNINSTALL}"
  !insertmacro TellExplorer

  ; By name, so that files which the user put here stay.
  Delete "$SMPROGRAMS\milgui.lnk"
  Delete "$INSTDIR\THIRD-PARTY-LICENSES.txt"
  Delete "$INSTDIR\uninstall.exe"
  RMDir "$INSTDIR"
SectionEnd
