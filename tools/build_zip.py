"""Build the extension with Blender's own tool: `python -m tools.build_zip [ZIP]`."""

import importlib.util
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
DEFAULT_ZIP = ROOT / "dist" / "outline_glow.zip"


def extension_tool(*arguments: str | Path) -> None:
    """Run what `blender --command extension` runs, from the installed bpy wheel."""
    spec = importlib.util.find_spec("bpy")
    if spec is None or spec.origin is None:
        raise SystemExit("Building the zip needs Blender's bpy wheel. Run `python run.py zip`.")
    script = next(Path(spec.origin).parent.glob("*/scripts/addons_core/bl_pkg/cli/blender_ext.py"))
    subprocess.run([sys.executable, script, *arguments], check=True)


def build_zip(target: Path = DEFAULT_ZIP) -> Path:
    target.parent.mkdir(parents=True, exist_ok=True)
    # Blender wants the manifest beside `__init__.py`.
    with tempfile.TemporaryDirectory() as stage:
        shutil.copytree(ROOT / "outline_glow", stage, dirs_exist_ok=True)
        for name in ("blender_manifest.toml", "LICENSE"):
            shutil.copy(ROOT / name, stage)
        extension_tool("build", "--source-dir", stage, "--output-filepath", target)
    extension_tool("validate", target)
    return target


if __name__ == "__main__":
    build_zip(*map(Path, sys.argv[1:]))
