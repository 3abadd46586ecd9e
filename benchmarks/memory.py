"""The memory that outlines add to a render, each figure from a process of its own."""

from tests.blender import kit

from .report import QUICK, row, table
from .scaling import UHD

MEMORY_SCRIPT = """
    from pathlib import Path
    import outline_glow
    from benchmarks import scaling

    outline_glow.register()
    device, is_outlined, width, height, frames = sys.argv[1], *map(int, sys.argv[2:])
    scene, objects = scaling.build((width, height))
    scene.outline_glow.device = device
    if device == "GPU":
        kit.start_gpu()
    scaling.tick(objects * is_outlined, 32, 96)
    for _ in range(frames):
        scaling.next_frame(scene)
        print(Path("/proc/self/status").read_text())  # getrusage would count the parent's peak.
"""


def memory_peaks(*arguments):
    """The peak in megabytes after each frame, in a process of its own."""
    process = kit.start_script(MEMORY_SCRIPT, *arguments, with_addon=False)
    lines = kit.finish_script(process, timeout=1800).stdout.splitlines()
    return [int(line.split()[1]) / 1024 for line in lines if line.startswith("VmHWM")]


def main():
    table("Memory")
    frames = 10 if QUICK else 500
    for device in ("CPU", "GPU"):
        plain, outlined = (memory_peaks(device, on, *UHD, 2)[-1] for on in (0, 1))
        row(f"Extra peak for a 4K frame, {device}", outlined - plain, target="300 MB", unit="MB")
        peaks = memory_peaks(device, 1, 320, 180, frames)
        work = f"Growth from frame {frames // 10} to {frames}, {device}"
        row(work, peaks[-1] - peaks[frames // 10], target="flat", unit="MB")


if __name__ == "__main__":
    main()
