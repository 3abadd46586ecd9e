"""Build the extension, with the standard library alone: `python -m tools.build_zip [ZIP]`."""

import importlib.util
import subprocess
import sys
import zipfile
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
PACKAGE = ROOT / "outline_glow"
DEFAULT_ZIP = ROOT / "dist" / "outline_glow.zip"
SHIPPED = {".py", ".glsl", ".json"}
ONLY_FOR_PIP = {PACKAGE / "clean_exit.py"}


def build_zip(target: Path = DEFAULT_ZIP) -> Path:
    """The same source gives the same zip, whatever the files' dates and permissions."""
    # Blender wants the manifest beside `__init__.py`.
    files = {name: ROOT / name for name in ("blender_manifest.toml", "LICENSE")}
    for path in PACKAGE.rglob("[!.]*"):
        if path.suffix in SHIPPED and path not in ONLY_FOR_PIP:
            files[path.relative_to(PACKAGE).as_posix()] = path
    target.parent.mkdir(parents=True, exist_ok=True)
    with zipfile.ZipFile(target, "w") as archive:
        for name, path in sorted(files.items()):
            entry = zipfile.ZipInfo(name)
            entry.external_attr = 0o100644 << 16
            archive.writestr(entry, path.read_bytes(), zipfile.ZIP_DEFLATED)
    return target


def validate(zip_path: Path) -> None:
    """Run `blender --command extension validate`, from the installed bpy wheel."""
    wheel = Path(importlib.util.find_spec("bpy").origin).parent
    script = next(wheel.glob("*/scripts/addons_core/bl_pkg/cli/blender_ext.py"))
    subprocess.run([sys.executable, script, "validate", zip_path], check=True)


if __name__ == "__main__":
    build_zip(*map(Path, sys.argv[1:]))
