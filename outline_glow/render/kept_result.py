"""After a render from the window, a compositor that the user works in stays wired.

Each change to it composites the Render Result again, which would lose its outlines otherwise.
"""

import bpy

from ..data.groups import has_groups
from ..host.main_thread import with_write_access
from ..host.windows import viewports
from .compositor.trees import compositor_trees
from .session import Session


def keep(ended: Session) -> bool:
    """Follow the user's changes to the nodes. False once the session has to go."""
    try:
        links = _links(ended)
        if links and links != ended.kept_links:
            with_write_access(ended.reconnect if ended.kept_links else ended.keep_last_frame)
            links = _links(ended)
    except ReferenceError:  # The user has deleted something that the session holds.
        links = None
    ended.kept_links = links
    return links is not None


def _links(ended: Session) -> object:
    # The viewport compositor would draw the render's outlines over the viewport's.
    if any(area.spaces.active.shading.use_compositor != "DISABLED" for _, area in viewports()):
        return None
    scene = ended.scene
    if scene not in bpy.data.scenes.values() or list(ended.wired) != [scene.session_uid]:
        return None
    if not ended.wired[scene.session_uid].runs_nodes or not has_groups(scene):
        return None
    trees = compositor_trees(scene)
    return [(link.from_socket, link.to_socket) for tree in trees for link in tree.links] or None
